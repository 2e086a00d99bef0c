/* Slices whose steps each lie within 16 columns, so that two loads and a permutation replace a
 * gather. Rows of finite-element matrices do, whatever the unknowns at each node. */
#ifndef KEEL_SPARSE_WINDOWS_H
#define KEEL_SPARSE_WINDOWS_H

#include "sparse/tiled.h"

/* Covers eight rows with ascending windows of `depth` steps, and returns how many; -1 if it takes
 * over `most`. The scratch has room for the rows' entries and eight more. */
keel_gindex keel_find_windows(const keel_sparse_source *source, const keel_sparse_row *rows,
                              int depth, keel_gindex most, uint32_t *windows, int32_t *scratch);

static inline keel_index keel_window_column(const uint32_t *window, int step, int lane)
{
    return (keel_index)(window[0] + (window[1 + step] >> 4 * lane & 15));
}

/* Puts a row's values into its lane of a padded slice; false if its columns do not fit. */
bool keel_fill_windows(const keel_sparse_source *source, const keel_slice *slice, int lane,
                       keel_sparse_row row, keel_scalar scalar, void *values);

#endif
