/* The phases of a pass over one thread's tiles. Each file in instances/ includes this once, having
 * defined SCALAR_BYTES and the name of its table, KERNELS. */
#include "cpu/cpu.h"
#include "sparse/multiply.h"
#include "vector/stage.h"

KERNEL void start_machine(machine *state, const keel_sweep *sweep)
{
    state->vectors = sweep->operands->vectors;
    state->scalars = sweep->operands->scalars;
    state->rows = sweep->product->rows;
    for (int k = 0; k < sweep->sum_count; k++)
        state->sums[k] = (wide_lane){0};
}

KERNEL void stop_machine(const machine *state, const keel_sweep *sweep, double *sums)
{
    if (sweep->product->hinted_steps)
        end_streams();
    for (int k = 0; k < sweep->sum_count; k++)
        sums[k] += sum_lanes(&state->sums[k]);
}

static void alone(const keel_sweep *sweep, const keel_part *part, double *sums)
{
    const scalar *start = sweep->operand;
    machine state;
    start_machine(&state, sweep);
    /* From the end backwards, by stretches: a product's pass leaves the last rows in cache, and the
     * next one wants the first. */
    const keel_index stretch = 16 + (part->end - part->begin) / 32;
    for (keel_index end = part->end; end > part->begin; end -= stretch)
        for (keel_index tile = (keel_index)keel_max(part->begin, end - stretch); tile < end; tile++)
            run_tile(&state, sweep->after, tile, start ? start + tile * KEEL_TILE : NULL);
    stop_machine(&state, sweep, sums);
}

static void shared(const keel_sweep *sweep, const keel_part *part, double *sums)
{
    if (sweep->before.count == 0)
        return;
    machine state;
    start_machine(&state, sweep);
    for (keel_index tile = part->begin, left = part->shared_count; left > 0; tile++)
        if (sweep->product->order[tile].shared) {
            run_tile(&state, sweep->before, tile, NULL);
            left--;
        }
    stop_machine(&state, sweep, sums);
}

static void interior(const keel_sweep *sweep, const keel_part *part, double *sums)
{
    const keel_tiled *own = &sweep->product->own;
    const keel_tile_order *order = sweep->product->order;
    _Alignas(64) scalar product[KEEL_TILE];
    scalar *waiting = part->waiting;
    machine state;
    start_machine(&state, sweep);
    keel_index ahead = sweep->before.count > 0 ? part->begin : part->end;
    for (keel_index tile = part->begin; tile < part->end; tile++) {
        for (; ahead < order[tile].needs; ahead++)
            if (!order[ahead].shared)
                run_tile(&state, sweep->before, ahead, NULL);
        multiply_tile(own, tile, sweep->operand, order[tile].has_ghosts ? waiting : product,
                      part->scratch);
        if (order[tile].has_ghosts)
            waiting += KEEL_TILE;
        else
            run_tile(&state, sweep->after, tile, product);
    }
    stop_machine(&state, sweep, sums);
}

static void boundary(const keel_sweep *sweep, const keel_part *part, double *sums)
{
    _Alignas(64) scalar product[KEEL_TILE];
    const scalar *waiting = part->waiting;
    machine state;
    start_machine(&state, sweep);
    for (keel_index tile = part->begin, left = part->waiting_count; left > 0; tile++) {
        if (!sweep->product->order[tile].has_ghosts)
            continue;
        multiply_tile(&sweep->product->ghost, tile, sweep->ghosts, product, NULL);
        for (int row = 0; row < KEEL_TILE; row += LANES)
            store(product + row, load(product + row) + load(waiting + row));
        run_tile(&state, sweep->after, tile, product);
        waiting += KEEL_TILE;
        left--;
    }
    stop_machine(&state, sweep, sums);
}

const keel_kernels KERNELS = {alone, shared, interior, boundary, PERMUTES};
