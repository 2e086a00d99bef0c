/* Orders a pass's work so that the operand is made just ahead of the product that reads it. */
#include "base/memory.h"
#include "base/numbers.h"
#include "cpu/cpu.h"

/* In entries: a row's vector work, and the least work that repays starting a thread. */
enum { ROW_WORK = 8, THREAD_WORK = 40000 };

static keel_gindex work_before(const keel_product_recipe *recipe, keel_index tile)
{
    const keel_gindex row = keel_min((keel_gindex)tile * KEEL_TILE, recipe->rows);
    return ROW_WORK * row + (recipe->own ? recipe->own->starts[row] : 0);
}

keel_status keel_divide_tiles(keel_product *product, const keel_product_recipe *recipe)
{
    const keel_index tiles = (keel_index)keel_divide_up(recipe->rows, KEEL_TILE);
    const keel_gindex work = work_before(recipe, tiles);
    const int parts = (int)keel_max(1, keel_min(recipe->threads, work / THREAD_WORK));
    product->order = KEEL_NEW(keel_tile_order, tiles);
    product->parts = KEEL_NEW(keel_part, parts);
    product->part_begins = KEEL_NEW(keel_index, parts + 1);
    if (!product->order || !product->parts || !product->part_begins)
        return KEEL_NO_MEMORY;
    product->part_count = parts;
    keel_index tile = 0;
    for (int part = 0; part < parts; part++) {
        while (tile < tiles && work_before(recipe, tile) < keel_share_begin(work, parts, part + 1))
            tile++;
        product->parts[part] = (keel_part){.begin = product->part_begins[part], .end = tile};
        product->part_begins[part + 1] = tile;
    }
    return KEEL_OK;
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
    part->scratch =
        keel_allocate(keel_tiled_scratch(&product->own), keel_scalar_bytes(product->scalar));
    return part->waiting && part->sums && part->scratch;
}

keel_status keel_schedule(keel_product *product, const keel_product_recipe *recipe)
{
    const int parts = product->part_count;
    for (keel_gindex k = 0; k < recipe->sent_count; k++)
        product->order[recipe->sent[k] / KEEL_TILE].shared = true;
    for (int part = 0; part < parts; part++)
        order_part(product, &product->parts[part]);
    for (int part = 0; part < parts; part++)
        if (!equip_part(product, &product->parts[part]))
            return KEEL_NO_MEMORY;
    return KEEL_OK;
}
