/* Slices whose steps each lie within 16 columns, so that two loads and a permutation replace a
 * gather. Rows of finite-element matrices do, whatever the unknowns at each node. */
#ifndef KEEL_SPARSE_WINDOWS_H
#define KEEL_SPARSE_WINDOWS_H

#include "sparse/tiled.h"

/* Where a search works and leaves what it finds. Each array has room for the rows' entries and
 * eight more; `windows`, for as many windows. */
typedef struct {
    uint32_t *windows;
    int32_t *steps; /* the step that takes each entry, row after row, with a gap after each row */
    int32_t *columns;
} keel_window_room;

/* Covers eight rows with ascending windows of `depth` steps, and returns how many; -1 if it takes
 * over `most`. */
keel_gindex keel_find_windows(const keel_sparse_source *source, const keel_sparse_row *rows,
                              int depth, keel_gindex most, keel_window_room room);

static inline keel_index keel_window_column(const uint32_t *window, int step, int lane)
{
    return (keel_index)(window[0] + (window[1 + step] >> 4 * lane & 15));
}

#endif
