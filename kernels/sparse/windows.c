#include "sparse/windows.h"

#include "sparse/builder.h"

/* Copies the rows' columns, each row followed by one that no window holds. */
static void copy_columns(const keel_sparse_row *rows, int32_t shift, int32_t *to,
                         const int32_t **next)
{
    for (int lane = 0; lane < KEEL_SLICE; lane++) {
        const keel_sparse_row row = rows[lane];
        next[lane] = to;
        for (keel_index k = 0; k < row.length; k++)
            *to++ = row.indices[k] - shift;
        *to++ = INT32_MAX;
    }
}

/* Takes the next entry of every row that has one inside the window. */
static inline uint32_t take_step(const int32_t **next, int32_t first)
{
    uint32_t places = 0;
    for (int lane = 0; lane < KEEL_SLICE; lane++) {
        const uint32_t place = (uint32_t)(*next[lane] - first), inside = place < KEEL_WINDOW;
        places |= (place & -inside) << 4 * lane;
        next[lane] += inside;
    }
    return places;
}

/* Each window begins at the lowest column left, rounded down so that its loads are aligned. */
keel_gindex keel_find_windows(const keel_sparse_source *source, const keel_sparse_row *rows,
                              int depth, keel_gindex most, uint32_t *windows, int32_t *scratch)
{
    const int32_t last_first = source->columns - KEEL_WINDOW;
    const int32_t *next[KEEL_SLICE];
    copy_columns(rows, source->first_column, scratch, next);
    for (keel_gindex count = 0;; count++) {
        int32_t lowest = INT32_MAX;
        for (int lane = 0; lane < KEEL_SLICE; lane++)
            lowest = *next[lane] < lowest ? *next[lane] : lowest;
        if (lowest == INT32_MAX)
            return count;
        if (count == most)
            return -1;
        const int32_t first = (int32_t)keel_min(lowest & -KEEL_SLICE, last_first);
        *windows++ = (uint32_t)first;
        for (int step = 0; step < depth; step++)
            *windows++ = take_step(next, first);
    }
}

bool keel_fill_windows(const keel_sparse_source *source, const keel_slice *slice, int lane,
                       keel_sparse_row row, keel_scalar scalar, void *values)
{
    const uint32_t *window = (const uint32_t *)(slice + 1);
    const int32_t shift = source->first_column;
    const int depth = keel_window_depth(slice);
    keel_index k = 0;
    for (keel_gindex first = 0; first < slice->steps && k < row.length;
         first += depth, window += 1 + depth)
        for (int step = 0; step < depth && k < row.length &&
                           keel_window_column(window, step, lane) == row.indices[k] - shift;
             step++)
            keel_put_entry(scalar, values, (first + step) * KEEL_SLICE + lane, row.values[k++]);
    return k == row.length;
}
