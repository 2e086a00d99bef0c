/* The form with no column indices: entries that lie at the same offset in most rows of a tile. */
#include "sparse/builder.h"

#include <string.h>

enum {
    TALLY_SLOTS = 512,
    MOST_TALLIED = 2 * KEEL_MOST_DIAGONALS - 1,
    LONGEST_PIECE = 128, /* tiles of one offset that are stored in one piece */
};

/* How many of the tile's rows have each offset. */
typedef struct {
    int count;
    int32_t offsets[MOST_TALLIED + 1];
    uint8_t rows[MOST_TALLIED + 1];
    uint8_t table[TALLY_SLOTS]; /* a hash table of positions in those lists, counted from 1 */
} tally;

static uint32_t hash(int32_t offset, uint32_t slots)
{
    return ((uint32_t)offset * 0x9E3779B9U >> 16) % slots;
}

static bool add_to_tally(tally *seen, int32_t offset, int rows)
{
    uint32_t slot = hash(offset, TALLY_SLOTS);
    while (seen->table[slot] && seen->offsets[seen->table[slot]] != offset)
        slot = (slot + 1) % TALLY_SLOTS;
    if (!seen->table[slot]) {
        if (seen->count == MOST_TALLIED)
            return false;
        seen->table[slot] = (uint8_t)++seen->count;
        seen->offsets[seen->count] = offset;
        seen->rows[seen->count] = 0;
    }
    seen->rows[seen->table[slot]] += (uint8_t)rows;
    return true;
}

static bool repeats_offsets(keel_sparse_row row, keel_sparse_row next)
{
    if (row.length != next.length)
        return false;
    int32_t differs = 0;
    for (keel_index k = 0; k < row.length; k++)
        differs |= (row.indices[k] + 1) ^ next.indices[k];
    return !differs;
}

/* What an index of the tile's row `row` exceeds its offset by. */
static int32_t index_on_diagonal(const keel_builder *builder, int row)
{
    return builder->source->first_column + builder->first_row + row;
}

/* False if the offsets are too many for diagonals to be worth it. */
static bool tally_offsets(const keel_builder *builder, tally *seen)
{
    seen->count = 0;
    memset(seen->table, 0, sizeof seen->table);
    for (int row = 0, alike = 1; row < KEEL_TILE; row += alike) {
        const keel_sparse_row *rows = &builder->rows[row];
        for (alike = 1; row + alike < KEEL_TILE && repeats_offsets(rows[alike - 1], rows[alike]);)
            alike++;
        for (keel_index k = 0; k < rows->length; k++)
            if (!add_to_tally(seen, rows->indices[k] - index_on_diagonal(builder, row), alike))
                return false;
        if (seen->count > builder->entries / 8 + KEEL_SLICE)
            return false;
    }
    return true;
}

static bool stays_within_vector(const keel_builder *builder, int32_t offset)
{
    const keel_gindex first = (keel_gindex)builder->first_row + offset;
    return first >= 0 && first + KEEL_TILE <= builder->source->columns;
}

/* Lists, ascending, the offsets to store as diagonals: none, unless they would be well filled and
 * take most of the tile. */
static int choose_offsets(const keel_builder *builder, const tally *seen, int32_t *offsets)
{
    const int fewest_rows = builder->forms.in_cache ? KEEL_TILE / 5 : KEEL_TILE / 3;
    int count = 0, covered = 0;
    for (int at = 1; at <= seen->count && count < KEEL_MOST_DIAGONALS; at++) {
        if (seen->rows[at] < fewest_rows || !stays_within_vector(builder, seen->offsets[at]))
            continue;
        int place = count++;
        for (; place > 0 && offsets[place - 1] > seen->offsets[at]; place--)
            offsets[place] = offsets[place - 1];
        offsets[place] = seen->offsets[at];
        covered += seen->rows[at];
    }
    const int least_fill_percent = builder->forms.in_cache || builder->forms.mirrors ? 50 : 70;
    const bool pays =
        2 * covered >= builder->entries && 100 * covered >= least_fill_percent * count * KEEL_TILE;
    return pays ? count : 0;
}

static bool has_exactly(keel_sparse_row row, int32_t on_diagonal, const int32_t *offsets, int count)
{
    if (row.length != count)
        return false;
    int32_t differs = 0;
    for (int k = 0; k < count; k++)
        differs |= (row.indices[k] - on_diagonal) ^ offsets[k];
    return !differs;
}

/* Spreads one row over the diagonals, and returns its other entries, which go to the spares. */
static keel_sparse_row spread_row(keel_builder *builder, int row, const int32_t *offsets, int count)
{
    const keel_scalar scalar = builder->tiled->scalar;
    const keel_sparse_row from = builder->rows[row];
    const int32_t on_diagonal = index_on_diagonal(builder, row);
    void *spread = keel_advance(scalar, builder->spread, row);
    if (has_exactly(from, on_diagonal, offsets, count)) {
        for (int k = 0; k < count; k++)
            keel_put_entry(scalar, spread, k * KEEL_TILE, from.values[k]);
        return (keel_sparse_row){0};
    }
    for (int k = 0; k < count; k++)
        keel_put(scalar, spread, k * KEEL_TILE, KEEL_PADDING);
    int32_t *indices = builder->spare_indices + builder->entries;
    double *values = builder->spare_values + builder->entries;
    keel_index left = 0;
    for (keel_index k = 0, diagonal = 0; k < from.length; k++) {
        const int32_t offset = from.indices[k] - on_diagonal;
        while (diagonal < count && offsets[diagonal] < offset)
            diagonal++;
        if (diagonal < count && offsets[diagonal] == offset) {
            keel_put_entry(scalar, spread, diagonal * KEEL_TILE, from.values[k]);
        } else {
            indices[left] = from.indices[k];
            values[left++] = from.values[k];
        }
    }
    return (keel_sparse_row){indices, values, left};
}

static void spread_tile(keel_builder *builder, const int32_t *offsets, int count)
{
    builder->entries = 0;
    for (int row = 0; row < KEEL_TILE; row++) {
        builder->rows[row] = spread_row(builder, row, offsets, count);
        builder->entries += builder->rows[row].length;
    }
}

static size_t diagonal_bytes(const keel_builder *builder)
{
    return KEEL_TILE * keel_scalar_bytes(builder->tiled->scalar);
}

static const void *spread_diagonal(const keel_builder *builder, int diagonal)
{
    return keel_advance(builder->tiled->scalar, builder->spread, diagonal * KEEL_TILE);
}

/* The values that a tile stores for an offset above the main diagonal, or NULL. */
static void *upper_values(const keel_tile *tile, int32_t offset)
{
    for (int k = tile->diagonal_count - 1; k >= 0 && tile->diagonals[k].offset >= offset; k--)
        if (tile->diagonals[k].offset == offset)
            return tile->diagonals[k].values;
    return NULL;
}

/* Where a lower diagonal's values would be if the matrix were symmetric: they end in one tile's
 * upper diagonal, and begin in what is stored in front of that. */
static void *mirror_image(const keel_builder *builder, int32_t offset)
{
    const keel_index first = builder->first_row + offset;
    const keel_index tile = (first + KEEL_TILE - 1) / KEEL_TILE;
    void *values = upper_values(&builder->tiled->tiles[tile], -offset);
    return values ? keel_advance(builder->tiled->scalar, values, first - tile * KEEL_TILE) : NULL;
}

/* Places an upper diagonal right after the last one of its offset. Pieces grow as a run goes on,
 * and each begins with room for a copy of the tile before. */
static void continue_run(keel_builder *builder, keel_diagonal *diagonal)
{
    uint32_t slot = hash(diagonal->offset, KEEL_DIAGONAL_RUNS);
    for (int tries = 0;
         tries < 4 && builder->runs[slot].next && builder->runs[slot].offset != diagonal->offset;
         tries++)
        slot = (slot + 1) % KEEL_DIAGONAL_RUNS;
    keel_diagonal_run *run = &builder->runs[slot];
    if (run->offset != diagonal->offset)
        *run = (keel_diagonal_run){.offset = diagonal->offset, .length = 1};
    if (run->room == 0) {
        const keel_index tiles_left = builder->tiled->tile_count - builder->first_row / KEEL_TILE;
        const int length = (int)keel_min(keel_min(2 * run->length, LONGEST_PIECE), tiles_left);
        /* One slice more, or long pieces would put all offsets into the same cache sets. */
        char *piece = keel_take_values(builder, (length + 1) * KEEL_TILE + KEEL_SLICE);
        if (!piece)
            return;
        keel_pad(builder->tiled->scalar, piece, KEEL_TILE);
        *run = (keel_diagonal_run){piece + diagonal_bytes(builder), run->offset, length, length};
        diagonal->leads = true;
    }
    diagonal->values = run->next;
    run->next += diagonal_bytes(builder);
    run->room--;
}

static bool holds_spread_values(const keel_builder *builder, int diagonal, const void *values)
{
    return values && !memcmp(values, spread_diagonal(builder, diagonal), diagonal_bytes(builder));
}

static void store_diagonal(keel_builder *builder, int number)
{
    const keel_diagonal *diagonal = &builder->tile->diagonals[number];
    const size_t bytes = diagonal_bytes(builder);
    memcpy(diagonal->values, spread_diagonal(builder, number), bytes);
    if (!diagonal->leads || builder->first_row == 0)
        return;
    const void *previous = upper_values(builder->tile - 1, diagonal->offset);
    if (previous)
        memcpy((char *)diagonal->values - bytes, previous, bytes);
}

static void place_diagonal(keel_builder *builder, int number, keel_gindex entries)
{
    keel_diagonal *diagonal = &builder->tile->diagonals[number];
    keel_storage_counts *counts = &builder->tiled->counts;
    keel_reach(builder, builder->first_row + diagonal->offset,
               builder->first_row + diagonal->offset + KEEL_TILE);
    counts->diagonals += entries;
    if (builder->forms.mirrors && diagonal->offset < 0) {
        diagonal->values = mirror_image(builder, diagonal->offset);
        diagonal->mirrored = holds_spread_values(builder, number, diagonal->values);
        if (diagonal->mirrored) {
            counts->mirrored += entries;
            return;
        }
    }
    if (builder->forms.mirrors && diagonal->offset > 0)
        continue_run(builder, diagonal);
    else
        diagonal->values = keel_take_values(builder, KEEL_TILE);
    counts->bytes += (keel_gindex)diagonal_bytes(builder);
    if (diagonal->values)
        store_diagonal(builder, number);
}

static int rows_with(const tally *seen, int32_t offset)
{
    uint32_t slot = hash(offset, TALLY_SLOTS);
    while (seen->offsets[seen->table[slot]] != offset)
        slot = (slot + 1) % TALLY_SLOTS;
    return seen->rows[seen->table[slot]];
}

void keel_take_diagonals(keel_builder *builder)
{
    tally seen;
    int32_t offsets[KEEL_MOST_DIAGONALS];
    const int count = tally_offsets(builder, &seen) ? choose_offsets(builder, &seen, offsets) : 0;
    if (count == 0)
        return;
    keel_tile *tile = builder->tile;
    tile->diagonals = keel_take_indices(builder, (size_t)count * sizeof(keel_diagonal));
    if (!tile->diagonals)
        return;
    tile->diagonal_count = (uint8_t)count;
    for (int k = 0; k < count; k++)
        tile->diagonals[k].offset = offsets[k];
    spread_tile(builder, offsets, count);
    /* Upper diagonals first: the nearest lower ones mirror this very tile. */
    for (int k = count - 1; k >= 0; k--)
        place_diagonal(builder, k, rows_with(&seen, offsets[k]));
}

bool keel_refresh_diagonals(keel_builder *builder)
{
    const keel_tile *tile = builder->tile;
    if (tile->diagonal_count == 0)
        return true;
    int32_t offsets[KEEL_MOST_DIAGONALS];
    for (int k = 0; k < tile->diagonal_count; k++)
        offsets[k] = tile->diagonals[k].offset;
    spread_tile(builder, offsets, tile->diagonal_count);
    for (int k = tile->diagonal_count - 1; k >= 0; k--) {
        if (!tile->diagonals[k].mirrored)
            store_diagonal(builder, k);
        else if (!holds_spread_values(builder, k, tile->diagonals[k].values))
            return false;
    }
    return true;
}

void keel_visit_diagonals(const keel_visit *visit, keel_index tile)
{
    const keel_tile *held = &visit->tiled->tiles[tile];
    const keel_index first = tile * KEEL_TILE;
    for (int k = 0; k < held->diagonal_count; k++)
        for (int row = 0; row < KEEL_TILE; row++)
            keel_visit_value(visit, first + row, first + row + held->diagonals[k].offset,
                             held->diagonals[k].values, row);
}
