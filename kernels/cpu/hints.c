/* Adds prefetches and streaming stores to a pass. */
#include "base/memory.h"
#include "cpu/cpu.h"

/* Vectors in one pass, from which on they are better taken a few at a time. */
enum { MANY_VECTORS = 12 };

static bool has_vector(keel_step step)
{
    return step.vector >= 0 && step.operation != KEEL_ZERO && step.operation != KEEL_SCALE &&
           step.operation != KEEL_DOT_SELF;
}

/* Among the first `count` steps. */
static int count_uses(keel_stage stage, int count, int vector)
{
    int uses = 0;
    for (int k = 0; k < count; k++)
        uses += has_vector(stage.steps[k]) && stage.steps[k].vector == vector;
    return uses;
}

/* Whether a step of `after` stores a vector that the pass does nothing else with. */
static bool can_stream(const keel_sweep *sweep, keel_step step)
{
    return step.operation == KEEL_STORE && sweep->product->streams_vectors &&
           (uintptr_t)sweep->operands->vectors[step.vector] % KEEL_CACHE_LINE == 0 &&
           count_uses(sweep->before, sweep->before.count, step.vector) == 0 &&
           count_uses(sweep->after, sweep->after.count, step.vector) == 1;
}

/* Copies a stage, with a hint where it first touches each vector that the `cached` steps do not. */
static keel_stage hint_stage(const keel_sweep *sweep, keel_stage stage, keel_stage cached,
                             bool may_stream, keel_step *hinted)
{
    int count = 0;
    for (int k = 0; k < stage.count; k++) {
        keel_step step = stage.steps[k];
        if (has_vector(step) && count_uses(stage, k, step.vector) == 0 &&
            count_uses(cached, cached.count, step.vector) == 0) {
            if (may_stream && can_stream(sweep, step))
                step.operation = KEEL_STREAM;
            else
                hinted[count++] = (keel_step){.operation = KEEL_PREFETCH, .vector = step.vector};
        }
        hinted[count++] = step;
    }
    return (keel_stage){hinted, count};
}

/* Temporaries last for one tile only, and a given start is not a stretch's to keep. */
static bool suits_stretches(const keel_sweep *sweep, bool has_start)
{
    int vectors = 0;
    for (int k = 0; k < sweep->before.count + sweep->after.count; k++) {
        const bool early = k < sweep->before.count;
        const int at = early ? k : k - sweep->before.count;
        const keel_stage stage = early ? sweep->before : sweep->after;
        const keel_step step = stage.steps[at];
        if (step.operation == KEEL_STORE && step.vector < 0)
            return false;
        vectors += has_vector(step) && count_uses(stage, at, step.vector) == 0 &&
                   (early || count_uses(sweep->before, sweep->before.count, step.vector) == 0);
    }
    return vectors >= MANY_VECTORS && !has_start;
}

void keel_add_hints(keel_sweep *sweep, bool has_start)
{
    keel_step *room = sweep->product->hinted_steps;
    if (!room || 2 * (sweep->before.count + sweep->after.count) > KEEL_HINTED_STEPS)
        return;
    sweep->by_stretches = suits_stretches(sweep, has_start);
    const keel_stage none = {NULL, 0};
    const keel_stage before = hint_stage(sweep, sweep->before, none, false, room);
    sweep->after = hint_stage(sweep, sweep->after, sweep->by_stretches ? none : sweep->before, true,
                              room + before.count);
    sweep->before = before;
}
