/* Runs the steps of a stage on a tile, with the accumulator in registers. Written over `lane`. */
#ifndef KEEL_VECTOR_STAGE_H
#define KEEL_VECTOR_STAGE_H

#include "cpu/cpu.h"
#include "cpu/lanes.h"

/* A strip is the rows of eight registers: enough to hide the cost of choosing each step. */
enum { REGISTERS = 8, STRIP = REGISTERS * LANES, VECTORS_AHEAD = 1024 };

typedef struct {
    void *const *vectors;
    const double *scalars;
    keel_index rows;
    _Alignas(64) scalar temporaries[KEEL_PASS_TEMPORARIES][STRIP];
    wide_lane sums[KEEL_PASS_SUMS];
} machine;

/* The rows at hand. Unless they are a whole strip, only `count` exist and the others stay zero. */
typedef struct {
    bool whole;
    int registers, count;
} extent;

KERNEL lane fetch(const scalar *strip, int k, const extent rows)
{
    return rows.whole ? load(strip + k * LANES)
                      : load_some(strip + k * LANES, rows.count - k * LANES);
}

KERNEL void deposit(scalar *strip, int k, lane value, const extent rows)
{
    if (rows.whole)
        store(strip + k * LANES, value);
    else
        store_some(strip + k * LANES, value, rows.count - k * LANES);
}

KERNEL void stream_out(scalar *strip, int k, lane value, const extent rows)
{
    if (rows.whole)
        stream(strip + k * LANES, value);
    else
        deposit(strip, k, value, rows);
}

KERNEL void add_products(wide_lane *sum, const lane *a, const lane *b, const int registers)
{
    lane even = a[0] * b[0], odd = a[1] * b[1];
    EACH_LANE (k, registers / 2 - 1) {
        even = multiply_add(a[2 * k + 2], b[2 * k + 2], even);
        odd = multiply_add(a[2 * k + 3], b[2 * k + 3], odd);
    }
    *sum += __builtin_convertvector(even + odd, wide_lane);
}

KERNEL void run_step(machine *state, keel_step step, keel_index row, lane *a, const extent rows)
{
    /* Each case reads only the fields that its step defines. */
#define VECTOR                                                                                     \
    (step.vector >= 0 ? (scalar *)state->vectors[step.vector] + row                                \
                      : state->temporaries[KEEL_TEMPORARY(step.vector)])
#define SCALAR splat((scalar)state->scalars[step.slot])
#define V fetch(v, k, rows)
#define EACH EACH_LANE (k, rows.registers)
    scalar *v;
    lane s, b[REGISTERS];
    /* clang-format off */
    switch (step.operation) {
    case KEEL_ZERO:                                EACH a[k] = (lane){0}; break;
    case KEEL_LOAD:        v = VECTOR;             EACH a[k] = V; break;
    case KEEL_LOAD_SCALED: v = VECTOR; s = SCALAR; EACH a[k] = s * V; break;
    case KEEL_ADD:         v = VECTOR;             EACH a[k] += V; break;
    case KEEL_SUBTRACT:    v = VECTOR;             EACH a[k] -= V; break;
    case KEEL_ADD_SCALED:  v = VECTOR; s = SCALAR; EACH a[k] = multiply_add(s, V, a[k]); break;
    case KEEL_SCALE_ADD:   v = VECTOR; s = SCALAR; EACH a[k] = multiply_add(s, a[k], V); break;
    case KEEL_SCALE:                   s = SCALAR; EACH a[k] *= s; break;
    case KEEL_MULTIPLY:    v = VECTOR;             EACH a[k] *= V; break;
    case KEEL_RECIPROCAL:  v = VECTOR; s = SCALAR; EACH b[k] = s / V;
                           v = (scalar *)b;        EACH a[k] = V; break;
    case KEEL_STORE:       v = VECTOR;             EACH deposit(v, k, a[k], rows); break;
    case KEEL_DOT:         v = VECTOR;             EACH b[k] = V;
                           add_products(&state->sums[step.slot], b, a, rows.registers); break;
    case KEEL_DOT_SELF:    add_products(&state->sums[step.slot], a, a, rows.registers); break;
    case KEEL_PREFETCH:    prefetch(VECTOR, STRIP, VECTORS_AHEAD); break;
    case KEEL_STREAM:      v = VECTOR;             EACH stream_out(v, k, a[k], rows); break;
    default:               __builtin_unreachable();
    }
    /* clang-format on */
#undef VECTOR
#undef SCALAR
#undef V
#undef EACH
}

/* The accumulator begins at `start` or as zero, and ends at `keep` if that is given. */
KERNEL void run_strip(machine *state, keel_stage stage, keel_index row, const scalar *start,
                      scalar *keep, const extent rows)
{
    lane a[REGISTERS];
    EACH_LANE (k, rows.registers)
        a[k] = start ? fetch(start, k, rows) : (lane){0};
    for (int k = 0; k < stage.count; k++)
        run_step(state, stage.steps[k], row, a, rows);
    if (keep)
        EACH_LANE (k, rows.registers)
            store(keep + k * LANES, a[k]);
}

static __attribute__((noinline)) void
run_last_tile(machine *state, keel_stage stage, keel_index first, const scalar *start, scalar *keep)
{
    for (int done = 0; first + done < state->rows; done += STRIP) {
        const int count = state->rows - first - done;
        const scalar *from = start ? start + done : NULL;
        scalar *to = keep ? keep + done : NULL;
        if (count <= 2 * LANES)
            run_strip(state, stage, first + done, from, to, (extent){false, 2, count});
        else
            run_strip(state, stage, first + done, from, to, (extent){false, REGISTERS, count});
    }
}

KERNEL void run_tile(machine *state, keel_stage stage, keel_index tile, const scalar *start,
                     scalar *keep)
{
    const keel_index first = tile * KEEL_TILE;
    if (first + KEEL_TILE > state->rows) {
        run_last_tile(state, stage, first, start, keep);
        return;
    }
    for (int done = 0; done < KEEL_TILE; done += STRIP)
        run_strip(state, stage, first + done, start ? start + done : NULL,
                  keep ? keep + done : NULL, (extent){true, REGISTERS, STRIP});
}

#endif
