/* The planner's stages. */
#ifndef KEEL_LANGUAGE_PLANNER_H
#define KEEL_LANGUAGE_PLANNER_H

#include "language/plan.h"

#include <limits.h>

/* A section of a recurrence for one shape: M is dropped, inlined or kept, `either` is decided,
 * and equal terms are merged. The first b - A*x becomes KEEL_RESIDUAL, which the driver has. */
keel_status keel_specialise(keel_context *context, const keel_flow *section, keel_shape shape,
                            bool is_start, keel_flow *result);

/* The loop, cut anew. Both graphs end with the same outputs, which are the inputs of `steady`. */
typedef struct {
    keel_flow entry;  /* the start, and the first iteration without its tail */
    keel_flow steady; /* one iteration's tail, and the next without its own */
    int carried;      /* outputs */
} keel_rotation;

/* To be destroyed after a failure too. */
keel_status keel_rotate(keel_context *context, const keel_recurrence *recurrence, keel_shape shape,
                        keel_rotation *rotation);
void keel_rotation_destroy(keel_rotation *rotation);

/* Time is counted in stages: 2k is before the product of pass k, and 2k + 1 is after it. */
enum { KEEL_NEVER_RUN = INT_MAX, KEEL_NOWHERE = INT_MIN, KEEL_IN_USE = -1 };

/* What becomes of a term. */
typedef struct {
    bool in_main; /* else only an exit needs it, if anything does */
    int ready;    /* the first stage that could use it */
    int needed;   /* the first stage that does */
    int streamed; /* the last stage in which an anchor's work touches it, or -1 */
    int stage;    /* in which it runs; an event follows the pass of that stage */
    int uses;     /* that are still to come */
    bool stored;  /* it outlives its stage */
    int place;    /* its vector, temporary or scalar */
    int home;     /* the vector that it updates, if it is an update */
} keel_fate;

typedef struct {
    int product; /* a term, or KEEL_NO_TERM */
    bool has_sums;
    int sums_needed; /* by this pass */
    bool reduces;    /* all sums so far are complete before the next pass */
    bool settled;    /* and so none is outstanding: events can be tested */
} keel_sweep;

typedef struct {
    keel_flow *graph;
    keel_fate *fates;
    keel_sweep *sweeps;
    int passes;
} keel_schedule;

/* The schedule borrows the graph, and is to be destroyed after a failure too. */
keel_status keel_schedule_create(keel_context *context, keel_flow *graph, keel_schedule *schedule);
void keel_schedule_destroy(keel_schedule *schedule);

/* Marks what the solution needs if an event ends the solve. The terms that are at hand by then,
 * and in which the marks end, are their own images. */
void keel_schedule_mark_exit(const keel_schedule *schedule, int event);

/* Writes one scheduled graph into a plan. */
typedef struct {
    keel_context *context;
    keel_plan *plan;
    bool distributed;
    keel_status status; /* the first failure sticks */
    keel_schedule schedule;
    int next_sum, first_pending_sum; /* among the scalars */
    int accumulator;                 /* the term that it holds */
    unsigned busy_temporaries;
    int clock;
    int freed_at[KEEL_PLAN_VECTORS]; /* by the clock, or KEEL_IN_USE */
} keel_lowering;

/* lower.c */
void keel_lower_check_memory(keel_lowering *lowering, bool succeeded);
void keel_lower_refuse(keel_lowering *lowering, int limit, const char *what);
void keel_lower_instruction(keel_lowering *lowering, keel_instruction instruction);
int keel_lower_scalar(keel_lowering *lowering, int term);

/* steps.c */
int keel_lower_claim(keel_lowering *lowering, int term);
void keel_lower_release(keel_lowering *lowering, int term);
void keel_lower_pass(keel_lowering *lowering, int pass);

#endif
