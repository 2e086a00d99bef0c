#include "io/upper_half.h"

#include "base/numbers.h"
#include "domain/triplets.h"
#include "transport/message.h"

/* How far the row's first entry lies to the left of the diagonal. */
static keel_gindex reach_of(const keel_rows *rows, keel_index row)
{
    const keel_gindex begin = rows->starts[row];
    return begin == rows->starts[row + 1]
               ? 0
               : rows->partition.first + row - keel_rows_column(rows, begin);
}

/* Whether the row begins with a whole diagonal block, or beyond it. */
static bool fits_blocks(const keel_rows *rows, keel_index row, keel_gindex size)
{
    const keel_gindex begin = rows->starts[row], end = rows->starts[row + 1];
    const keel_gindex corner = (rows->partition.first + row) / size * size;
    if (begin == end || keel_rows_column(rows, begin) >= corner + size)
        return true;
    return end - begin >= size && keel_rows_column(rows, begin) == corner &&
           keel_rows_column(rows, begin + size - 1) == corner + size - 1;
}

/* Collective. The size of the blocks in an upper half; 0 if the rows are none. */
static keel_gindex block_size_of(const keel_context *context, const keel_rows *rows)
{
    keel_gindex size = 1;
    for (keel_index row = 0; row < rows->partition.count; row++)
        size = keel_max(size, reach_of(rows, row) + 1);
    keel_all_reduce(context, &size, 1, MPI_INT64_T, MPI_MAX);
    bool fits = true;
    for (keel_index row = 0; fits && row < rows->partition.count; row++)
        fits = fits_blocks(rows, row, size);
    return keel_anywhere(context, !fits) ? 0 : size;
}

bool keel_may_be_upper_half(const keel_context *context, const keel_rows *rows)
{
    const keel_gindex size = block_size_of(context, rows);
    bool found = false;
    for (keel_index row = 0; size > 0 && !found && row < rows->partition.count; row++) {
        const keel_gindex beyond = ((rows->partition.first + row) / size + 1) * size;
        for (keel_gindex at = rows->starts[row]; at < rows->starts[row + 1]; at++)
            found |= keel_rows_column(rows, at) >= beyond && rows->values[at] != 0;
    }
    return keel_anywhere(context, found);
}

keel_status keel_mirror_upper_half(keel_context *context, keel_rows *rows)
{
    if (block_size_of(context, rows) == 0)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "`stored` is upper, but the matrix has entries below its diagonal");
    const keel_gindex size = rows->partition.total, first = rows->partition.first;
    keel_triplets triplets = {.mirror = 1};
    for (keel_index row = 0; row < rows->partition.count; row++) {
        keel_rows_discard_front(rows, row);
        for (keel_gindex at = rows->starts[row]; at < rows->starts[row + 1]; at++)
            if (keel_rows_column(rows, at) >= first + row)
                keel_triplets_add(&triplets, first + row, keel_rows_column(rows, at),
                                  rows->values[at]);
    }
    keel_rows_destroy(rows);
    return keel_triplets_assemble_balanced(context, &triplets, size, rows);
}
