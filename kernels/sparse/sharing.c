/* One half of an irregular symmetric matrix. An entry above the diagonal whose opposite has the
 * same value is shared: its slice also serves the opposite row, which then leaves that entry out.
 */
#include "base/memory.h"
#include "sparse/builder.h"

enum {
    FARTHEST = 60000,  /* keeps a slice's columns near, and the pending sums in cache */
    LONGEST_ROW = 256, /* of those that share: there are no long rows to spare the padding */
    ROWS_AHEAD = 4     /* that a prefetch runs */
};

void keel_prepare_sharing(keel_builder *builder)
{
    builder->served = KEEL_NEW(keel_run, builder->source->rows);
    builder->out_of_memory |= !builder->served;
}

/* Rows ask in ascending order, and only an unbroken run of each row's entries is served. */
static bool serve_opposite(keel_builder *builder, keel_index row, keel_index column, double value)
{
    const keel_sparse_source *source = builder->source;
    const keel_gindex begin = source->starts[column];
    const keel_gindex length = keel_min(source->starts[column + 1] - begin, UINT16_MAX);
    const int32_t *indices = source->indices + begin, wanted = source->first_column + row;
    keel_run run = builder->served[column];
    while (run.end < length && indices[run.end] < wanted && run.begin == run.end)
        run.begin = ++run.end;
    const bool found =
        run.end < length && indices[run.end] == wanted && source->values[begin + run.end] == value;
    run.end += found;
    builder->served[column] = run;
    return found;
}

/* The opposite rows lie far ahead, and waiting for each in turn would take most of the build. */
static void prefetch_opposites(const keel_builder *builder, keel_sparse_row row)
{
    const keel_sparse_source *source = builder->source;
    for (keel_index k = row.length / 2; k < row.length; k++) {
        const keel_index column = row.indices[k] - source->first_column;
        const keel_gindex at = source->starts[column] + builder->served[column].end;
        __builtin_prefetch(&source->indices[at]);
        __builtin_prefetch(&source->values[at]);
    }
}

/* The run of a row's entries, from `begin` or the diagonal on, that can serve later rows. */
static keel_sparse_row find_shared(keel_builder *builder, keel_index row, keel_sparse_row from,
                                   keel_index begin)
{
    const keel_index shift = builder->source->first_column;
    const keel_gindex limit = keel_min(builder->part_end, (keel_gindex)row + FARTHEST);
    while (begin < from.length && from.indices[begin] - shift <= row)
        begin++;
    keel_index end = begin;
    while (end < from.length && from.length <= LONGEST_ROW && from.indices[end] - shift < limit &&
           serve_opposite(builder, row, from.indices[end] - shift, from.values[end]))
        end++;
    return (keel_sparse_row){from.indices + begin, from.values + begin, end - begin};
}

static void keep(keel_builder *builder, keel_sparse_row from, keel_gindex begin, keel_gindex end)
{
    for (; begin < end; begin++, builder->entries++) {
        builder->sifted_indices[builder->entries] = from.indices[begin];
        builder->sifted_values[builder->entries] = from.values[begin];
    }
}

/* Splits a row of the source into what it shares, if anything, and what nothing serves. */
static void sift_row(keel_builder *builder, int number, keel_sparse_row *shared)
{
    const keel_sparse_source *source = builder->source;
    const keel_index row = builder->first_row + number;
    const keel_sparse_row from = keel_source_row(source, row);
    const keel_gindex trimmed = from.indices - source->indices - source->starts[row];
    const keel_run served = builder->served[row];
    const keel_gindex first = builder->entries;
    keel_gindex at = 0;
    if (served.begin < served.end) {
        keep(builder, from, 0, served.begin - trimmed);
        at = served.end - trimmed;
    }
    if (shared) {
        shared[number] = find_shared(builder, row, from, (keel_index)at);
        keep(builder, from, at, shared[number].indices - from.indices);
        at = shared[number].indices - from.indices + shared[number].length;
    }
    keep(builder, from, at, from.length);
    builder->rows[number] =
        (keel_sparse_row){builder->sifted_indices + first, builder->sifted_values + first,
                          (keel_index)(builder->entries - first)};
}

void keel_sift_tile(keel_builder *builder, keel_sparse_row *shared)
{
    const keel_sparse_source *source = builder->source;
    const int rows = (int)keel_min(KEEL_TILE, source->rows - builder->first_row);
    builder->entries = 0;
    for (int row = 0; row < rows; row++) {
        if (shared && row + ROWS_AHEAD < rows)
            prefetch_opposites(builder, builder->rows[row + ROWS_AHEAD]);
        sift_row(builder, row, shared);
    }
}
