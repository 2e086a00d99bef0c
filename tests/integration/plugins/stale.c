/* A plugin as it would be if built against another version of Keelson. */
#include <keelson/context.h>

static const keel_plugin stale = {.abi = KEEL_PLUGIN_ABI + 1};

keel_status keel_register_plugins(keel_context *context)
{
    return keel_register(context, &stale);
}
