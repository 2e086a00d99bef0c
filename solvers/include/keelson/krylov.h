/* Plugins of the kind "krylov": iterative methods. */
#ifndef KEELSON_KRYLOV_H
#define KEELSON_KRYLOV_H

#include <keelson/plugin.h>

typedef struct {
    const char *recurrence; /* the method, in the language of docs/methods.md */
    /* In place of a recurrence, for the built-in methods that are not fixed text; else NULL. */
    const struct keel_engine *engine;
} keel_krylov_operations;

#endif
