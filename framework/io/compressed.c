#include "io/compressed.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "domain/balance.h"
#include "domain/triplets.h"
#include "io/input_file.h"
#include "transport/message.h"

#include <string.h>

typedef struct {
    keel_gindex first, count;
    keel_gindex *starts; /* count + 1 positions, from 0 */
} row_range;

static const char *line_name(const keel_compressed *source)
{
    return source->by_columns ? "column" : "row";
}

static keel_status sum_lengths(keel_context *context, const keel_compressed *source,
                               const row_range *range)
{
    for (keel_gindex row = 0; row < range->count; row++) {
        const keel_gindex length = range->starts[row + 1];
        if (length < 0 || length > source->entries)
            return keel_fail(context, KEEL_BAD_INPUT,
                             "%s %" KEEL_PRI_GINDEX " claims %" KEEL_PRI_GINDEX
                             " of the matrix's %" KEEL_PRI_GINDEX " entries",
                             line_name(source), range->first + row + 1, length, source->entries);
        /* One too many shows in the total, and cannot overflow. */
        range->starts[row + 1] = keel_min(range->starts[row] + length, source->entries + 1);
    }
    return KEEL_OK;
}

static keel_status read_starts(keel_context *context, const keel_compressed *source,
                               row_range *range)
{
    range->starts = KEEL_NEW(keel_gindex, range->count + 1);
    KEEL_TRY(keel_allocated(context, range->starts, "the rows' lengths"));
    for (keel_gindex done = 0; done < range->count; done += KEEL_PIECE)
        KEEL_TRY(source->read_lengths(source->file, range->first + done,
                                      (int)keel_min(KEEL_PIECE, range->count - done),
                                      range->starts + 1 + done));
    return sum_lengths(context, source, range);
}

static void count_entries(const void *data, const keel_gindex *edges, keel_gindex count,
                          keel_gindex *before)
{
    const row_range *range = data;
    for (keel_gindex at = 0; at < count; at++)
        before[at] = range->starts[keel_min(keel_max(edges[at] - range->first, 0), range->count)];
}

static keel_gindex sum_over_lower_ranks(const keel_context *context, keel_gindex own)
{
    keel_gindex sum = 0;
    MPI_Scan(&own, &sum, 1, MPI_INT64_T, MPI_SUM, context->communicator);
    return sum - own;
}

static keel_status check_total(keel_context *context, const keel_compressed *source,
                               const row_range *range)
{
    keel_gindex total = range->starts[range->count];
    keel_all_reduce(context, &total, 1, MPI_INT64_T, MPI_SUM);
    if (total == source->entries)
        return KEEL_OK;
    return keel_fail(context, KEEL_BAD_INPUT,
                     "the %ss' lengths add up to %s than the matrix's %" KEEL_PRI_GINDEX " entries",
                     line_name(source), total > source->entries ? "more" : "fewer",
                     source->entries);
}

/* Reads the lengths of an even share of the rows, and from all shares finds the rank's own rows. */
static keel_status choose_rows(keel_context *context, const keel_compressed *source,
                               keel_gindex *own_rows)
{
    row_range even = {.first = keel_share_begin(source->rows, context->size, context->rank)};
    even.count = keel_share_begin(source->rows, context->size, context->rank + 1) - even.first;
    keel_status status = keel_agree(context, read_starts(context, source, &even));
    if (status == KEEL_OK)
        status = check_total(context, source, &even);
    if (status == KEEL_OK)
        status = keel_balance_rows(context, source->rows, count_entries, &even, own_rows);
    keel_free(even.starts);
    return status;
}

static keel_status create_rows(keel_context *context, const keel_compressed *source,
                               keel_rows *rows)
{
    row_range own = {0};
    KEEL_TRY(choose_rows(context, source, &own.count));
    own.first = sum_over_lower_ranks(context, own.count);
    keel_status status = keel_agree(context, read_starts(context, source, &own));
    if (status == KEEL_OK)
        status = keel_rows_create(context, own.count, own.starts[own.count], rows);
    if (status == KEEL_OK)
        memcpy(rows->starts, own.starts, (size_t)(own.count + 1) * sizeof *own.starts);
    keel_free(own.starts);
    return status;
}

static keel_status refuse_index(keel_context *context, const keel_compressed *source,
                                const keel_rows *rows, keel_gindex position, keel_gindex index)
{
    const keel_gindex next = keel_lower_bound(rows->starts, rows->partition.count, position + 1);
    return keel_fail(context, KEEL_BAD_INPUT,
                     "%s %" KEEL_PRI_GINDEX " has the index %" KEEL_PRI_GINDEX
                     ", which is out of the range 0 to %" KEEL_PRI_GINDEX,
                     line_name(source), rows->partition.first + next, index, source->rows - 1);
}

static keel_status read_entries(keel_context *context, const keel_compressed *source,
                                keel_gindex first, keel_gindex *indices, keel_rows *rows)
{
    const keel_gindex entries = keel_rows_entries(rows);
    for (keel_gindex done = 0; done < entries; done += KEEL_PIECE) {
        const int count = (int)keel_min(KEEL_PIECE, entries - done);
        KEEL_TRY(source->read_indices(source->file, first + done, count, indices));
        KEEL_TRY(source->read_values(source->file, first + done, count, rows->values + done));
        for (int at = 0; at < count; at++) {
            if ((uint64_t)indices[at] >= (uint64_t)source->rows)
                return refuse_index(context, source, rows, done + at, indices[at]);
            keel_rows_set(rows, done + at, indices[at], rows->values[done + at]);
        }
    }
    return KEEL_OK;
}

keel_status keel_read_compressed(keel_context *context, const keel_compressed *source,
                                 keel_rows *rows)
{
    KEEL_TRY(
        keel_check_matrix_shape(context, source->rows, source->columns, (double)source->entries));
    KEEL_TRY(create_rows(context, source, rows));
    const keel_gindex first = sum_over_lower_ranks(context, keel_rows_entries(rows));
    keel_gindex *indices = KEEL_NEW(keel_gindex, KEEL_PIECE);
    keel_status status = keel_allocated(context, indices, "reading the matrix");
    if (status == KEEL_OK)
        status = read_entries(context, source, first, indices, rows);
    keel_free(indices);
    KEEL_TRY(keel_agree(context, status));
    if (!source->by_columns) {
        keel_rows_normalise(rows);
        return KEEL_OK;
    }
    keel_triplets triplets = {0};
    keel_triplets_add_transposed(&triplets, rows);
    return keel_triplets_assemble_balanced(context, &triplets, source->rows, rows);
}
