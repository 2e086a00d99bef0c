/* The form for small dense blocks: one index a block, and one half of a symmetric matrix.
 * A block row that crosses the end of a tile is stored once, and serves both tiles. */
#include "base/memory.h"
#include "sparse/builder.h"

#include <string.h>

enum { MOST_BLOCK_ROWS = KEEL_TILE / 2 + 1 };

/* The block rows that a tile adds, laid out in the builder's scratch. */
typedef struct {
    keel_index first, count;
    keel_gindex starts[MOST_BLOCK_ROWS + 1];
} spread_rows;

static int area(const keel_builder *builder)
{
    return builder->tiled->blocks.size * builder->tiled->blocks.size;
}

/* Blocks may be three-quarters full, taken over a tile. */
static keel_gindex most_blocks(const keel_builder *builder, keel_gindex entries)
{
    return entries * 4 / 3 / area(builder);
}

void keel_prepare_blocks(keel_builder *builder)
{
    const keel_sparse_source *source = builder->source;
    keel_blocks *blocks = &builder->tiled->blocks;
    blocks->size = keel_source_block_size(source);
    if (blocks->size == 1)
        return;
    /* Room for the worst case costs nothing until it is touched. */
    const keel_gindex capacity =
        keel_min(most_blocks(builder, source->starts[source->rows]), UINT32_MAX);
    const keel_index rows = source->rows / blocks->size;
    builder->block_capacity = capacity;
    builder->block_cursors = KEEL_NEW(uint32_t, rows);
    blocks->rows = KEEL_NEW(keel_block_row, rows + 1);
    blocks->columns = KEEL_NEW(keel_index, capacity);
    blocks->mirrored = KEEL_NEW(keel_mirrored_block, capacity);
    /* The kernel's last load runs a little past the last block. */
    blocks->values =
        keel_allocate((capacity + 1) * area(builder), keel_scalar_bytes(builder->tiled->scalar));
    builder->out_of_memory |= !builder->block_cursors || !blocks->rows || !blocks->columns ||
                              !blocks->mirrored || !blocks->values;
}

static void *block_at(const keel_builder *builder, void *values, keel_gindex block)
{
    return keel_advance(builder->tiled->scalar, values, block * area(builder));
}

/* Whether the rows consist of whole blocks and nothing else, as they nearly always do. */
static bool are_whole_blocks(const keel_sparse_row *rows, int size, int32_t shift)
{
    const int32_t *indices = rows[0].indices;
    bool whole = rows[0].length % size == 0;
    for (int row = 1; row < size && whole; row++)
        whole = rows[row].length == rows[0].length &&
                !memcmp(rows[row].indices, indices, (size_t)rows[0].length * sizeof *indices);
    for (keel_index k = 0; k < rows[0].length && whole; k += size)
        whole = (indices[k] - shift) % size == 0 && indices[k + size - 1] == indices[k] + size - 1;
    return whole;
}

static keel_gindex spread_whole(keel_builder *builder, const keel_sparse_row *rows, keel_gindex at)
{
    const keel_scalar scalar = builder->tiled->scalar;
    const int size = builder->tiled->blocks.size;
    void *values = block_at(builder, builder->spread, at);
    for (int row = 0; row < size; row++)
        for (keel_gindex k = 0; k < rows[0].length; k++)
            keel_put_entry(scalar, values, k * size + row, rows[row].values[k]);
    for (keel_index k = 0; k < rows[0].length; k += size)
        builder->spare_indices[at++] = rows[0].indices[k] - builder->source->first_column;
    return at;
}

/* Merges rows with gaps into padded blocks. Returns more than `limit` if they take more. */
static keel_gindex spread_ragged(keel_builder *builder, const keel_sparse_row *rows, keel_gindex at,
                                 keel_gindex limit)
{
    const keel_scalar scalar = builder->tiled->scalar;
    const int size = builder->tiled->blocks.size;
    const int32_t shift = builder->source->first_column;
    keel_index taken[KEEL_LARGEST_BLOCK] = {0};
    for (;; at++) {
        keel_gindex first = INT32_MAX;
        for (int row = 0; row < size; row++)
            if (taken[row] < rows[row].length)
                first = keel_min(first, rows[row].indices[taken[row]] - shift);
        if (first == INT32_MAX || at == limit)
            return at + (first != INT32_MAX);
        first -= first % size;
        builder->spare_indices[at] = (int32_t)first;
        void *block = block_at(builder, builder->spread, at);
        keel_pad(scalar, block, area(builder));
        for (int row = 0; row < size; row++)
            for (keel_index *k = &taken[row];
                 *k < rows[row].length && rows[row].indices[*k] - shift < first + size; ++*k)
                keel_put_entry(scalar, block, (rows[row].indices[*k] - shift - first) * size + row,
                               rows[row].values[*k]);
    }
}

/* Lays out the tile's block rows that are not done yet; false if the blocks are too empty. */
static bool spread_tile(keel_builder *builder, spread_rows *spread)
{
    const keel_sparse_source *source = builder->source;
    const int size = builder->tiled->blocks.size;
    const keel_gindex end =
        keel_divide_up(keel_min(builder->first_row + KEEL_TILE, source->rows), size);
    spread->first = (keel_index)keel_max(builder->first_row / size, builder->block_rows_done);
    spread->count = (keel_index)end - spread->first;
    keel_sparse_row rows[KEEL_TILE + 2 * KEEL_LARGEST_BLOCK] = {{0}};
    keel_gindex entries = 0;
    for (int row = 0; row < spread->count * size; row++) {
        rows[row] = keel_source_row(source, spread->first * size + row);
        entries += rows[row].length;
    }
    const keel_gindex limit = most_blocks(builder, entries);
    spread->starts[0] = 0;
    for (int k = 0; k < spread->count; k++) {
        const keel_sparse_row *own = &rows[k * size];
        const keel_gindex at = spread->starts[k];
        const bool whole =
            are_whole_blocks(own, size, source->first_column) && at + own->length / size <= limit;
        spread->starts[k + 1] =
            whole ? spread_whole(builder, own, at) : spread_ragged(builder, own, at, limit);
        if (spread->starts[k + 1] > limit)
            return false;
    }
    return true;
}

/* Compares bits, since padding differs from a stored zero only in its sign. */
static bool is_transpose(const keel_builder *builder, const void *block, const void *other)
{
    const int size = builder->tiled->blocks.size;
    const bool wide = builder->tiled->scalar == KEEL_FLOAT64;
    int differs = 0;
    for (int row = 0; row < size; row++)
        for (int column = 0; column < size; column++) {
            const int at = column * size + row, opposite = row * size + column;
            differs |=
                wide ? memcmp((const double *)block + at, (const double *)other + opposite, 8) != 0
                     : memcmp((const float *)block + at, (const float *)other + opposite, 4) != 0;
        }
    return !differs;
}

/* The own block opposite to one below the diagonal, if it is that block's transpose; else -1. */
static keel_gindex find_partner(keel_builder *builder, keel_index row, keel_index column,
                                const void *block)
{
    const keel_blocks *blocks = &builder->tiled->blocks;
    const keel_index above = column / blocks->size;
    const uint32_t end = blocks->rows[above + 1].own;
    uint32_t *cursor = &builder->block_cursors[above];
    while (*cursor < end && blocks->columns[*cursor] < row)
        ++*cursor;
    const bool found = *cursor < end && blocks->columns[*cursor] == row &&
                       is_transpose(builder, block, block_at(builder, blocks->values, *cursor));
    return found ? (keel_gindex)*cursor : -1;
}

static void store_block_row(keel_builder *builder, keel_index number, keel_gindex begin,
                            keel_gindex end)
{
    keel_blocks *blocks = &builder->tiled->blocks;
    keel_storage_counts *counts = &builder->tiled->counts;
    const keel_index row = number * blocks->size;
    const size_t bytes = (size_t)area(builder) * keel_scalar_bytes(builder->tiled->scalar);
    keel_block_row next = blocks->rows[number];
    builder->block_cursors[number] = next.own;
    for (keel_gindex at = begin; at < end; at++) {
        const keel_index column = builder->spare_indices[at];
        const void *block = block_at(builder, builder->spread, at);
        const keel_gindex partner =
            builder->forms.mirrors && column < row ? find_partner(builder, row, column, block) : -1;
        if (partner >= 0) {
            blocks->mirrored[next.mirrored++] = (keel_mirrored_block){column, (uint32_t)partner};
            counts->mirrored += area(builder);
            counts->bytes += (keel_gindex)sizeof(keel_mirrored_block);
        } else {
            memcpy(block_at(builder, blocks->values, next.own), block, bytes);
            blocks->columns[next.own++] = column;
            counts->bytes += (keel_gindex)(bytes + sizeof column);
        }
    }
    blocks->rows[number + 1] = next;
    counts->bytes += (keel_gindex)sizeof next;
}

/* The kernel also multiplies the rows of a crossing block row that lie in the other tile. */
static void reach_all_blocks(keel_builder *builder, keel_index end)
{
    const int size = builder->tiled->blocks.size;
    for (keel_index at = builder->first_row / size * size; at < end * size; at++) {
        const keel_sparse_row row = keel_source_row(builder->source, at);
        if (row.length > 0)
            keel_reach(builder, row.indices[0] - builder->source->first_column,
                       row.indices[row.length - 1] - builder->source->first_column + 1);
    }
    keel_tile *tile = builder->tile;
    keel_reach(builder, tile->reach_begin / size * size,
               (keel_index)keel_divide_up(tile->reach_end, size) * size);
}

void keel_take_blocks(keel_builder *builder)
{
    keel_blocks *blocks = &builder->tiled->blocks;
    const keel_block_row used = blocks->rows[builder->block_rows_done];
    spread_rows spread;
    if (!spread_tile(builder, &spread) ||
        keel_max(used.own, used.mirrored) + spread.starts[spread.count] > builder->block_capacity)
        return;
    for (keel_index skipped = builder->block_rows_done; skipped < spread.first; skipped++) {
        builder->block_cursors[skipped] = used.own;
        blocks->rows[skipped + 1] = used;
    }
    for (int k = 0; k < spread.count; k++)
        store_block_row(builder, spread.first + k, spread.starts[k], spread.starts[k + 1]);
    builder->block_rows_done = spread.first + spread.count;
    reach_all_blocks(builder, builder->block_rows_done);
    builder->tile->blocked = true;
    builder->tiled->counts.blocks += builder->entries;
    builder->entries = 0;
}

static bool refresh_block_row(keel_builder *builder, keel_index number, keel_gindex begin,
                              keel_gindex end)
{
    const keel_blocks *blocks = &builder->tiled->blocks;
    const size_t bytes = (size_t)area(builder) * keel_scalar_bytes(builder->tiled->scalar);
    const keel_block_row last = blocks->rows[number + 1];
    keel_block_row next = blocks->rows[number];
    for (keel_gindex at = begin; at < end; at++) {
        const keel_index column = builder->spare_indices[at];
        const void *block = block_at(builder, builder->spread, at);
        if (next.own < last.own && blocks->columns[next.own] == column) {
            memcpy(block_at(builder, blocks->values, next.own++), block, bytes);
            continue;
        }
        const keel_mirrored_block *mirrored = &blocks->mirrored[next.mirrored];
        if (next.mirrored++ == last.mirrored || mirrored->column != column ||
            !is_transpose(builder, block, block_at(builder, blocks->values, mirrored->partner)))
            return false;
    }
    return next.own == last.own && next.mirrored == last.mirrored;
}

bool keel_refresh_blocks(keel_builder *builder)
{
    spread_rows spread;
    bool fits = spread_tile(builder, &spread);
    for (int k = 0; k < spread.count && fits; k++)
        fits = refresh_block_row(builder, spread.first + k, spread.starts[k], spread.starts[k + 1]);
    builder->block_rows_done = spread.first + spread.count;
    return fits;
}

void keel_visit_blocks(const keel_visit *visit, keel_index tile)
{
    const keel_blocks *blocks = &visit->tiled->blocks;
    const keel_gindex size = blocks->size;
    const keel_gindex end = keel_min((tile + 1) * KEEL_TILE, visit->tiled->rows);
    for (keel_index row = tile * KEEL_TILE; row < end; row++) {
        const keel_block_row *held = &blocks->rows[row / size];
        for (uint32_t at = held[0].own; at < held[1].own; at++)
            for (int k = 0; k < size; k++)
                keel_visit_value(visit, row, blocks->columns[at] + k, blocks->values,
                                 (at * size + k) * size + row % size);
        for (uint32_t at = held[0].mirrored; at < held[1].mirrored; at++)
            for (int k = 0; k < size; k++)
                keel_visit_value(visit, row, blocks->mirrored[at].column + k, blocks->values,
                                 (blocks->mirrored[at].partner * size + row % size) * size + k);
    }
}
