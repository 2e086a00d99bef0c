/* Systems in which a few heavy rows dominate |b|, as penalty boundary rows do. The plain test would
 * hear only those rows, so the row-scaled residual must meet the tolerance too. A heavy row that is
 * all but uncoupled is pinned: one division solves it, and methods see the system without it.
 * All calls but the last are collective, and borrow the driver's work vectors. */
#ifndef KEEL_KRYLOV_PENALTY_H
#define KEEL_KRYLOV_PENALTY_H

#include "krylov/system.h"

/* Starts zeroed. */
typedef struct {
    bool is_screened; /* for the matrix's present values */
    bool is_uneven;   /* some rows may be far lighter than others */
    /* Column 0: one over each row's largest entry. Column 1: the mask. NULL for other systems.
     */
    keel_vector *columns;
    bool pins;
} keel_penalty;

/* Costs one product for each new matrix, and more only where that finds uneven rows. */
keel_status keel_penalty_examine(keel_penalty *penalty, keel_system *system, const void *b,
                                 double b_norm);

/* Solves each pinned row for its own unknown, from the residual. */
keel_status keel_penalty_relax(const keel_penalty *penalty, keel_system *system,
                               const void *residual, void *x);

static inline void *keel_penalty_weights(const keel_penalty *penalty)
{
    return penalty->columns ? keel_vector_column(penalty->columns, 0) : NULL;
}

static inline void *keel_penalty_mask(const keel_penalty *penalty)
{
    return penalty->pins ? keel_vector_column(penalty->columns, 1) : NULL;
}

/* Forgets all about the last right-hand side. */
void keel_penalty_clear(keel_penalty *penalty);

#endif
