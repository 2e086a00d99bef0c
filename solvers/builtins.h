/* The plugins that libkeelson brings. */
#ifndef KEEL_BUILTINS_H
#define KEEL_BUILTINS_H

#include <keelson/context.h>

/* Not collective. Registers those of the kernels and of the solvers. */
keel_status keel_register_builtins(keel_context *context);

#endif
