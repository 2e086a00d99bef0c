/* Turns the terms of one pass into steps on the accumulator, and gives vectors their storage.
 * A value that dies within its stage stays in the accumulator or goes to a temporary. Any other
 * takes over the vector that it updates, or else the one freed last, which is still in cache. */
#include "language/planner.h"

#include "base/numbers.h"

#include <string.h>

static keel_fate *fate_of(const keel_lowering *self, int term)
{
    return &self->schedule.fates[term];
}

static const keel_term *term_at(const keel_lowering *self, int term)
{
    return &self->schedule.graph->at[term];
}

int keel_lower_claim(keel_lowering *lowering, int term)
{
    keel_fate *fate = fate_of(lowering, term);
    int best = fate->home;
    if (best < 0 || lowering->freed_at[best] == KEEL_IN_USE) {
        best = (int)keel_min(lowering->plan->vector_count, KEEL_PLAN_VECTORS - 1);
        for (int vector = best - 1; vector >= KEEL_SOLUTION; vector--)
            best = lowering->freed_at[vector] >= lowering->freed_at[best] ? vector : best;
    }
    if (lowering->freed_at[best] == KEEL_IN_USE)
        keel_lower_refuse(lowering, KEEL_PLAN_VECTORS - KEEL_RESIDUAL, "work vectors");
    lowering->freed_at[best] = KEEL_IN_USE;
    lowering->plan->vector_count = (int)keel_max(lowering->plan->vector_count, best + 1);
    return fate->home = fate->place = best;
}

void keel_lower_release(keel_lowering *lowering, int term)
{
    keel_fate *fate = fate_of(lowering, term);
    if (--fate->uses > 0 || fate->place == KEEL_NOWHERE)
        return;
    if (fate->place < 0)
        lowering->busy_temporaries &= ~(1U << KEEL_TEMPORARY(fate->place));
    else if (fate->place >= KEEL_SOLUTION)
        lowering->freed_at[fate->place] = ++lowering->clock;
}

static void add_step(keel_lowering *self, keel_operation operation, int vector, int slot)
{
    const keel_step step = {(int16_t)operation, (int16_t)vector, (int16_t)slot};
    keel_lower_check_memory(self, KEEL_APPEND(self->plan->steps, step));
}

/* Saves the accumulator, which is about to change, if its value is still needed. */
static void spill(keel_lowering *self)
{
    if (self->accumulator == KEEL_NO_TERM)
        return;
    keel_fate *fate = fate_of(self, self->accumulator);
    if (fate->uses == 0 || fate->place != KEEL_NOWHERE)
        return;
    const int temporary = __builtin_ctz(~self->busy_temporaries);
    if (temporary < KEEL_PASS_TEMPORARIES) {
        self->busy_temporaries |= 1U << temporary;
        fate->place = KEEL_TEMPORARY(temporary);
    } else {
        keel_lower_claim(self, self->accumulator);
    }
    add_step(self, KEEL_STORE, fate->place, 0);
}

static void hold(keel_lowering *self, int term)
{
    if (self->accumulator == term)
        return;
    spill(self);
    add_step(self, KEEL_LOAD, fate_of(self, term)->place, 0);
    self->accumulator = term;
}

/* Puts a term in the accumulator for a step that overwrites it. */
static void consume(keel_lowering *self, int term)
{
    hold(self, term);
    keel_lower_release(self, term);
    spill(self);
}

static void add_step_on(keel_lowering *self, keel_operation operation, int term, int slot)
{
    add_step(self, operation, fate_of(self, term)->place, slot);
    keel_lower_release(self, term);
}

/* The slot of a scalar that multiplies a vector. */
static int factor_slot(keel_lowering *self, const keel_planned_pass *pass, int term)
{
    const int slot = keel_lower_scalar(self, term);
    bool is_listed = term_at(self, term)->op == KEEL_OP_CONSTANT;
    for (int i = pass->first_factor; i < self->plan->factors.count; i++)
        is_listed = is_listed || self->plan->factors.at[i] == slot;
    if (!is_listed)
        keel_lower_check_memory(self, KEEL_APPEND(self->plan->factors, slot));
    return slot;
}

static void add_scale(keel_lowering *self, const keel_planned_pass *pass, const keel_term *term)
{
    const int slot = factor_slot(self, pass, term->in[2]);
    if (self->accumulator == term->in[0]) {
        consume(self, term->in[0]);
        add_step(self, KEEL_SCALE, 0, slot);
    } else {
        spill(self);
        add_step_on(self, KEEL_LOAD_SCALED, term->in[0], slot);
    }
}

static void add_combination(keel_lowering *self, const keel_planned_pass *pass,
                            const keel_term *term)
{
    const keel_term *factor = term_at(self, term->in[2]);
    const double sign = factor->op == KEEL_OP_CONSTANT ? factor->number : 0;
    const bool holds_scaled = self->accumulator == term->in[1];
    const int other = term->in[!holds_scaled];
    consume(self, term->in[holds_scaled]);
    if (sign == 1)
        add_step_on(self, KEEL_ADD, other, 0);
    else if (sign == -1 && !holds_scaled)
        add_step_on(self, KEEL_SUBTRACT, other, 0);
    else
        add_step_on(self, holds_scaled ? KEEL_SCALE_ADD : KEEL_ADD_SCALED, other,
                    factor_slot(self, pass, term->in[2]));
}

static void add_multiplication(keel_lowering *self, const keel_term *term)
{
    const keel_term *held =
        self->accumulator == KEEL_NO_TERM ? NULL : term_at(self, self->accumulator);
    if (held && held->op == term->op && memcmp(held->in, term->in, sizeof term->in) == 0) {
        spill(self); /* another copy of a recomputed term has just been worked out */
        keel_lower_release(self, term->in[0]);
        return;
    }
    consume(self, term->in[0]);
    add_step_on(self, KEEL_MULTIPLY, term->in[1], 0);
}

static void add_sum(keel_lowering *self, keel_planned_pass *pass, int index)
{
    const keel_term *term = term_at(self, index);
    const int held = self->accumulator == term->in[1];
    hold(self, term->in[held]);
    if (term->in[0] == term->in[1])
        add_step(self, KEEL_DOT_SELF, 0, pass->pass.sum_count);
    else
        add_step(self, KEEL_DOT, fate_of(self, term->in[!held])->place, pass->pass.sum_count);
    keel_lower_release(self, term->in[0]);
    keel_lower_release(self, term->in[1]);
    fate_of(self, index)->place = self->next_sum++;
    if (++pass->pass.sum_count > KEEL_PASS_SUMS)
        keel_lower_refuse(self, KEEL_PASS_SUMS, "sums in one pass");
}

/* The accumulator has just become this term. */
static void define(keel_lowering *self, int index)
{
    self->accumulator = index;
    if (fate_of(self, index)->stored)
        add_step(self, KEEL_STORE, keel_lower_claim(self, index), 0);
}

static void add_pointwise(keel_lowering *self, const keel_planned_pass *pass, int index)
{
    const keel_term *term = term_at(self, index);
    if (term->op == KEEL_OP_ZERO) {
        spill(self);
        add_step(self, KEEL_ZERO, 0, 0);
    } else if (term->op == KEEL_OP_COPY) {
        consume(self, term->in[0]);
    } else if (term->op == KEEL_OP_SCALE) {
        add_scale(self, pass, term);
    } else if (term->op == KEEL_OP_COMBINE) {
        add_combination(self, pass, term);
    } else {
        add_multiplication(self, term);
    }
    if (term->op != KEEL_OP_ZERO)
        fate_of(self, index)->home = fate_of(self, term->in[0])->home;
    define(self, index);
}

/* Returns the number of its steps. */
static int add_stage(keel_lowering *self, keel_planned_pass *pass, int stage, int product)
{
    const int first = self->plan->steps.count;
    self->accumulator = KEEL_NO_TERM;
    if (product != KEEL_NO_TERM)
        define(self, product);
    for (int i = 0; i < self->schedule.graph->count; i++) {
        if (!fate_of(self, i)->in_main || fate_of(self, i)->stage != stage)
            continue;
        if (term_at(self, i)->op == KEEL_OP_DOT)
            add_sum(self, pass, i);
        else if (keel_is_pointwise(term_at(self, i)))
            add_pointwise(self, pass, i);
    }
    return self->plan->steps.count - first;
}

void keel_lower_pass(keel_lowering *lowering, int pass)
{
    keel_plan *plan = lowering->plan;
    const int product = lowering->schedule.sweeps[pass].product;
    keel_planned_pass planned = {
        .pass.has_product = product != KEEL_NO_TERM,
        .first_step = plan->steps.count,
        .first_sum = lowering->next_sum,
        .first_factor = plan->factors.count,
    };
    planned.pass.before.count = add_stage(lowering, &planned, 2 * pass, KEEL_NO_TERM);
    if (planned.pass.has_product) {
        const int operand = term_at(lowering, product)->in[0];
        planned.pass.operand = fate_of(lowering, operand)->place;
        planned.transposed = term_at(lowering, product)->transposed;
        planned.pass.after.count = add_stage(lowering, &planned, 2 * pass + 1, product);
        keel_lower_release(lowering, operand); /* only now: other rows read it all the while */
    } else if (planned.pass.before.count == 0) {
        return;
    }
    planned.factor_count = plan->factors.count - planned.first_factor;
    plan->transposes_matrix = plan->transposes_matrix || planned.transposed;
    keel_lower_instruction(lowering,
                           (keel_instruction){KEEL_DO_PASS, .a = plan->passes.count, .b = pass});
    keel_lower_check_memory(lowering, KEEL_APPEND(plan->passes, planned));
}
