/* No preconditioner. */
#include "plugins.h"

#include <keelson/preconditioner.h>

static const keel_preconditioner_operations operations = {.form = KEEL_IDENTITY};

const keel_plugin keel_none_plugin = {
    .abi = KEEL_PLUGIN_ABI,
    .kind = "preconditioner",
    .name = "none",
    .summary = "leaves the residual as it is",
    .operations = &operations,
};
