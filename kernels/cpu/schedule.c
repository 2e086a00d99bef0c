/* Orders a pass's work so that the operand is made just ahead of the product that reads it. */
#include "base/memory.h"
#include "base/numbers.h"
#include "cpu/cpu.h"

/* In entries: a row's vector work, and the least work that repays starting a thread. */
enum { ROW_WORK = 8, THREAD_WORK = 40000 };

static keel_gindex work_before(const keel_product_recipe *recipe, keel_index tile)
{
    const keel_gindex row = keel_min((keel_gindex)tile * KEEL_TILE, recipe->rows);
    const keel_sparse_source *source = recipe->own ? recipe->own : recipe->ghost;
    return ROW_WORK * row + (source ? source->starts[row] : 0);
}

static void divide(keel_product *product, const keel_product_recipe *recipe, keel_index tiles)
{
    const keel_gindex work = work_before(recipe, tiles);
    keel_index tile = 0;
    for (int number = 0; number < product->part_count; number++) {
        keel_part *part = &product->parts[number];
        const keel_gindex until = keel_share_begin(work, product->part_count, number + 1);
        part->begin = tile;
        while (tile < tiles && work_before(recipe, tile) < until)
            tile++;
        part->end = tile;
    }
}

static void share(keel_tile_order *order, keel_gindex begin, keel_gindex end)
{
    for (keel_gindex tile = begin; tile < end; tile++)
        order[tile].shared = true;
}

static void order_part(keel_product *product, const keel_part *part)
{
    keel_gindex lowest = part->begin, highest = part->end;
    for (keel_index tile = part->begin; tile < part->end; tile++) {
        keel_gindex needs = tile + 1;
        if (product->own.tiles && product->own.tiles[tile].reach_end > 0) {
            const keel_tile *own = &product->own.tiles[tile];
            needs = keel_max(needs, keel_divide_up(own->reach_end, KEEL_TILE));
            lowest = keel_min(lowest, own->reach_begin / KEEL_TILE);
            highest = keel_max(highest, needs);
        }
        product->order[tile].needs = (keel_index)keel_min(needs, part->end);
        product->order[tile].has_ghosts =
            product->ghost.tiles && product->ghost.tiles[tile].reach_end > 0;
    }
    share(product->order, lowest, part->begin);
    share(product->order, part->end, highest);
}

static bool equip_part(const keel_product *product, keel_part *part)
{
    for (keel_index tile = part->begin; tile < part->end; tile++) {
        part->shared_count += product->order[tile].shared;
        part->waiting_count += product->order[tile].has_ghosts;
    }
    part->waiting =
        keel_allocate(part->waiting_count, KEEL_TILE * keel_scalar_bytes(product->scalar));
    part->sums = KEEL_NEW(double, product->part_count > 1 ? KEEL_PASS_SUMS : 0);
    return part->waiting && part->sums;
}

keel_status keel_schedule(keel_product *product, const keel_product_recipe *recipe)
{
    const keel_index tiles = (keel_index)keel_divide_up(recipe->rows, KEEL_TILE);
    const int parts =
        (int)keel_max(1, keel_min(recipe->threads, work_before(recipe, tiles) / THREAD_WORK));
    product->order = KEEL_NEW(keel_tile_order, tiles);
    product->parts = KEEL_NEW(keel_part, parts);
    if (!product->order || !product->parts)
        return KEEL_NO_MEMORY;
    product->part_count = parts;
    divide(product, recipe, tiles);
    for (keel_gindex k = 0; k < recipe->sent_count; k++)
        product->order[recipe->sent[k] / KEEL_TILE].shared = true;
    for (int part = 0; part < parts; part++)
        order_part(product, &product->parts[part]);
    for (int part = 0; part < parts; part++)
        if (!equip_part(product, &product->parts[part]))
            return KEEL_NO_MEMORY;
    return KEEL_OK;
}
