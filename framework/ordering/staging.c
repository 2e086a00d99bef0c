#include "ordering/staging.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "ordering/graph.h"

#include <math.h>
#include <string.h>

/* A pair of buckets holds part-filled huge pages, and settling takes a copy of one bucket. Their
 * sum is least with this many entries for each square of the number of pairs. */
enum { ENTRIES_PER_SQUARED_PAIR = 1600000 };

static keel_index bucket_end(const keel_staging *staging, keel_index begin)
{
    return (keel_index)keel_min((keel_gindex)begin + staging->bucket_rows,
                                staging->rows->partition.count);
}

bool keel_staging_open(keel_rows *rows, keel_staging *staging)
{
    *staging = (keel_staging){.rows = rows};
    const keel_index count = rows->partition.count;
    const keel_gindex buckets =
        2 * lround(sqrt((double)keel_rows_entries(rows) / ENTRIES_PER_SQUARED_PAIR));
    if (buckets == 0 || !rows->values)
        return true;
    staging->bucket_rows = (keel_index)keel_divide_up(count, keel_min(buckets, KEEL_MOST_BUCKETS));
    keel_gindex largest = 0;
    for (keel_index begin = 0, bucket = 0; begin < count; begin = bucket_end(staging, begin)) {
        const keel_index border = bucket % 2 == 0 ? bucket_end(staging, begin) : begin;
        staging->next[bucket].position = rows->starts[border];
        staging->next[bucket++].arrival = border;
        largest = keel_max(largest, rows->starts[bucket_end(staging, begin)] - rows->starts[begin]);
    }
    keel_rows *spare = &staging->spare;
    staging->arrivals = KEEL_NEW(keel_index, count);
    spare->values = KEEL_NEW(double, largest);
    if (rows->wide)
        spare->wide = KEEL_NEW(keel_gindex, largest);
    else
        spare->narrow = KEEL_NEW(int32_t, largest);
    return staging->arrivals && spare->values && (spare->wide || spare->narrow);
}

void keel_staging_close(keel_staging *staging)
{
    keel_free(staging->arrivals);
    keel_rows_destroy(&staging->spare);
}

static void copy_entries(const keel_rows *from, keel_gindex at, keel_gindex count, keel_rows *to,
                         keel_gindex place)
{
    memcpy(keel_rows_columns_at(to, place), keel_rows_columns_at(from, at),
           (size_t)count * keel_rows_column_bytes(from));
    memcpy(to->values + place, from->values + at, (size_t)count * sizeof(double));
}

static void settle_bucket(keel_staging *staging, keel_index begin, keel_index end)
{
    enum { AHEAD = 12 };
    keel_rows *rows = staging->rows, *spare = &staging->spare;
    const keel_index *arrivals = staging->arrivals;
    const keel_gindex base = rows->starts[begin];
    keel_gindex at = base;
    for (keel_index k = begin; k < end; k++) {
        __builtin_prefetch(&rows->starts[arrivals[keel_min(k + 2 * AHEAD, end - 1)]]);
        const keel_gindex *coming = &rows->starts[arrivals[keel_min(k + AHEAD, end - 1)]];
        for (int side = 0; side < 2; side++) {
            __builtin_prefetch(keel_rows_columns_at(spare, coming[side] - base));
            __builtin_prefetch(spare->values + (coming[side] - base));
        }
        __builtin_prefetch(spare->values + ((coming[0] + coming[1]) / 2 - base));
        const keel_gindex length = keel_degree(rows, arrivals[k]);
        copy_entries(rows, at, length, spare, rows->starts[arrivals[k]] - base);
        at += length;
    }
    copy_entries(spare, 0, at - base, rows, base);
}

void keel_staging_settle(keel_staging *staging)
{
    const keel_index count = staging->arrivals ? staging->rows->partition.count : 0;
    for (keel_index begin = 0; begin < count; begin = bucket_end(staging, begin))
        settle_bucket(staging, begin, bucket_end(staging, begin));
}
