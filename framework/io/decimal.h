/* Decimal text to numbers, correctly rounded and in any locale. These functions look at eight bytes
 * at a time, so KEEL_DECIMAL_PADDING readable bytes must follow the character after a number. */
#ifndef KEEL_IO_DECIMAL_H
#define KEEL_IO_DECIMAL_H

#include <keelson/types.h>

#include <endian.h>
#include <string.h>

enum {
    KEEL_DECIMAL_PADDING = 8,
    /* Beyond these powers of ten, no number of 19 digits is a normal double. */
    KEEL_LEAST_POWER = -327,
    KEEL_GREATEST_POWER = 308,
};

/* Each power of ten is its significand times 2^exponent, rounded down to 64 bits. */
typedef struct {
    uint64_t significands[KEEL_GREATEST_POWER - KEEL_LEAST_POWER + 1];
    int16_t exponents[KEEL_GREATEST_POWER - KEEL_LEAST_POWER + 1];
} keel_powers_of_ten;

void keel_compute_powers_of_ten(keel_powers_of_ten *powers);

/* Reads a real as C or Fortran writes it (1.5e3, 1.5D+03, 0.15+104) and returns its end, or NULL if
 * there is none. One that is too large reads as infinite; "inf" and "nan" are not numbers. */
const char *keel_read_real(const keel_powers_of_ten *powers, const char *text, double *value);

/* Appends the digits at `text` to `value`, modulo 2^64, and returns their end. */
static inline const char *keel_read_digits(const char *text, uint64_t *value)
{
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    const uint64_t ones = UINT64_MAX / 255;
    for (int count = 8; count == 8; text += count) {
        uint64_t word;
        memcpy(&word, text, sizeof word);
        word = le64toh(word) ^ '0' * ones;
        const uint64_t above_nine = ((word + (128 - 10) * ones) | word) & 128 * ones;
        count = above_nine ? __builtin_ctzll(above_nine) / 8 : 8;
        if (count == 0)
            break;
        word <<= 64 - 8 * count; /* leading zeros; then digits join in twos, fours and eight */
        word = (word * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FFU;
        word = (word * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFFU;
        *value = *value * scales[count] + (word * (1 + (UINT64_C(10000) << 32)) >> 32);
    }
    return text;
}

#endif
