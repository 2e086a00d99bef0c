/* The method and preconditioner that a solver's settings choose. They can be checked and planned
 * without a matrix. No status here is agreed across ranks. */
#ifndef KEEL_KRYLOV_CHOICE_H
#define KEEL_KRYLOV_CHOICE_H

#include "krylov/engine.h"

extern const keel_option keel_solver_option;

typedef struct {
    const keel_settings *settings;
    const keel_engine *engine;
    void *state;
    const keel_preconditioner_operations *preconditioner;
} keel_method;

/* Collective. The method is to be closed after a failure too. */
keel_status keel_method_open(keel_context *context, const keel_settings *settings,
                             keel_method *method);

keel_status keel_method_prepare(keel_context *context, keel_method *method, keel_shape shape,
                                keel_needs *needs);

/* Accepts a zeroed method. */
void keel_method_close(keel_method *method);

#endif
