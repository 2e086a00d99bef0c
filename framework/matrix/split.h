/* Splits a rank's rows into the entries in its own columns, and those that need ghosts. */
#ifndef KEEL_MATRIX_SPLIT_H
#define KEEL_MATRIX_SPLIT_H

#include "domain/rows.h"
#include "sparse/source.h"

typedef struct {
    keel_sparse_source own;   /* a view of the rows' arrays */
    keel_sparse_source ghost; /* a copy; it has no columns if there are no ghosts */
    keel_gindex *ghosts;      /* the global number of each of its columns, ascending */
    int32_t *narrowed;        /* the own indices, where the rows' are 64-bit */
} keel_split;

/* With `all_ghosts`, own columns count as ghosts too, so that each row stays in one piece.
 * Not collective. After a failure the split is still to be destroyed. */
keel_status keel_split_rows(keel_context *context, const keel_rows *rows, bool all_ghosts,
                            keel_split *split);

/* The own part alone, of rows with 32-bit columns. */
keel_sparse_source keel_own_source(const keel_rows *rows);

void keel_split_destroy(keel_split *split);

#endif
