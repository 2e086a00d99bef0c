/* The product of one tile with a vector, form by form. Written over `lane`. */
#ifndef KEEL_SPARSE_MULTIPLY_H
#define KEEL_SPARSE_MULTIPLY_H

#include "base/numbers.h"
#include "cpu/lanes.h"
#include "sparse/tiled.h"

/* Lanes across a slice, and across the diagonal kernel's strip of rows. */
enum { PARTS = KEEL_SLICE / LANES, ACROSS = 8 };

/* Sets y, or with `add` adds to it. */
KERNEL void multiply_diagonals(const keel_tile *tile, const scalar *x, scalar *y, bool add)
{
    const keel_diagonal *end = tile->diagonals + tile->diagonal_count;
    for (int row = 0; row < KEEL_TILE; row += ACROSS * LANES) {
        lane sums[ACROSS];
        EACH_LANE (k, ACROSS)
            sums[k] = add ? load(y + row + k * LANES) : (lane){0};
        for (const keel_diagonal *diagonal = tile->diagonals; diagonal < end; diagonal++) {
            const scalar *values = (const scalar *)diagonal->values + row;
            const scalar *from = x + (diagonal->offset + row);
            EACH_LANE (k, ACROSS)
                sums[k] = multiply_add(load(values + k * LANES), load(from + k * LANES), sums[k]);
        }
        EACH_LANE (k, ACROSS)
            store(y + row + k * LANES, sums[k]);
    }
}

KERNEL void add_window(lane *sums, const scalar *values, const scalar *x, const keel_window *window)
{
    EACH_LANE (k, PARTS)
        sums[k] = multiply_add(load(values + k * LANES),
                               pick(x + window->first, window->places >> 4 * LANES * k), sums[k]);
}

/* A window takes less time than a multiply-add's latency, so two chains alternate. */
KERNEL void sum_windows(const keel_slice *slice, const scalar *values, const scalar *x, lane *sums)
{
    const keel_window *window = (const keel_window *)(slice + 1), *end = window + slice->steps;
    lane others[PARTS] = {{0}};
    for (; end - window >= 2; window += 2, values += 2 * KEEL_SLICE) {
        add_window(sums, values, x, window);
        add_window(others, values + KEEL_SLICE, x, window + 1);
    }
    if (window < end)
        add_window(sums, values, x, window);
    EACH_LANE (k, PARTS)
        sums[k] += others[k];
}

KERNEL void sum_gathered(const keel_slice *slice, const scalar *values, const scalar *x, lane *sums,
                         bool near)
{
    const uint16_t *short_columns = (const uint16_t *)(slice + 1);
    const uint32_t *long_columns = (const uint32_t *)(slice + 1);
    const ptrdiff_t count = (ptrdiff_t)slice->steps * KEEL_SLICE;
    x += slice->base;
    for (ptrdiff_t at = 0; at < count; at += KEEL_SLICE)
        EACH_LANE (k, PARTS) {
            const ptrdiff_t first = at + k * LANES;
            const lane gathered =
                near ? GATHER(x, short_columns + first) : GATHER(x, long_columns + first);
            sums[k] = multiply_add(load(values + first), gathered, sums[k]);
        }
}

/* Returns where the next slice's results go. */
KERNEL scalar *store_slice(const keel_slice *slice, lane *sums, scalar *results)
{
    if (!slice->is_long) {
        EACH_LANE (k, PARTS)
            store(results + k * LANES, sums[k]);
        return results + KEEL_SLICE;
    }
    EACH_LANE (k, PARTS - 1)
        sums[0] += sums[k + 1];
    const wide_lane wide = __builtin_convertvector(sums[0], wide_lane);
    *results = (scalar)sum_lanes(&wide);
    return results + 1;
}

KERNEL void multiply_slices(const keel_tile *tile, const scalar *x, scalar *y)
{
    _Alignas(64) scalar slots[KEEL_SLOTS];
    scalar *results = tile->slots ? slots + KEEL_SLICE : y;
    const keel_slice *slice = tile->slices;
    const scalar *values = tile->slice_values;
    for (int left = tile->slice_count; left > 0; left--) {
        lane sums[PARTS] = {{0}};
        if (slice->kind == KEEL_NEAR)
            sum_gathered(slice, values, x, sums, true);
        else if (slice->kind == KEEL_WINDOWS)
            sum_windows(slice, values, x, sums);
        else
            sum_gathered(slice, values, x, sums, false);
        results = store_slice(slice, sums, results);
        values += (ptrdiff_t)slice->steps * KEEL_SLICE;
        slice = keel_next_slice(slice);
    }
    if (!tile->slots)
        return;
    slots[0] = 0;
    const uint8_t *order = tile->slots;
    for (int row = 0; row < KEEL_TILE; row += LANES)
        store(y + row, GATHER(slots, order + row));
}

enum { MOST_SHORT = (KEEL_LARGEST_BLOCK + SHORT_LANES - 1) / SHORT_LANES };

/* Lanes beyond a block's column hold whatever follows it, and their results are dropped. */
KERNEL short_lane load_short(const scalar *from)
{
    short_lane value;
    memcpy(&value, from, sizeof value);
    return value;
}

KERNEL short_lane load_short_exactly(const scalar *from, int count)
{
    if (count >= SHORT_LANES)
        return load_short(from);
    short_lane value = {0};
    EACH_LANE (k, count)
        value[k] = from[k];
    return value;
}

/* One chain for each column of the blocks. An own block's columns are scaled by x and summed; a
 * mirrored block's are its rows, so each is multiplied with x and summed across. */
KERNEL void multiply_block_row(const keel_blocks *blocks, const keel_block_row *row,
                               const scalar *x, scalar *y, const int size)
{
    const int parts = (size + SHORT_LANES - 1) / SHORT_LANES;
    const scalar *values = blocks->values;
    short_lane own[KEEL_LARGEST_BLOCK][MOST_SHORT] = {{{0}}};
    short_lane mirrored[KEEL_LARGEST_BLOCK][MOST_SHORT] = {{{0}}};
    for (size_t at = row[0].mirrored; at < row[1].mirrored; at++) {
        const scalar *block = values + (size_t)blocks->mirrored[at].partner * size * size;
        const scalar *from = x + blocks->mirrored[at].column;
        EACH_LANE (part, parts) {
            const int first = part * SHORT_LANES;
            const short_lane factors = load_short_exactly(from + first, size - first);
            EACH_LANE (k, size)
                mirrored[k][part] = short_multiply_add(load_short(block + k * size + first),
                                                       factors, mirrored[k][part]);
        }
    }
    for (size_t at = row[0].own; at < row[1].own; at++) {
        const scalar *block = values + at * size * size, *from = x + blocks->columns[at];
        EACH_LANE (k, size)
            EACH_LANE (part, parts)
                own[k][part] = short_multiply_add(load_short(block + k * size + part * SHORT_LANES),
                                                  from[k] - (short_lane){0}, own[k][part]);
    }
    EACH_LANE (k, size - 1)
        EACH_LANE (part, parts)
            own[0][part] += own[k + 1][part];
    EACH_LANE (k, size) {
        scalar sum = own[0][k / SHORT_LANES][k % SHORT_LANES];
        EACH_LANE (across, size)
            sum += mirrored[k][across / SHORT_LANES][across % SHORT_LANES];
        y[k] = sum;
    }
}

KERNEL void multiply_sized_blocks(const keel_tiled *tiled, keel_index tile, const scalar *x,
                                  scalar *y, const int size)
{
    scalar results[KEEL_TILE + 2 * KEEL_LARGEST_BLOCK];
    const keel_index first = tile * KEEL_TILE, lead = first % size;
    const keel_gindex rows = keel_min(KEEL_TILE, tiled->rows - first);
    const keel_block_row *row = &tiled->blocks.rows[first / size];
    for (int done = 0; done < lead + rows; done += size)
        multiply_block_row(&tiled->blocks, row++, x, results + done, size);
    memcpy(y, results + lead, KEEL_TILE * sizeof *y);
}

static __attribute__((noinline)) void multiply_blocks(const keel_tiled *tiled, keel_index tile,
                                                      const scalar *x, scalar *y)
{
    /* clang-format off */
    switch (tiled->blocks.size) {
    case 2: multiply_sized_blocks(tiled, tile, x, y, 2); break;
    case 3: multiply_sized_blocks(tiled, tile, x, y, 3); break;
    case 4: multiply_sized_blocks(tiled, tile, x, y, 4); break;
    case 5: multiply_sized_blocks(tiled, tile, x, y, 5); break;
    default: multiply_sized_blocks(tiled, tile, x, y, KEEL_LARGEST_BLOCK); break;
    }
    /* clang-format on */
}

/* Sets the tile's 64 scalars of y. */
KERNEL void multiply_tile(const keel_tiled *tiled, keel_index number, const scalar *x, scalar *y)
{
    const keel_tile *tile = &tiled->tiles[number];
    if (tile->blocked) {
        multiply_blocks(tiled, number, x, y);
        return;
    }
    if (tile->slice_count > 0)
        multiply_slices(tile, x, y);
    if (tile->slice_count == 0 || tile->diagonal_count > 0)
        multiply_diagonals(tile, x + number * KEEL_TILE, y, tile->slice_count > 0);
}

#endif
