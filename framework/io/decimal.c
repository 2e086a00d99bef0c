/* A number's first 19 digits are multiplied by a 64-bit power of ten, as in Eisel and Lemire's
 * method. The product is short of the truth by a known bound; only if a point halfway between two
 * doubles lies within that bound, or the result is not a normal double, does strtod decide. */
#include "io/decimal.h"

#include <stdio.h>
#include <stdlib.h>

__extension__ typedef unsigned __int128 uint128;

enum {
    EXACT_DIGITS = 19,
    DECISIVE_DIGITS = 768, /* no point halfway between two doubles has more */
    LIMBS = 16,            /* room for 5^308, and for 64 bits more than 5^327 */
    EXPONENT_LIMIT = 100000000,
};

/* Records number * 2^scale as the power of ten. */
static void record(keel_powers_of_ten *powers, int power, const uint64_t number[LIMBS], int scale)
{
    int top = LIMBS - 1;
    while (!number[top])
        top--;
    const int zeros = __builtin_clzll(number[top]);
    const uint128 leading = ((uint128)number[top] << 64 | (top ? number[top - 1] : 0)) << zeros;
    powers->significands[power - KEEL_LEAST_POWER] = (uint64_t)(leading >> 64);
    powers->exponents[power - KEEL_LEAST_POWER] = (int16_t)(64 * top - zeros + scale);
}

void keel_compute_powers_of_ten(keel_powers_of_ten *powers)
{
    uint64_t rising[LIMBS] = {1}, falling[LIMBS] = {[LIMBS - 1] = 1};
    for (int power = 0; power <= KEEL_GREATEST_POWER; power++) {
        record(powers, power, rising, power);
        uint128 carry = 0;
        for (int limb = 0; limb < LIMBS; limb++, carry >>= 64)
            rising[limb] = (uint64_t)(carry += (uint128)rising[limb] * 5);
    }
    for (int power = -1; power >= KEEL_LEAST_POWER; power--) {
        uint128 rest = 0;
        for (int limb = LIMBS - 1; limb >= 0; limb--, rest %= 5) {
            rest = rest << 64 | falling[limb];
            falling[limb] = (uint64_t)(rest / 5);
        }
        record(powers, power, falling, power - 64 * (LIMBS - 1));
    }
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Fortran drops the letter from an exponent of three digits. */
static const char *read_exponent(const char *text, keel_gindex *exponent)
{
    const bool lettered = (*text | 0x21) == 'e'; /* d, D, e or E */
    const char *sign = text + lettered;
    const char *first = sign + (*sign == '-' || *sign == '+'), *end = first;
    keel_gindex size = 0;
    for (; is_digit(*end); end++)
        size = size < EXPONENT_LIMIT ? 10 * size + (*end - '0') : size;
    if (lettered ? end == first : end - first != 3)
        return text;
    *exponent += *sign == '-' ? -size : size;
    return end;
}

/* `slack` bounds, in its last place, how far the product's upper half is below the truth. */
static inline bool round_product(const keel_powers_of_ten *powers, uint64_t digits,
                                 keel_gindex power, uint64_t slack, double *value)
{
    if (power < KEEL_LEAST_POWER || power > KEEL_GREATEST_POWER)
        return false;
    const int zeros = __builtin_clzll(digits);
    const uint64_t upper =
        (uint64_t)((uint128)(digits << zeros) * powers->significands[power - KEEL_LEAST_POWER] >>
                   64);
    const int dropped = 10 + (int)(upper >> 63);
    const uint64_t half = UINT64_C(1) << (dropped - 1), rest = upper & (2 * half - 1);
    const int biased = powers->exponents[power - KEEL_LEAST_POWER] + 64 - zeros + dropped + 1075;
    if (half - rest < slack || biased < 1 || biased > 2046)
        return false;
    /* The leading bit, and any carry from rounding, add to the exponent. */
    const uint64_t bits = ((uint64_t)(biased - 1) << 52) + (upper >> dropped) + (rest > half);
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* The number is the digits from `text` to `end`, less any point, times 10^power. It is handed to
 * strtod without a point, whose spelling depends on the locale. */
static double convert_exactly(const char *text, const char *end, keel_gindex power)
{
    char digits[DECISIVE_DIGITS + 32];
    int count = 0;
    bool inexact = false;
    for (; text < end; text++) {
        if (*text == '.')
            continue;
        if (count < DECISIVE_DIGITS) {
            digits[count++] = *text;
        } else {
            inexact |= *text != '0';
            power++;
        }
    }
    snprintf(digits + count, sizeof digits - (size_t)count, "%de%" KEEL_PRI_GINDEX, inexact,
             power - 1);
    return strtod(digits, NULL);
}

static double convert_long(const keel_powers_of_ten *powers, const char *text, const char *end,
                           uint64_t digits, keel_gindex power)
{
    while (text < end && (*text == '0' || *text == '.'))
        text++;
    const keel_gindex count = end - text - (memchr(text, '.', (size_t)(end - text)) != NULL);
    const keel_gindex cut = count > EXACT_DIGITS ? count - EXACT_DIGITS : 0;
    if (cut) {
        digits = 0;
        for (const char *at = text; digits < UINT64_C(1000000000000000000); at++)
            digits = *at == '.' ? digits : 10 * digits + (uint64_t)(*at - '0');
    }
    /* Cut digits add under 1 to a number above 2^59, and so under 16 once it is shifted up. */
    double value = 0;
    if (count == 0 || round_product(powers, digits, power + cut, cut ? 2 + 16 : 2, &value))
        return value;
    return convert_exactly(text, end, power);
}

const char *keel_read_real(const keel_powers_of_ten *powers, const char *text, double *value)
{
    const bool negative = *text == '-';
    text += negative || *text == '+';
    uint64_t digits = 0;
    const char *point = keel_read_digits(text, &digits), *end = point;
    keel_gindex power = 0;
    if (*point == '.') {
        end = keel_read_digits(point + 1, &digits);
        power = point + 1 - end;
    }
    const keel_gindex count = point - text - power;
    if (count == 0)
        return NULL;
    const char *after = *end > ' ' ? read_exponent(end, &power) : end;
    double size = 0;
    if (count > EXACT_DIGITS || (digits && !round_product(powers, digits, power, 2, &size)))
        size = convert_long(powers, text, end, digits, power);
    *value = size * (1 - 2 * negative); /* a branch on the sign would often be mispredicted */
    return after;
}
