/* The product of a tile's blocks with a vector. Written over `short_lane`. */
#ifndef KEEL_SPARSE_MULTIPLY_BLOCKS_H
#define KEEL_SPARSE_MULTIPLY_BLOCKS_H

#include "base/numbers.h"
#include "cpu/lanes.h"
#include "sparse/tiled.h"

enum { BLOCKS_AHEAD = 8192, MOST_SHORT = (KEEL_LARGEST_BLOCK + SHORT_LANES - 1) / SHORT_LANES };

KERNEL scalar *pending_sums(scalar *pending, size_t slot, const int size)
{
    return pending + slot * (size_t)keel_divide_up(size, SHORT_LANES) * SHORT_LANES;
}

/* Each row of a block is multiplied with x lane by lane, and summed across only at the end. Scaled
 * by x of this block row, the same loads give the transposed block's part of a later row.
 * Lanes beyond a row of a block hold whatever follows it: they meet zeros of x, or are dropped. */
KERNEL void multiply_block_row(const keel_blocks *blocks, uint32_t row, const scalar *x, scalar *y,
                               scalar *pending, bool streams, const int size, const bool shares)
{
    const int parts = (size + SHORT_LANES - 1) / SHORT_LANES;
    const uint32_t ring = blocks->pending_rows;
    const uint32_t *column = blocks->columns + blocks->starts[row],
                   *end = blocks->columns + blocks->starts[row + 1];
    const scalar *block =
        (const scalar *)blocks->values + (size_t)blocks->starts[row] * size * size;
    short_lane sums[MOST_SHORT * SHORT_LANES] = {{0}};
    short_lane factors[KEEL_LARGEST_BLOCK];
    EACH_LANE (k, size)
        factors[k] = x[(size_t)row * size + k] - (short_lane){0};
    for (; column < end; column++, block += size * size) {
        const size_t node = *column / 2;
        /* A block that is not shared adds to a slot that nobody reads. */
        scalar *later = pending_sums(pending, *column & 1 ? node & (ring - 1) : ring, size);
        if (streams)
            prefetch(block, size * size, BLOCKS_AHEAD);
        EACH_LANE (part, parts) {
            const int first = part * SHORT_LANES;
            const short_lane from = load_short_some(x + node * size + first, size - first);
            short_lane transposed = {0};
            EACH_LANE (k, size) {
                const short_lane values = load_short(block + k * size + first);
                sums[k] = short_multiply_add(values, from, sums[k]);
                transposed =
                    k ? short_multiply_add(values, factors[k], transposed) : values * factors[k];
            }
            if (shares)
                store_short(later + first, load_short(later + first) + transposed);
        }
    }
    scalar *own = pending_sums(pending, row & (ring - 1), size);
    EACH_LANE (part, parts) {
        const int first = part * SHORT_LANES;
        const short_lane sum = sum_across(sums + first);
        store_short(y + first, shares ? sum + load_short(own + first) : sum);
        if (shares)
            store_short(own + first, (short_lane){0});
    }
}

/* A block row that crosses into the next tile is multiplied once; `carried` holds its results. */
KERNEL void multiply_sized_blocks(const keel_tiled *tiled, keel_index tile, const scalar *x,
                                  scalar *y, scalar *scratch, const int size)
{
    scalar results[KEEL_TILE + 2 * KEEL_LARGEST_BLOCK + SHORT_LANES];
    scalar *carried = scratch, *pending = scratch + KEEL_PENDING_WIDTH;
    const keel_blocks blocks = tiled->blocks;
    const keel_index first = tile * KEEL_TILE, lead = first % size;
    const keel_gindex rows = keel_min(KEEL_TILE, tiled->rows - first);
    int done = lead > 0 && tiled->tiles[tile - 1].blocked ? size : 0;
    memcpy(results, carried, size * sizeof *carried);
    for (uint32_t row = (uint32_t)(first + done) / size; done < lead + rows; done += size, row++)
        if (blocks.pending_rows > 0)
            multiply_block_row(&blocks, row, x, results + done, pending, tiled->streams, size,
                               true);
        else
            multiply_block_row(&blocks, row, x, results + done, pending, tiled->streams, size,
                               false);
    memcpy(carried, results + done - size, size * sizeof *carried);
    memcpy(y, results + lead, KEEL_TILE * sizeof *y);
}

static __attribute__((noinline)) void multiply_blocks(const keel_tiled *tiled, keel_index tile,
                                                      const scalar *x, scalar *y, scalar *scratch)
{
    /* clang-format off */
    switch (tiled->blocks.size) {
    case 2: multiply_sized_blocks(tiled, tile, x, y, scratch, 2); break;
    case 3: multiply_sized_blocks(tiled, tile, x, y, scratch, 3); break;
    case 4: multiply_sized_blocks(tiled, tile, x, y, scratch, 4); break;
    case 5: multiply_sized_blocks(tiled, tile, x, y, scratch, 5); break;
    default: multiply_sized_blocks(tiled, tile, x, y, scratch, KEEL_LARGEST_BLOCK); break;
    }
    /* clang-format on */
}

#endif
