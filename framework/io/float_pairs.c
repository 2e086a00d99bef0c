#include "io/float_pairs.h"

#include <stdlib.h>

enum { ORDINARY_EXPONENT = 32, ENOUGH_PAIRS = 24, ENOUGH_EXPONENTS = 8 };

static bool is_ordinary_float(uint32_t bits)
{
    return bits << 1 == 0 || abs((int)(bits >> 23 & 0xFF) - 127) <= ORDINARY_EXPONENT;
}

typedef struct {
    uint32_t items[ENOUGH_PAIRS];
    int count;
} small_set;

static void include(small_set *set, uint32_t item)
{
    for (int at = 0; at < set->count; at++)
        if (set->items[at] == item)
            return;
    if (set->count < ENOUGH_PAIRS)
        set->items[set->count++] = item;
}

/* The low half of a double looks like an ordinary float one time in four, so 24 distinct ones do so
 * by a chance of 1e-14. With no imaginary parts, the would-be doubles end at their 21st bit in many
 * binades; integers and binary fractions reach that bit only in their largest. */
bool keel_are_float_pairs(const uint64_t *words, int count)
{
    small_set reals = {0}, imaginaries = {0}, exponents = {0};
    for (int at = 0; at < count; at++) {
        const uint32_t high = (uint32_t)(words[at] >> 32), low = (uint32_t)words[at];
        if (!is_ordinary_float(low))
            return false;
        if (low << 1 != 0) {
            include(&reals, high);
            include(&imaginaries, low);
        } else if (high & 1) {
            include(&exponents, high >> 20 & 0x7FF);
        }
    }
    return (reals.count == ENOUGH_PAIRS && imaginaries.count == ENOUGH_PAIRS) ||
           exponents.count >= ENOUGH_EXPONENTS;
}
