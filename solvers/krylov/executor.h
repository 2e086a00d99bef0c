/* Runs a plan, with its scalar code on the host. */
#ifndef KEEL_KRYLOV_EXECUTOR_H
#define KEEL_KRYLOV_EXECUTOR_H

#include "krylov/progress.h"
#include "krylov/system.h"

/* Collective. Does what an engine's `run` does. The plan's scalars are the working ones. */
keel_status keel_execute(keel_plan *plan, keel_system *system, keel_progress *progress);

#endif
