/* All cuts are searched for at once: each round weighs the rows below some probes in the range that
 * holds each cut. No rank needs a table of rows, and an even matrix takes one round. */
#include "domain/balance.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "transport/message.h"

enum { VECTOR_WORK = 8, PROBES = 128 };

/* Both as parts of one rank's work. */
static const double FINE_ENOUGH = 1.0 / 64, TOLERATED_MISS = 1.0 / 16;

typedef struct {
    keel_gindex low, high; /* in units */
    double low_weight, high_weight;
} bracket;

typedef struct {
    keel_context *context;
    keel_entry_counter *counter;
    const void *data;
    keel_gindex rows, unit; /* cuts are multiples of the unit */
    int cuts;
    double share;
    bracket *brackets;
    keel_gindex *edges, *weights, edge_count;
} search;

/* Brackets are equal or disjoint; cuts that have one in common pool their probes. */
static void place_probes(search *self)
{
    keel_gindex *edge = self->edges + 1;
    for (int first = 0, end = 0; first < self->cuts; first = end) {
        const bracket *range = &self->brackets[first];
        while (end < self->cuts && self->brackets[end].low == range->low)
            end++;
        const int steps = (end - first) * PROBES - 1;
        for (int step = 0; step <= steps; step++)
            *edge++ =
                self->unit * (range->low + keel_share_begin(range->high - range->low, steps, step));
    }
    *edge = self->rows;
}

static void weigh_probes(search *self)
{
    self->counter(self->data, self->edges, self->edge_count, self->weights);
    keel_all_reduce(self->context, self->weights, (int)self->edge_count, MPI_INT64_T, MPI_SUM);
    for (keel_gindex at = 0; at < self->edge_count; at++)
        self->weights[at] += VECTOR_WORK * self->edges[at];
    self->share = (double)self->weights[self->edge_count - 1] / self->context->size;
}

static double target(const search *self, int cut)
{
    return ceil(self->share * (cut + 1));
}

/* Returns whether every cut is now known well enough. */
static bool narrow_brackets(search *self)
{
    bool settled = true;
    for (int cut = 0; cut < self->cuts; cut++) {
        const keel_gindex at =
            keel_lower_bound(self->weights, self->edge_count - 1, (keel_gindex)target(self, cut));
        const bracket range = {self->edges[at - 1] / self->unit, self->edges[at] / self->unit,
                               (double)self->weights[at - 1], (double)self->weights[at]};
        settled &= range.high - range.low == 1 ||
                   range.high_weight - range.low_weight <= FINE_ENOUGH * self->share;
        self->brackets[cut] = range;
    }
    return settled;
}

/* Where a cut lies, in units, if the weight is even within its bracket. */
static double interpolate(const search *self, int cut)
{
    const bracket *range = &self->brackets[cut];
    const double part =
        (target(self, cut) - range->low_weight) / (range->high_weight - range->low_weight);
    return (double)range->low + part * (double)(range->high - range->low);
}

static bool is_balanced(const search *self)
{
    for (int cut = 0; cut < self->cuts; cut++) {
        const bracket *range = &self->brackets[cut];
        const double goal = target(self, cut);
        if (fmin(goal - range->low_weight, range->high_weight - goal) >
            TOLERATED_MISS * self->share)
            return false;
    }
    return true;
}

static keel_gindex common_divisor(keel_gindex a, keel_gindex b)
{
    return b ? common_divisor(b, a % b) : a;
}

static void find_cuts(search *self)
{
    static const int block_multiples[] = {60, 12, 6, 1};
    for (int choice = 0; choice < KEEL_LENGTH(block_multiples); choice++) {
        const keel_gindex unit = common_divisor(self->rows, block_multiples[choice]);
        if (unit == self->unit)
            continue;
        self->unit = unit;
        for (int cut = 0; cut < self->cuts; cut++)
            self->brackets[cut] = (bracket){.high = self->rows / unit};
        do {
            place_probes(self);
            weigh_probes(self);
        } while (!narrow_brackets(self));
        if (is_balanced(self))
            return;
    }
}

static keel_gindex first_row(const search *self, int rank)
{
    if (rank == 0 || rank > self->cuts)
        return rank == 0 ? 0 : self->rows;
    return self->unit * llround(interpolate(self, rank - 1));
}

keel_status keel_balance_rows(keel_context *context, keel_gindex rows, keel_entry_counter *counter,
                              const void *data, keel_gindex *own_rows)
{
    *own_rows = rows;
    if (context->size == 1 || rows == 0)
        return KEEL_OK;
    search self = {context, counter, data, rows, .cuts = context->size - 1};
    self.edge_count = (keel_gindex)self.cuts * PROBES + 2;
    self.brackets = KEEL_NEW(bracket, self.cuts);
    self.edges = KEEL_NEW(keel_gindex, self.edge_count);
    self.weights = KEEL_NEW(keel_gindex, self.edge_count);
    const bool complete = self.brackets && self.edges && self.weights;
    const keel_status status =
        keel_agree(context, keel_allocated(context, complete, "balancing the rows"));
    if (status == KEEL_OK) {
        find_cuts(&self);
        *own_rows = first_row(&self, context->rank + 1) - first_row(&self, context->rank);
    }
    keel_free(self.brackets);
    keel_free(self.edges);
    keel_free(self.weights);
    return status;
}
