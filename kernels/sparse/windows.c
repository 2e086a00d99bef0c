#include "sparse/windows.h"

#include "base/numbers.h"

/* Copies the rows' columns, each row followed by one that no window holds. */
static void copy_columns(const keel_sparse_row *rows, int32_t shift, int32_t *columns, size_t *next)
{
    size_t at = 0;
    for (int lane = 0; lane < KEEL_SLICE; lane++) {
        const keel_sparse_row row = rows[lane];
        next[lane] = at;
        for (keel_index k = 0; k < row.length; k++)
            columns[at++] = row.indices[k] - shift;
        columns[at++] = INT32_MAX;
    }
}

/* Takes the next entry of every row that has one inside the window. It has no branches, since they
 * could not be predicted: an entry's step is simply rewritten until it is taken. */
static inline uint32_t take_step(keel_window_room room, size_t *next, int32_t first, int32_t step)
{
    uint32_t places = 0;
    for (int lane = 0; lane < KEEL_SLICE; lane++) {
        const uint32_t place = (uint32_t)(room.columns[next[lane]] - first);
        const uint32_t inside = place < KEEL_WINDOW;
        places |= (place & -inside) << 4 * lane;
        room.steps[next[lane]] = step;
        next[lane] += inside;
    }
    return places;
}

/* Each window begins at the lowest column left, rounded down so that its loads are aligned. */
keel_gindex keel_find_windows(const keel_sparse_source *source, const keel_sparse_row *rows,
                              int depth, keel_gindex most, keel_window_room room)
{
    const int32_t last_first = source->columns - KEEL_WINDOW;
    size_t next[KEEL_SLICE];
    copy_columns(rows, source->first_column, room.columns, next);
    for (keel_gindex count = 0;; count++) {
        keel_gindex lowest = INT32_MAX;
        for (int lane = 0; lane < KEEL_SLICE; lane++)
            lowest = keel_min(lowest, room.columns[next[lane]]);
        if (lowest == INT32_MAX)
            return count;
        if (count == most)
            return -1;
        const int32_t first = (int32_t)keel_min(lowest & -KEEL_SLICE, last_first);
        *room.windows++ = (uint32_t)first;
        for (int step = 0; step < depth; step++)
            *room.windows++ = take_step(room, next, first, (int32_t)count * depth + step);
    }
}
