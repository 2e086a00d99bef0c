/* Compressed rows as a backend receives them, and what it reports of their storage. */
#ifndef KEEL_SPARSE_SOURCE_H
#define KEEL_SPARSE_SOURCE_H

#include <keelson/types.h>

/* Only the entries in columns [first_column, first_column + columns) count, and they are numbered
 * from first_column. So a rank's own columns are taken from its global rows without a copy. */
typedef struct {
    keel_index rows, columns, first_column;
    keel_gindex *starts;
    int32_t *indices; /* ascending and distinct in each row */
    double *values;
    bool
        expendable; /* indices and values come from keel_allocate, and may be discarded once read */
} keel_sparse_source;

typedef struct {
    const int32_t *indices;
    const double *values;
    keel_index length;
} keel_sparse_row;

static inline keel_sparse_row keel_source_row(const keel_sparse_source *source, keel_index row)
{
    keel_gindex begin = source->starts[row], end = source->starts[row + 1];
    while (begin < end && source->indices[begin] < source->first_column)
        begin++;
    while (begin < end && source->indices[end - 1] - source->first_column >= source->columns)
        end--;
    return (keel_sparse_row){source->indices + begin, source->values + begin,
                             (keel_index)(end - begin)};
}

/* The value in one of the source's columns, or 0. */
double keel_source_entry(const keel_sparse_source *source, keel_index row, keel_index column);

/* These two look at a sample of the rows: they steer the storage, never the result. */
bool keel_source_seems_symmetric(const keel_sparse_source *source);
int keel_source_block_size(const keel_sparse_source *source); /* 1 where there are no blocks */

enum { KEEL_LARGEST_BLOCK = 6 };

/* Entries by the kind of storage that holds them. */
typedef struct {
    keel_gindex diagonals, blocks, windows, slices, long_rows;
    keel_gindex mirrored;
    keel_gindex bytes; /* that a product reads from memory */
} keel_storage_counts;

typedef void keel_entry_visitor(void *data, keel_index row, keel_index column, double value);

#endif
