#include "apps.h"

const keel_plugin *const keel_app_plugins[] = {
    &keel_linear_plugin,
    NULL,
};
