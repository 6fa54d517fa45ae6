/* Draws from a `_random.Random` object's own Mersenne Twister, in place. The runtime tests this layout. */

enum { FZ_TWISTER_WORDS = 624, FZ_TWISTER_LAG = 397 };

typedef struct fz_twister {
    fz_object object;
    int index;
    uint32_t state[FZ_TWISTER_WORDS];
} fz_twister;

FZ_ROUTINE(fz_object *, new_private_twister, void);

/* A worker makes one that CPython never sees. */
#define FZ_NEW_TWISTER(result, call) (fz_has_tasks && fz.zone ? (result = fz_new_private_twister()) != NULL : (call))

/* `generator.seed(seed)`, whose key is the one or two words of the seed's magnitude. */
FZ_OUTLINE void fz_seed_twister(fz_object *generator, int64_t seed) {
    enum { N = FZ_TWISTER_WORDS };
    fz_twister *twister = (fz_twister *)generator;
    uint64_t key = fz_magnitude(seed);
    uint32_t *state = twister->state, last = state[0] = 19650218, blank = last;
    /* The first round mixes the key into a fixed sequence, and comes round to word 1 again. */
    for (uint32_t i = 1; i <= N; i++) {
        uint32_t part = key >> 32 ? (i - 1) % 2 : 0;
        blank = i < N ? 1812433253u * (blank ^ blank >> 30) + i : state[1];
        last = state[i < N ? i : 1] = (blank ^ (last ^ last >> 30) * 1664525u) + (uint32_t)(key >> 32 * part) + part;
    }
    for (uint32_t step = 2; step <= N; step++) {
        uint32_t i = step < N ? step : 1;
        last = state[i] = (state[i] ^ (last ^ last >> 30) * 1566083941u) - i;
    }
    state[0] = 0x80000000u;
    twister->index = N;
}

/* For words, or vectors of them. */
#define FZ_TWIST(word, next, lagged) \
    ((lagged) ^ (((word) & 0x80000000u) | ((next) & 0x7fffffffu)) >> 1 ^ (-((next) & 1) & 0x9908b0dfu))

/* Renews the words from `start` to `end`. The vectors are spelt out, since a large region is not vectorized. */
FZ_INLINE void fz_twist_words(uint32_t *state, int start, int end, int lag) {
    typedef uint32_t eight __attribute__((vector_size(32), aligned(4), may_alias));
    uint32_t *word = state + start;
    for (; word + 8 <= state + end; word += 8)
        *(eight *)word = FZ_TWIST(*(eight *)word, *(eight *)(word + 1), *(eight *)(word + lag));
    for (; word < state + end; word++) *word = FZ_TWIST(*word, word[1], word[lag]);
}

FZ_OUTLINE void fz_twister_refill(fz_twister *twister) {
    enum { N = FZ_TWISTER_WORDS, M = FZ_TWISTER_LAG };
    uint32_t *state = twister->state;
    fz_twist_words(state, 0, N - M, M);
    fz_twist_words(state, N - M, N - 1, M - N);
    state[N - 1] = FZ_TWIST(state[N - 1], state[0], state[M - 1]);
    twister->index = 0;
}

FZ_INLINE uint32_t fz_random_word(fz_object *generator) {
    fz_twister *twister = (fz_twister *)generator;
    if (FZ_UNLIKELY(twister->index >= FZ_TWISTER_WORDS)) fz_twister_refill(twister);
    uint32_t word = twister->state[twister->index++];
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680u;
    word ^= word << 15 & 0xefc60000u;
    return word ^ word >> 18;
}

/* `generator.random()`. */
static inline double fz_random_float(fz_object *generator) {
    int64_t high = fz_random_word(generator) >> 5, low = fz_random_word(generator) >> 6;
    return (double)(high << 26 | low) * 0x1p-53;
}

/* `generator.getrandbits(count)`, for a count in 0..=63. */
static inline int64_t fz_random_bits(fz_object *generator, int64_t count) {
    if (count == 0) return 0;
    uint32_t low = fz_random_word(generator);
    if (count <= 32) return low >> (32 - count);
    return (int64_t)(fz_random_word(generator) >> (64 - count)) << 32 | low;
}

enum { FZ_MOST_RANDOM_BITS = 4096 };

FZ_ROUTINE(fz_big, large_from_limbs, const uint64_t *, int64_t count);

/* As fz_random_bits, for a count up to FZ_MOST_RANDOM_BITS. */
FZ_OUTLINE fz_big fz_random_big_bits(fz_object *generator, int64_t count) {
    if (count < 64) return fz_big_from_int(fz_random_bits(generator, count));
    uint64_t limbs[FZ_MOST_RANDOM_BITS / 64];
    int64_t length = 0;
    for (; count >= 64; count -= 64) {
        uint64_t low = fz_random_word(generator);
        limbs[length++] = (uint64_t)fz_random_word(generator) << 32 | low;
    }
    if (count) limbs[length++] = fz_random_bits(generator, count);
    fz_big bits = fz_large_from_limbs(limbs, length);
    if (bits.large == FZ_BIG_FAILED) __builtin_trap();
    return bits;
}

/* For a count in 64..=127. */
static inline fz_wide fz_random_wide_bits(fz_object *generator, int64_t count) {
    uint64_t low = fz_random_word(generator);
    low |= (uint64_t)fz_random_word(generator) << 32;
    return (fz_wide)fz_random_bits(generator, count - 64) << 64 | low;
}
