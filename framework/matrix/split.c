#include "matrix/split.h"

#include "base/memory.h"
#include "base/numbers.h"

/* A ghost entry's global column, and its position in the ghost part. */
typedef struct {
    keel_gindex column, position;
} reference;

typedef struct {
    keel_gindex begin, end;
} span;

/* A row's own entries lie between those of lower and of higher ranks. */
static span own_span(const keel_rows *rows, const keel_sparse_source *own, keel_index row)
{
    const keel_gindex first = rows->partition.first;
    span inside = {rows->starts[row], rows->starts[row + 1]};
    while (inside.begin < inside.end && keel_rows_column(rows, inside.begin) < first)
        inside.begin++;
    while (inside.begin < inside.end &&
           keel_rows_column(rows, inside.end - 1) >= first + own->columns)
        inside.end--;
    return inside;
}

/* Own columns count from 0, and the others become -1 or the number of columns. */
static bool narrow_columns(const keel_rows *rows, keel_split *split)
{
    const keel_gindex entries = keel_rows_entries(rows);
    split->own.indices = split->narrowed = KEEL_NEW(int32_t, entries);
    split->own.first_column = 0;
    for (keel_gindex at = 0; split->narrowed && at < entries; at++)
        split->narrowed[at] = (int32_t)keel_max(
            -1, keel_min(rows->wide[at] - rows->partition.first, split->own.columns));
    return split->narrowed != NULL;
}

static keel_gindex *count_ghost_entries(const keel_rows *rows, const keel_sparse_source *own)
{
    keel_gindex *starts = KEEL_NEW(keel_gindex, (keel_gindex)own->rows + 1);
    for (keel_index row = 0; starts && row < own->rows; row++) {
        const span inside = own_span(rows, own, row);
        starts[row + 1] =
            starts[row] + rows->starts[row + 1] - rows->starts[row] - (inside.end - inside.begin);
    }
    return starts;
}

static void copy_ghost_entries(const keel_rows *rows, keel_split *split, reference *references)
{
    const keel_gindex *starts = split->ghost.starts;
    for (keel_index row = 0; row < split->own.rows; row++) {
        if (starts[row] == starts[row + 1])
            continue;
        const span inside = own_span(rows, &split->own, row);
        keel_gindex at = rows->starts[row];
        for (keel_gindex to = starts[row]; to < starts[row + 1]; to++, at++) {
            at = at == inside.begin ? inside.end : at;
            references[to] = (reference){keel_rows_column(rows, at), to};
            split->ghost.values[to] = rows->values[at];
        }
    }
}

/* A radix sort by column, between the two halves of `references`. Returns the sorted half. */
static const reference *sort_references(reference *references, keel_gindex count,
                                        keel_gindex columns)
{
    enum { BITS = 8, DIGITS = 1 << BITS };
    reference *from = references, *to = references + count;
    for (int shift = 0; shift < 64 && (columns - 1) >> shift; shift += BITS) {
        keel_gindex starts[DIGITS + 1] = {0};
        for (keel_gindex k = 0; k < count; k++)
            starts[(from[k].column >> shift) % DIGITS + 1]++;
        for (int digit = 0; digit < DIGITS; digit++)
            starts[digit + 1] += starts[digit];
        for (keel_gindex k = 0; k < count; k++)
            to[starts[(from[k].column >> shift) % DIGITS]++] = from[k];
        reference *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static keel_status number_ghosts(keel_context *context, const reference *sorted, keel_gindex count,
                                 keel_split *split)
{
    keel_gindex ghosts = 0;
    for (keel_gindex k = 0; k < count; k++)
        ghosts += k == 0 || sorted[k].column != sorted[k - 1].column;
    if (ghosts > KEEL_INDEX_LIMIT)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "rank %d would need %" KEEL_PRI_GINDEX
                         " ghosts, above the limit of %d a rank: use more ranks",
                         context->rank, ghosts, KEEL_INDEX_LIMIT);
    split->ghosts = KEEL_NEW(keel_gindex, ghosts);
    if (!split->ghosts)
        return keel_allocated(context, false, "the matrix's ghosts");
    split->ghost.columns = (keel_index)ghosts;
    for (keel_gindex k = 0, number = -1; k < count; k++) {
        number += k == 0 || sorted[k].column != sorted[k - 1].column;
        split->ghosts[number] = sorted[k].column;
        split->ghost.indices[sorted[k].position] = (int32_t)number;
    }
    return KEEL_OK;
}

static keel_status extract_ghosts(keel_context *context, const keel_rows *rows, keel_split *split)
{
    keel_sparse_source *ghost = &split->ghost;
    ghost->starts = count_ghost_entries(rows, &split->own);
    const keel_gindex entries = ghost->starts ? ghost->starts[ghost->rows] : 0;
    ghost->indices = KEEL_NEW(int32_t, entries);
    ghost->values = KEEL_NEW(double, entries);
    reference *references = KEEL_NEW(reference, 2 * entries);
    keel_status status =
        keel_allocated(context, ghost->starts && ghost->indices && ghost->values && references,
                       "the matrix's ghosts");
    if (status == KEEL_OK) {
        copy_ghost_entries(rows, split, references);
        status = number_ghosts(context, sort_references(references, entries, rows->partition.total),
                               entries, split);
    }
    keel_free(references);
    return status;
}

keel_sparse_source keel_own_source(const keel_rows *rows)
{
    const keel_index count = rows->partition.count;
    return (keel_sparse_source){count,        count,        (keel_index)rows->partition.first,
                                rows->starts, rows->narrow, rows->values,
                                false};
}

keel_status keel_split_rows(keel_context *context, const keel_rows *rows, bool all_ghosts,
                            keel_split *split)
{
    *split = (keel_split){.own = keel_own_source(rows), .ghost.rows = rows->partition.count};
    if (all_ghosts)
        split->own.columns = 0;
    if (rows->wide)
        KEEL_TRY(keel_allocated(context, narrow_columns(rows, split), "the matrix's columns"));
    if (split->own.columns == rows->partition.total)
        return KEEL_OK;
    return extract_ghosts(context, rows, split);
}

void keel_split_destroy(keel_split *split)
{
    keel_free(split->ghost.starts);
    keel_free(split->ghost.indices);
    keel_free(split->ghost.values);
    keel_free(split->ghosts);
    keel_free(split->narrowed);
    *split = (keel_split){0};
}
