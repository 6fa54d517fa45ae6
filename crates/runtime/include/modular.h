/* `(a * b + c) % m` in one step, so that a product of up to 256 bits needs no memory. `m` is not zero. */

typedef unsigned __int128 fz_pair;

FZ_INLINE fz_pair fz_wide_magnitude(fz_wide value) { return value < 0 ? -(fz_pair)value : (fz_pair)value; }

FZ_OUTLINE fz_pair fz_natural_remainder(fz_wide value, fz_pair modulus) {
    fz_pair rest = fz_wide_magnitude(value) % modulus;
    return value < 0 && rest ? modulus - rest : rest;
}

/* The quotient must fit a word. */
FZ_INLINE uint64_t fz_divide_pair(fz_pair dividend, uint64_t divisor) {
#ifdef __x86_64__
    uint64_t low = dividend, high = dividend >> 64;
    __asm__ volatile("divq %2" : "+a"(low), "+d"(high) : "r"(divisor) : "cc");
    return low;
#else
    return dividend / divisor;
#endif
}

/* `(2^192 - 1) / divisor - 2^64`, where the divisor has its top bit set (Möller and Granlund, 2011). */
FZ_INLINE uint64_t fz_reciprocal(fz_pair divisor) {
    uint64_t top = divisor >> 64, bottom = divisor;
    uint64_t inverse = fz_divide_pair((fz_pair)~top << 64 | UINT64_MAX, top), rest = top * inverse + bottom;
    if (rest < bottom) {
        inverse -= 1 + (rest >= top);
        rest -= rest >= top ? top + top : top;
    }
    fz_pair under = (fz_pair)inverse * bottom;
    if (__builtin_add_overflow(rest, (uint64_t)(under >> 64), &rest))
        inverse -= 1 + (((fz_pair)rest << 64 | (uint64_t)under) >= divisor);
    return inverse;
}

/* `(high << 64 | low) % divisor`, where the divisor exceeds `high`. */
FZ_INLINE fz_pair fz_remainder_step(fz_pair high, uint64_t low, fz_pair divisor, uint64_t inverse) {
    fz_pair estimate = (fz_pair)inverse * (uint64_t)(high >> 64) + high;
    uint64_t quotient = estimate >> 64, upper = (uint64_t)high - quotient * (uint64_t)(divisor >> 64);
    fz_pair rest = ((fz_pair)upper << 64 | low) - (fz_pair)quotient * (uint64_t)divisor - divisor;
    /* This correction is as likely as not, so it must not be a branch. */
    uint64_t excess = -(uint64_t)((uint64_t)(rest >> 64) >= (uint64_t)estimate);
    rest += (fz_pair)((uint64_t)(divisor >> 64) & excess) << 64 | ((uint64_t)divisor & excess);
    return __builtin_expect_with_probability(rest >= divisor, 0, 1) ? rest - divisor : rest;
}

/* The other three are less than `m`. */
FZ_INLINE fz_pair fz_reduced_multiply_modulo(fz_pair x, fz_pair y, fz_pair addend, fz_pair m) {
    if (m >> 64 == 0) {
        fz_pair sum = (fz_pair)(uint64_t)x * (uint64_t)y + (uint64_t)addend;
        return (uint64_t)sum - fz_divide_pair(sum, m) * (uint64_t)m;
    }
    /* A modulus is seldom used only once. */
    static struct { fz_pair m, divisor; uint64_t inverse; int shift; } last;
    if (FZ_UNLIKELY(last.m != m)) {
        last.m = m;
        last.shift = __builtin_clzll(m >> 64);
        last.divisor = m << last.shift;
        last.inverse = fz_reciprocal(last.divisor);
    }
    int shift = last.shift & 63;
    x <<= shift, addend <<= shift;
    fz_pair low = (fz_pair)(uint64_t)x * (uint64_t)y + (uint64_t)addend;
    fz_pair middle = (x >> 64) * (uint64_t)y + (low >> 64) + (addend >> 64);
    fz_pair cross = (uint64_t)x * (y >> 64) + (uint64_t)middle;
    fz_pair high = (x >> 64) * (y >> 64) + (middle >> 64) + (cross >> 64);
    fz_pair upper = fz_remainder_step(high, cross, last.divisor, last.inverse);
    return fz_remainder_step(upper, low, last.divisor, last.inverse) >> shift;
}

FZ_OUTLINE __attribute__((const)) fz_wide fz_wide_multiply_modulo(fz_wide a, fz_wide b, fz_wide c, fz_wide m) {
    fz_pair x = a, y = b, addend = c, size = fz_wide_magnitude(m);
    if (FZ_UNLIKELY(x >= size)) x = fz_natural_remainder(a, size);
    if (FZ_UNLIKELY(y >= size)) y = fz_natural_remainder(b, size);
    if (FZ_UNLIKELY(addend >= size)) addend = fz_natural_remainder(c, size);
    fz_pair rest = fz_reduced_multiply_modulo(x, y, addend, size);
    return FZ_UNLIKELY(m < 0) && rest ? rest - size : rest;
}

/* The value if it is in 0..2^127, and else one that is beyond that. */
FZ_INLINE fz_pair fz_big_to_pair(fz_big a) {
    const fz_large *large = (const fz_large *)a.large;
    if (!large) return (fz_wide)a.small;
    uint64_t length = large->signed_length;
    return length > 2 ? ~(fz_pair)0 : (fz_pair)(large->limbs[length - 1] & -(length - 1)) << 64 | large->limbs[0];
}

FZ_OUTLINE fz_big fz_big_multiply_modulo(fz_big a, fz_big b, fz_big c, fz_big m) {
    fz_pair first = fz_big_to_pair(a), second = fz_big_to_pair(b), third = fz_big_to_pair(c), size = fz_big_to_pair(m);
    if (FZ_LIKELY(size >> 127 == 0 && first < size && second < size && third < size))
        return fz_big_from_wide(fz_reduced_multiply_modulo(first, second, third, size));
    fz_wide x, y, addend, modulus;
    if (fz_big_to_wide(a, &x) && fz_big_to_wide(b, &y) && fz_big_to_wide(c, &addend) && fz_big_to_wide(m, &modulus))
        return fz_big_from_wide(fz_wide_multiply_modulo(x, y, addend, modulus));
    fz_big value = fz_large_multiply(a, b), before = value;
    if (value.large != FZ_BIG_FAILED && fz_big_truth(c)) {
        value = fz_large_add(before, c);
        fz_big_release(before);
    }
    if (value.large == FZ_BIG_FAILED) return value;
    fz_big rest = fz_large_modulo(value, m);
    fz_big_release(value);
    return rest;
}
