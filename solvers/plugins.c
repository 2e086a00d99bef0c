#include "plugins.h"

const keel_plugin *const keel_solver_plugins[] = {
    &keel_none_plugin,
    &keel_jacobi_plugin,
    NULL,
};
