/* The form that takes anything: slices of eight rows, which advance by one entry each in a step. */
#include "sparse/builder.h"

#include <string.h>

/* A slice before it is stored. */
typedef struct {
    keel_slice header;
    int first; /* its first row, as a position in the layout's order */
    const uint32_t *windows;
    const int32_t *steps; /* of the entries in those windows */
} draft;

/* One way to cut a tile into slices. */
typedef struct {
    const keel_sparse_row *rows;
    uint8_t order[KEEL_TILE];
    draft slices[KEEL_TILE];
    int slice_count;
    keel_gindex cost;
} layout;

/* Half cycles where the matrix is in cache; else about as much for each 8 bytes of traffic. */
enum { GATHER_COST = 10, SLICE_COST = 6, LONG_ROW_COST = 16, SORTING_COST = 80 };

/* In a tile. With rows shorter than this implies, a slice's fixed cost hides what windows save. */
enum { FEWEST_FOR_WINDOWS = 4 * KEEL_TILE };

/* Longer rows have more entries in each window. */
static int window_depth(const keel_builder *builder)
{
    return builder->entries >= 14 * KEEL_TILE ? 3 : 2;
}

static int window_cost(const keel_builder *builder)
{
    const int depth = window_depth(builder);
    return builder->forms.in_cache ? 4 * depth - 1 : 6 * depth;
}

/* Of the header and the columns. */
static size_t index_bytes(const keel_slice *slice)
{
    const size_t steps = (size_t)slice->steps, depth = (size_t)keel_window_depth(slice);
    if (depth > 0)
        return sizeof *slice + steps / depth * (1 + depth) * sizeof(uint32_t);
    return sizeof *slice + steps * KEEL_SLICE * (slice->kind == KEEL_NEAR ? 2 : 4);
}

static keel_slice *next_slice(const keel_slice *slice)
{
    return (keel_slice *)((const char *)slice + index_bytes(slice));
}

/* Longest first and stable: a counting sort, then insertion among the rows too long for it. */
static void sort_by_length(const keel_sparse_row *rows, uint8_t *order)
{
    enum { LONGEST = 127 };
    uint8_t starts[LONGEST + 2] = {0};
    keel_gindex longest = 0;
    for (int row = 0; row < KEEL_TILE; row++)
        longest = keel_max(longest, keel_min(rows[row].length, LONGEST));
    for (int row = 0; row < KEEL_TILE; row++)
        starts[longest - keel_min(rows[row].length, LONGEST) + 1]++;
    for (int shorter = 0; shorter < longest; shorter++)
        starts[shorter + 1] += starts[shorter];
    for (int row = 0; row < KEEL_TILE; row++) {
        int place = starts[longest - keel_min(rows[row].length, LONGEST)]++;
        if (rows[row].length > LONGEST)
            for (; place > 0 && rows[order[place - 1]].length < rows[row].length; place--)
                order[place] = order[place - 1];
        order[place] = (uint8_t)row;
    }
}

static keel_index length_at(const layout *cut, int position)
{
    return position < KEEL_TILE ? cut->rows[cut->order[position]].length : 0;
}

static keel_gindex cost_of_slices_from(const layout *cut, int first)
{
    keel_gindex cost = 0;
    for (; length_at(cut, first) > 0; first += KEEL_SLICE)
        cost += SLICE_COST + (keel_gindex)GATHER_COST * length_at(cut, first);
    return cost;
}

/* How many of the longest rows are cheaper alone than with the padding that they would cause. */
static int count_long_rows(layout *cut, bool allowed)
{
    int best = 0;
    keel_gindex alone = SORTING_COST;
    cut->cost = alone + cost_of_slices_from(cut, 0);
    for (int count = 1; allowed && count <= 2 * KEEL_SLICE; count++) {
        const keel_index length = length_at(cut, count - 1);
        if (length < KEEL_SLICE)
            break;
        alone += LONG_ROW_COST + GATHER_COST * keel_divide_up(length, KEEL_SLICE);
        const keel_gindex cost = alone + cost_of_slices_from(cut, count);
        if (cost < cut->cost) {
            cut->cost = cost;
            best = count;
        }
    }
    return best;
}

static void add_draft(layout *cut, int first, keel_gindex steps, bool is_long)
{
    cut->slices[cut->slice_count++] =
        (draft){{.steps = (int32_t)steps, .kind = KEEL_FAR, .is_long = is_long}, first, NULL, NULL};
}

static void lay_out_by_length(const keel_sparse_row *rows, layout *cut, bool with_long_rows)
{
    cut->rows = rows;
    sort_by_length(rows, cut->order);
    const int long_rows = count_long_rows(cut, with_long_rows);
    cut->slice_count = 0;
    for (int first = long_rows; length_at(cut, first) > 0; first += KEEL_SLICE)
        add_draft(cut, first, length_at(cut, first), false);
    for (int row = 0; row < long_rows; row++)
        add_draft(cut, row, keel_divide_up(length_at(cut, row), KEEL_SLICE), true);
}

static keel_gindex longest_of(const keel_sparse_row *rows)
{
    keel_gindex longest = 0;
    for (int lane = 0; lane < KEEL_SLICE; lane++)
        longest = keel_max(longest, rows[lane].length);
    return longest;
}

/* Turns the layout's last slice into windows, if those cost less than its gathers. */
static bool try_windows(const keel_builder *builder, layout *cut, keel_window_room *room)
{
    draft *slice = &cut->slices[cut->slice_count - 1];
    const keel_gindex gathering = (keel_gindex)GATHER_COST * slice->header.steps;
    const int depth = window_depth(builder);
    const keel_gindex count = keel_find_windows(builder->source, &builder->rows[slice->first],
                                                depth, gathering / window_cost(builder), *room);
    if (count < 0)
        return false;
    slice->header.steps = (int32_t)count * depth;
    slice->header.kind = depth == 2 ? KEEL_WINDOWS_OF_2 : KEEL_WINDOWS_OF_3;
    slice->windows = room->windows;
    slice->steps = room->steps;
    room->windows += count * (1 + depth);
    for (int lane = 0; lane < KEEL_SLICE; lane++)
        room->steps += builder->rows[slice->first + lane].length + 1;
    cut->cost += count * window_cost(builder) - gathering;
    return true;
}

/* Keeps the rows in order, where neighbours' columns may fit into windows. Gives up, with a cost
 * above `to_beat`, as soon as that seems out of reach. */
static void lay_out_in_order(const keel_builder *builder, layout *cut, keel_gindex to_beat,
                             bool with_windows)
{
    keel_window_room room = builder->window_room;
    cut->rows = builder->rows;
    int patience = with_windows ? 2 : 0;
    cut->slice_count = 0;
    cut->cost = 0;
    for (int row = 0; row < KEEL_TILE; row++)
        cut->order[row] = (uint8_t)row;
    for (int first = 0; first < KEEL_TILE && cut->cost <= to_beat; first += KEEL_SLICE) {
        const keel_gindex longest = longest_of(&builder->rows[first]);
        add_draft(cut, first, longest, false);
        cut->cost += SLICE_COST + longest * GATHER_COST;
        if (patience > 0)
            patience += try_windows(builder, cut, &room) ? 1 : -1;
    }
}

static int lanes_of(const draft *slice)
{
    return slice->header.is_long ? 1 : (int)keel_min(KEEL_SLICE, KEEL_TILE - slice->first);
}

/* Finds the columns that a slice spans, and with them the width of its indices. */
static void measure(keel_builder *builder, const layout *cut, draft *slice)
{
    const keel_index shift = builder->source->first_column;
    keel_gindex least = builder->source->columns, most = 0, entries = 0;
    for (int lane = 0; lane < lanes_of(slice); lane++) {
        const keel_sparse_row row = cut->rows[cut->order[slice->first + lane]];
        if (row.length == 0)
            continue;
        least = keel_min(least, row.indices[0] - shift);
        most = keel_max(most, row.indices[row.length - 1] - shift);
        entries += row.length;
    }
    keel_storage_counts *counts = &builder->tiled->counts;
    const int depth = keel_window_depth(&slice->header);
    if (slice->windows && depth > 0) {
        counts->windows += entries;
        if (entries > 0)
            keel_reach(builder, (keel_index)slice->windows[0],
                       (keel_index)slice->windows[(slice->header.steps / depth - 1) * (1 + depth)] +
                           KEEL_WINDOW);
        return;
    }
    *(slice->header.is_long ? &counts->long_rows : &counts->slices) += entries;
    slice->header.base = (int32_t)least;
    slice->header.kind = most - least <= UINT16_MAX ? KEEL_NEAR : KEEL_FAR;
    if (entries > 0)
        keel_reach(builder, (keel_index)least, (keel_index)most + 1);
}

static keel_index column_at(const keel_slice *slice, keel_gindex at)
{
    const int depth = keel_window_depth(slice);
    const keel_gindex step = at / KEEL_SLICE;
    if (depth > 0)
        return keel_window_column((const uint32_t *)(slice + 1) + step / depth * (1 + depth),
                                  (int)(step % depth), (int)(at % KEEL_SLICE));
    return slice->base + (slice->kind == KEEL_NEAR
                              ? ((const uint16_t *)(slice + 1))[at]
                              : (keel_index)((const uint32_t *)(slice + 1))[at]);
}

/* From one entry of a row to its next. */
static int stride_of(const keel_slice *slice)
{
    return slice->is_long ? 1 : KEEL_SLICE;
}

/* Padding keeps the index 0, which is a column of the slice. */
static void write_columns(keel_slice *slice, int lane, keel_sparse_row row, int32_t shift)
{
    const int32_t base = shift + slice->base;
    const keel_gindex stride = stride_of(slice);
    if (slice->kind == KEEL_NEAR)
        for (keel_index k = 0; k < row.length; k++)
            ((uint16_t *)(slice + 1))[lane + k * stride] = (uint16_t)(row.indices[k] - base);
    else
        for (keel_index k = 0; k < row.length; k++)
            ((uint32_t *)(slice + 1))[lane + k * stride] = (uint32_t)(row.indices[k] - base);
}

static bool has_columns(const keel_slice *slice, int lane, keel_sparse_row row, int32_t shift)
{
    const keel_gindex stride = stride_of(slice);
    if (row.length * stride > (keel_gindex)slice->steps * KEEL_SLICE)
        return false;
    int32_t differs = 0;
    for (keel_index k = 0; k < row.length; k++)
        differs |= column_at(slice, lane + k * stride) ^ (row.indices[k] - shift);
    return !differs;
}

/* Pads a slice and puts in the values of its rows: in the given steps, or else one in each. */
static void write_values(keel_scalar scalar, const keel_slice *slice, const keel_sparse_row *rows,
                         const int32_t *steps, void *values)
{
    const keel_gindex stride = stride_of(slice);
    keel_pad(scalar, values, (keel_gindex)slice->steps * KEEL_SLICE);
    for (int lane = 0; lane < KEEL_SLICE; lane++) {
        const keel_sparse_row row = rows[lane];
        for (keel_index k = 0; k < row.length; k++)
            keel_put_entry(scalar, values, lane + (steps ? steps[k] : k) * stride, row.values[k]);
        if (steps)
            steps += row.length + 1;
    }
}

static void write_slice(keel_builder *builder, const layout *cut, const draft *from,
                        keel_slice *slice, void *values)
{
    keel_sparse_row rows[KEEL_SLICE] = {{0}};
    *slice = from->header;
    if (from->windows)
        memcpy(slice + 1, from->windows, index_bytes(slice) - sizeof *slice);
    for (int lane = 0; lane < lanes_of(from); lane++) {
        rows[lane] = cut->rows[cut->order[from->first + lane]];
        if (!from->windows)
            write_columns(slice, lane, rows[lane], builder->source->first_column);
    }
    write_values(builder->tiled->scalar, slice, rows, from->steps, values);
}

/* False if the rows no longer have the slice's columns. */
static bool refresh_slice(const keel_builder *builder, const keel_slice *slice,
                          const keel_sparse_row *rows, void *values)
{
    const keel_window_room room = builder->window_room;
    const int depth = keel_window_depth(slice);
    bool fits = true;
    if (depth > 0)
        fits =
            keel_find_windows(builder->source, rows, depth, slice->steps / depth, room) * depth ==
                slice->steps &&
            !memcmp(room.windows, slice + 1, index_bytes(slice) - sizeof *slice);
    for (int lane = 0; depth == 0 && lane < KEEL_SLICE; lane++)
        fits &= has_columns(slice, lane, rows[lane], builder->source->first_column);
    if (fits)
        write_values(builder->tiled->scalar, slice, rows, depth > 0 ? room.steps : NULL, values);
    return fits;
}

static int slots_of(const keel_slice *slice)
{
    return slice->is_long ? 1 : KEEL_SLICE;
}

static void write_slots(const layout *cut, uint8_t *slots)
{
    int slot = KEEL_SLICE;
    for (const draft *slice = cut->slices; slice < cut->slices + cut->slice_count; slice++) {
        /* An empty row keeps slot 0, so that new values cannot take a lane that is not used. */
        for (int lane = 0; lane < lanes_of(slice) && length_at(cut, slice->first + lane) > 0;
             lane++)
            slots[cut->order[slice->first + lane]] = (uint8_t)(slot + lane);
        slot += slots_of(&slice->header);
    }
}

/* The slots take `slot_bytes`: none if the rows are in order. */
static void store(keel_builder *builder, layout *cut, size_t slot_bytes, keel_slices *slices)
{
    const keel_scalar scalar = builder->tiled->scalar;
    keel_gindex steps = 0;
    size_t bytes = 0;
    for (draft *slice = cut->slices; slice < cut->slices + cut->slice_count; slice++) {
        measure(builder, cut, slice);
        steps += slice->header.steps;
        bytes += index_bytes(&slice->header);
    }
    slices->slots = slot_bytes ? keel_take_indices(builder, slot_bytes) : NULL;
    keel_slice *slice = slices->first = keel_take_indices(builder, bytes);
    void *values = slices->values = keel_take_values(builder, steps * KEEL_SLICE);
    if (builder->out_of_memory)
        return;
    slices->count = cut->slice_count;
    if (slices->slots)
        write_slots(cut, slices->slots);
    for (int k = 0; k < cut->slice_count; k++, slice = next_slice(slice)) {
        write_slice(builder, cut, &cut->slices[k], slice, values);
        values = keel_advance(scalar, values, (keel_gindex)slice->steps * KEEL_SLICE);
    }
}

void keel_take_slices(keel_builder *builder)
{
    layout by_length, in_order;
    lay_out_by_length(builder->rows, &by_length, builder->forms.long_rows);
    const bool with_windows = builder->forms.windows && builder->source->columns >= KEEL_WINDOW &&
                              builder->entries >= FEWEST_FOR_WINDOWS &&
                              keel_trial_is_due(&builder->window_trial);
    lay_out_in_order(builder, &in_order, by_length.cost, with_windows);
    const bool keep_order = in_order.cost <= by_length.cost;
    store(builder, keep_order ? &in_order : &by_length, keep_order ? 0 : KEEL_TILE,
          &builder->tile->slices);
    if (with_windows)
        keel_trial_record(&builder->window_trial, 20 * in_order.cost < 19 * by_length.cost);
}

void keel_take_shared_slices(keel_builder *builder, const keel_sparse_row *rows)
{
    keel_tiled *tiled = builder->tiled;
    keel_tile *tile = builder->tile;
    const keel_gindex before = tiled->counts.slices;
    layout cut;
    lay_out_by_length(rows, &cut, false);
    tile->shared = keel_take_indices(builder, sizeof *tile->shared);
    if (tile->shared)
        store(builder, &cut, 2 * (size_t)KEEL_TILE, tile->shared);
    if (!tile->shared || builder->out_of_memory)
        return;
    for (int position = 0; length_at(&cut, position) > 0; position++)
        tile->shared->slots[KEEL_TILE + position] = cut.order[position];
    const keel_gindex entries = tiled->counts.slices - before;
    tiled->counts.slices += entries;
    tiled->counts.mirrored += entries;
    keel_reach(builder, builder->first_row, builder->first_row + 1);
    tiled->pending_tiles = (keel_index)keel_max(
        tiled->pending_tiles, keel_divide_up(tile->reach_end - builder->first_row, KEEL_TILE));
}

/* The tile's row in each slot, or -1. */
static void invert_slots(const keel_slices *slices, int *rows)
{
    memset(rows, -1, KEEL_SLOTS * sizeof *rows);
    for (int row = 0; row < KEEL_TILE; row++)
        rows[slices->slots ? slices->slots[row] : KEEL_SLICE + row] = row;
}

bool keel_refresh_slices(const keel_builder *builder, const keel_slices *slices,
                         const keel_sparse_row *rows)
{
    const keel_scalar scalar = builder->tiled->scalar;
    const keel_slice *slice = slices->first;
    void *values = slices->values;
    keel_gindex unplaced = 0;
    int row_in[KEEL_SLOTS];
    invert_slots(slices, row_in);
    for (int row = 0; row < KEEL_TILE; row++)
        unplaced += rows[row].length;
    for (int k = 0, slot = KEEL_SLICE; k < slices->count; k++) {
        keel_sparse_row lanes[KEEL_SLICE] = {{0}};
        for (int lane = 0; lane < slots_of(slice); lane++, slot++) {
            if (row_in[slot] >= 0)
                lanes[lane] = rows[row_in[slot]];
            unplaced -= lanes[lane].length;
        }
        if (!refresh_slice(builder, slice, lanes, values))
            return false;
        values = keel_advance(scalar, values, (keel_gindex)slice->steps * KEEL_SLICE);
        slice = next_slice(slice);
    }
    return unplaced == 0;
}

void keel_visit_slices(const keel_visit *visit, keel_index tile, const keel_slices *slices,
                       bool shared)
{
    const keel_slice *slice = slices->first;
    keel_gindex value = 0;
    int row_in[KEEL_SLOTS];
    invert_slots(slices, row_in);
    for (int k = 0, slot = KEEL_SLICE; k < slices->count; k++) {
        for (keel_gindex at = 0; at < (keel_gindex)slice->steps * KEEL_SLICE; at++, value++) {
            const keel_index row =
                tile * KEEL_TILE + row_in[slot + (slice->is_long ? 0 : at % KEEL_SLICE)];
            keel_visit_value(visit, row, column_at(slice, at), slices->values, value);
            if (shared)
                keel_visit_value(visit, column_at(slice, at), row, slices->values, value);
        }
        slot += slots_of(slice);
        slice = next_slice(slice);
    }
}
