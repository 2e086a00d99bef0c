/* The product of one tile with a vector, form by form. Written over `lane`. */
#ifndef KEEL_SPARSE_MULTIPLY_H
#define KEEL_SPARSE_MULTIPLY_H

#include "sparse/multiply_blocks.h"

/* Lanes across a slice, and across the diagonal kernel's strip of rows. */
enum { PARTS = KEEL_SLICE / LANES, ACROSS = 8 };

/* Bytes that a prefetch runs ahead: the hardware's own falls behind while a kernel computes. */
enum { VALUES_AHEAD = 4096, INDICES_AHEAD = 1024, SHARED_AHEAD = 4 * KEEL_TILE * SCALAR_BYTES };

/* Rows back, beyond which a mirror's values have left the nearest cache. */
enum { FAR_MIRROR = 16 * KEEL_TILE };

KERNEL void add_diagonal(lane *sums, const scalar *values, const scalar *x, bool streams)
{
    if (streams)
        prefetch(values, ACROSS * LANES, VALUES_AHEAD);
    EACH_LANE (k, ACROSS)
        sums[k] = multiply_add(load(values + k * LANES), load(x + k * LANES), sums[k]);
}

KERNEL void add_mirror(lane *sums, const keel_mirror *mirror, int row, const scalar *x)
{
    const int split = keel_mirror_split(mirror) - row, crossing = split & -LANES;
    const scalar *head = (const scalar *)mirror->earlier + (KEEL_TILE - split);
    const scalar *tail = (const scalar *)mirror->later - split;
    const lane joined = join(load(head + crossing), load(tail + crossing), split - crossing);
    EACH_LANE (k, ACROSS) {
        const scalar *values = (k * LANES < crossing ? head : tail) + k * LANES;
        values = k * LANES == crossing ? (const scalar *)&joined : values;
        sums[k] = multiply_add(load(values), load(x + k * LANES), sums[k]);
    }
}

/* Sets y, or with `add` adds to it. Stored diagonals, which come from memory, take turns with
 * mirrors, which come from cache; of a far one, the next tile's part is fetched meanwhile. */
KERNEL void multiply_diagonals(const keel_tile *tile, const scalar *x, scalar *y, bool add,
                               bool streams)
{
    const int stored = tile->diagonal_count, mirrors = tile->mirror_count;
    const int32_t *offsets = keel_tile_offsets(tile);
    for (int row = 0; row < KEEL_TILE; row += ACROSS * LANES) {
        lane sums[ACROSS];
        EACH_LANE (k, ACROSS)
            sums[k] = add ? load(y + row + k * LANES) : (lane){0};
        for (int k = 0; k < stored || k < mirrors; k++) {
            if (k < stored)
                add_diagonal(sums, (const scalar *)tile->diagonal_values + k * KEEL_TILE + row,
                             opaque(x + (offsets[k] + row)), streams);
            if (k >= mirrors)
                continue;
            const keel_mirror *mirror = &tile->mirrors[k];
            if (streams && mirror->offset < -FAR_MIRROR)
                prefetch((const scalar *)mirror->later + row, ACROSS * LANES,
                         stored * KEEL_TILE * SCALAR_BYTES);
            add_mirror(sums, mirror, row, opaque(x + (mirror->offset + row)));
        }
        EACH_LANE (k, ACROSS)
            store(y + row + k * LANES, sums[k]);
    }
}

/* The sums of a slice's lanes. These two return the next slice. A step within a window takes less
 * time than a multiply-add's latency, so each has its own chain. */
KERNEL const keel_slice *sum_windows(const keel_slice *slice, const scalar *values, const scalar *x,
                                     lane *sums, const bool streams, const int depth)
{
    const uint32_t *window = (const uint32_t *)(slice + 1);
    const scalar *end = values + (ptrdiff_t)slice->steps * KEEL_SLICE;
    lane chains[3][PARTS] = {{{0}}};
    for (; values < end; window += 1 + depth, values += depth * KEEL_SLICE) {
        if (streams)
            prefetch(values, depth * KEEL_SLICE, VALUES_AHEAD);
        EACH_LANE (step, depth)
            EACH_LANE (k, PARTS)
                chains[step][k] = multiply_add(
                    load(values + step * KEEL_SLICE + k * LANES),
                    pick(x + window[0], window[1 + step] >> 4 * LANES * k), chains[step][k]);
    }
    EACH_LANE (k, PARTS) {
        sums[k] = chains[0][k];
        EACH_LANE (step, depth - 1)
            sums[k] += chains[step + 1][k];
    }
    return (const keel_slice *)window;
}

KERNEL const keel_slice *sum_gathered(const keel_slice *slice, const scalar *values,
                                      const scalar *x, lane *sums, const bool streams,
                                      const int index_bytes)
{
    const char *columns = (const char *)(slice + 1);
    const scalar *end = values + (ptrdiff_t)slice->steps * KEEL_SLICE;
    x = opaque(x + slice->base);
    for (; values < end; values += KEEL_SLICE, columns += KEEL_SLICE * index_bytes) {
        if (streams) {
            prefetch(values, KEEL_SLICE, VALUES_AHEAD);
            __builtin_prefetch(columns + INDICES_AHEAD);
        }
        EACH_LANE (k, PARTS)
            sums[k] =
                multiply_add(load(values + k * LANES),
                             gather(x, columns + k * LANES * index_bytes, index_bytes), sums[k]);
    }
    return (const keel_slice *)columns;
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

KERNEL void sum_slices(const keel_slices *slices, const scalar *x, scalar *results,
                       const bool streams)
{
    const keel_slice *slice = slices->first;
    const scalar *values = slices->values;
    for (int left = slices->count; left > 0; left--) {
        lane sums[PARTS] = {{0}};
        const keel_slice *next =
            slice->kind == KEEL_NEAR           ? sum_gathered(slice, values, x, sums, streams, 2)
            : slice->kind == KEEL_WINDOWS_OF_2 ? sum_windows(slice, values, x, sums, streams, 2)
            : slice->kind == KEEL_WINDOWS_OF_1 ? sum_windows(slice, values, x, sums, streams, 1)
            : slice->kind == KEEL_WINDOWS_OF_3 ? sum_windows(slice, values, x, sums, streams, 3)
                                               : sum_gathered(slice, values, x, sums, streams, 4);
        values += (ptrdiff_t)slice->steps * KEEL_SLICE;
        results = store_slice(slice, sums, results);
        slice = next;
    }
}

/* Apart from its caller, whose variables would take the registers that a gather needs. */
static __attribute__((noinline)) void multiply_slices(const keel_slices *slices, const scalar *x,
                                                      scalar *y, bool streams)
{
    _Alignas(64) scalar slots[KEEL_SLOTS];
    const uint8_t *order = slices->slots;
    if (streams)
        sum_slices(slices, x, order ? slots : y, true);
    else
        sum_slices(slices, x, order ? slots : y, false);
    if (order)
        pick_from_64(slots, order, y);
}

/* `x` and `pending` begin at the tile's first row, which is `first`. */
static __attribute__((noinline)) void multiply_shared(const keel_slices *slices, keel_index first,
                                                      const scalar *x, scalar *pending)
{
    const keel_slice *slice = slices->first;
    const scalar *values = slices->values;
    const uint8_t *rows = slices->slots + KEEL_TILE;
    for (int left = slices->count; left > 0; left--, rows += KEEL_SLICE) {
        const uint16_t *columns = (const uint16_t *)(slice + 1);
        const scalar *from = opaque(x + (slice->base - first));
        scalar *to = (scalar *)opaque(pending + (slice->base - first));
        lane own[PARTS], sums[PARTS] = {{0}};
        EACH_LANE (k, PARTS)
            own[k] = gather(x, rows + k * LANES, 1);
        for (int step = slice->steps; step > 0;
             step--, values += KEEL_SLICE, columns += KEEL_SLICE) {
            prefetch(values, KEEL_SLICE, VALUES_AHEAD);
            __builtin_prefetch((const char *)columns + INDICES_AHEAD);
            EACH_LANE (k, PARTS) {
                const indices at = load_indices(columns + k * LANES, 2);
                const lane entries = load(values + k * LANES);
                sums[k] = multiply_add(entries, gather_at(from, at), sums[k]);
                scatter_add(to, at, entries * own[k]);
            }
        }
        EACH_LANE (k, PARTS)
            scatter_add(pending, load_indices(rows + k * LANES, 1), sums[k]);
        slice = (const keel_slice *)columns;
    }
}

/* The pending sums are a ring of tiles. What passes its end is not wrapped but lands in a second
 * turn, so each tile collects from both. */
KERNEL void collect_pending(scalar *pending, keel_index ring, scalar *y)
{
    scalar *beyond = pending + (ptrdiff_t)ring * KEEL_TILE;
    for (int row = 0; row < KEEL_TILE; row += LANES) {
        store(y + row, load(y + row) + (load(pending + row) + load(beyond + row)));
        store(pending + row, (lane){0});
        store(beyond + row, (lane){0});
    }
    prefetch(pending, KEEL_TILE, SHARED_AHEAD);
    prefetch(beyond, KEEL_TILE, SHARED_AHEAD);
}

/* Sets the tile's 64 scalars of y. Sharing needs the thread's scratch, and tiles in order. */
KERNEL void multiply_tile(const keel_tiled *tiled, keel_index number, const scalar *x, scalar *y,
                          scalar *scratch)
{
    const keel_tile *tile = &tiled->tiles[number];
    if (tile->blocked) {
        multiply_blocks(tiled, number, x, y, scratch);
        return;
    }
    const keel_index ring = tiled->pending_tiles, first = number * KEEL_TILE;
    scalar *pending = ring > 0 ? scratch + (ptrdiff_t)(number % ring) * KEEL_TILE : NULL;
    if (tile->shared && pending) {
        prefetch(x + first, KEEL_TILE, SHARED_AHEAD);
        multiply_shared(tile->shared, first, x + first, pending);
    }
    if (tile->slices.count > 0)
        multiply_slices(&tile->slices, x, y, tiled->streams);
    if (tile->slices.count == 0 || tile->mirrors)
        multiply_diagonals(tile, x + first, y, tile->slices.count > 0, tiled->streams);
    if (pending)
        collect_pending(pending, ring, y);
}

#endif
