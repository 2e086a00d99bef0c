/* The plugins of the kernels layer. */
#ifndef KEEL_BASE_BUILTINS_H
#define KEEL_BASE_BUILTINS_H

#include <keelson/plugin.h>

/* Ends with NULL. */
extern const keel_plugin *const keel_kernel_plugins[];

#endif
