/* `(a * b + c) % m` in one step, so that a product of up to 256 bits needs no memory. `m` is not zero. */

typedef unsigned __int128 fz_pair;

FZ_INLINE fz_pair fz_wide_magnitude(fz_wide value) { return value < 0 ? -(fz_pair)value : (fz_pair)value; }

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

FZ_OUTLINE __attribute__((const)) fz_wide fz_wide_multiply_modulo(fz_wide a, fz_wide b, fz_wide c, fz_wide m) {
    fz_pair x = fz_wide_magnitude(a), y = fz_wide_magnitude(b), size = fz_wide_magnitude(m), rest;
    if (x >= size) x %= size;
    if (y >= size) y %= size;
    if (size >> 64 == 0) {
        fz_pair product = (fz_pair)(uint64_t)x * (uint64_t)y;
        rest = (uint64_t)product - fz_divide_pair(product, size) * (uint64_t)size;
    } else {
        int shift = __builtin_clzll(size >> 64);
        x <<= shift;
        fz_pair low = (fz_pair)(uint64_t)x * (uint64_t)y, middle = (x >> 64) * (uint64_t)y + (low >> 64);
        fz_pair cross = (uint64_t)x * (y >> 64) + (uint64_t)middle;
        fz_pair high = (x >> 64) * (y >> 64) + (middle >> 64) + (cross >> 64);
        fz_pair divisor = size << shift;
        uint64_t inverse = fz_reciprocal(divisor);
        rest = fz_remainder_step(fz_remainder_step(high, cross, divisor, inverse), low, divisor, inverse) >> shift;
    }
    if ((a < 0) != (b < 0)) rest = size - rest;
    fz_pair addend = fz_wide_magnitude(c);
    if (addend >= size) addend %= size;
    if (rest == size) rest = 0;
    rest += c < 0 ? size - addend : addend;
    if (rest >= size) rest -= size;
    return m < 0 && rest ? rest - size : rest;
}

FZ_OUTLINE fz_big fz_big_multiply_modulo(fz_big a, fz_big b, fz_big c, fz_big m) {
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
