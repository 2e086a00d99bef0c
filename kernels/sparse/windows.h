/* Slices whose steps each lie within 16 columns, so that two loads and a permutation replace a
 * gather. Rows of finite-element matrices do, whatever the unknowns at each node. */
#ifndef KEEL_SPARSE_WINDOWS_H
#define KEEL_SPARSE_WINDOWS_H

#include "sparse/tiled.h"

/* Covers eight rows with ascending windows, and returns how many; -1 if it takes over `most`. */
keel_gindex keel_find_windows(const keel_sparse_source *source, const keel_sparse_row *rows,
                              keel_gindex most, keel_window *windows);

/* Puts a row's values into its lane of a padded slice; false if its columns do not fit. */
bool keel_fill_windows(const keel_sparse_source *source, const keel_slice *slice, int lane,
                       keel_sparse_row row, keel_scalar scalar, void *values);

#endif
