#include "sparse/windows.h"

#include "sparse/builder.h"

/* The column of a row's entry k; past its end, one that no window holds. */
static int32_t column_of(const keel_sparse_row *row, keel_index k, int32_t shift)
{
    return k < row->length ? row->indices[k] - shift : INT32_MAX;
}

/* Each window begins at the lowest column left, rounded down so that its loads are aligned, and
 * takes the next entry of every row that has one inside. */
keel_gindex keel_find_windows(const keel_sparse_source *source, const keel_sparse_row *rows,
                              keel_gindex most, keel_window *windows)
{
    const int32_t shift = source->first_column, last_start = source->columns - KEEL_WINDOW;
    keel_index taken[KEEL_SLICE] = {0};
    for (keel_gindex steps = 0;; steps++) {
        int32_t next[KEEL_SLICE], lowest = INT32_MAX;
        for (int lane = 0; lane < KEEL_SLICE; lane++) {
            next[lane] = column_of(&rows[lane], taken[lane], shift);
            lowest = next[lane] < lowest ? next[lane] : lowest;
        }
        if (lowest == INT32_MAX)
            return steps;
        if (steps == most)
            return -1;
        keel_window window = {(int32_t)keel_min(lowest & -KEEL_SLICE, last_start), 0};
        for (int lane = 0; lane < KEEL_SLICE; lane++) {
            const uint32_t place = (uint32_t)(next[lane] - window.first);
            const uint32_t inside = place < KEEL_WINDOW;
            window.places |= (place & -inside) << 4 * lane;
            taken[lane] += (keel_index)inside;
        }
        windows[steps] = window;
    }
}

bool keel_fill_windows(const keel_sparse_source *source, const keel_slice *slice, int lane,
                       keel_sparse_row row, keel_scalar scalar, void *values)
{
    const keel_window *windows = (const keel_window *)(slice + 1);
    const int32_t shift = source->first_column;
    keel_index k = 0;
    for (keel_gindex step = 0; step < slice->steps && k < row.length; step++)
        if (keel_window_column(windows[step], lane) == row.indices[k] - shift)
            keel_put_entry(scalar, values, step * KEEL_SLICE + lane, row.values[k++]);
    return k == row.length;
}
