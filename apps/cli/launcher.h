/* What the environment says of the launcher that started this process. */
#ifndef KEEL_CLI_LAUNCHER_H
#define KEEL_CLI_LAUNCHER_H

#include "context/context.h"

#include <stdio.h>

typedef struct {
    const char *evidence; /* the variable that tells of it; NULL where there is no launcher */
    long tasks;           /* at least so many were started */
    bool speaks;          /* true for one task of them */
} keel_launch;

/* Call it before MPI starts, which may set such variables itself. */
keel_launch keel_detect_launch(void);

/* Fails if several tasks were started but MPI sees one, as under another MPI's launcher. */
keel_status keel_check_launch(keel_context *context, const keel_launch *launch);

/* Whether what is written to a stream ends up on a terminal that can redraw a line. */
bool keel_reaches_terminal(const keel_launch *launch, FILE *stream);

#endif
