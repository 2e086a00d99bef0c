/* Small integer helpers. */
#ifndef KEEL_BASE_NUMBERS_H
#define KEEL_BASE_NUMBERS_H

#include <keelson/types.h>

#define KEEL_LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline keel_gindex keel_min(keel_gindex a, keel_gindex b)
{
    return a < b ? a : b;
}

static inline keel_gindex keel_max(keel_gindex a, keel_gindex b)
{
    return a > b ? a : b;
}

static inline keel_gindex keel_divide_up(keel_gindex count, keel_gindex by)
{
    return (count + by - 1) / by;
}

/* Where part `part` of `parts` nearly equal ones begins. */
static inline keel_gindex keel_share_begin(keel_gindex count, int parts, int part)
{
    return count / parts * part + keel_min(part, count % parts);
}

/* The first position in an ascending array whose value is not below `value`. */
static inline keel_gindex keel_lower_bound(const keel_gindex *sorted, keel_gindex count,
                                           keel_gindex value)
{
    keel_gindex low = 0;
    while (low < count) {
        const keel_gindex middle = low + (count - low) / 2;
        if (sorted[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#endif
