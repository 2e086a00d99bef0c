#include "registry/registry.h"

#include "registry/nearest.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY_POINT "keel_register_plugins"

/* A list, each link of which holds a plugin or an open shared object. */
struct keel_registry {
    const keel_plugin *plugin;
    void *library;
    struct keel_registry *next;
};

static keel_status append(keel_context *context, const keel_plugin *plugin, void *library)
{
    struct keel_registry **end = &context->registry;
    while (*end)
        end = &(*end)->next;
    *end = malloc(sizeof **end);
    KEEL_TRY(keel_allocated(context, *end != NULL, "a plugin"));
    **end = (struct keel_registry){.plugin = plugin, .library = library};
    return KEEL_OK;
}

const keel_plugin *keel_plugin_at(const keel_context *context, const char *kind, int index)
{
    for (const struct keel_registry *link = context->registry; link; link = link->next)
        if (link->plugin && (!kind || strcmp(link->plugin->kind, kind) == 0) && index-- == 0)
            return link->plugin;
    return NULL;
}

static const keel_plugin *lookup(const keel_context *context, const char *kind, const char *name)
{
    for (const struct keel_registry *link = context->registry; link; link = link->next)
        if (link->plugin && strcmp(link->plugin->kind, kind) == 0 &&
            strcmp(link->plugin->name, name) == 0)
            return link->plugin;
    return NULL;
}

keel_status keel_find_plugin(keel_context *context, const char *kind, const char *name,
                             const keel_plugin **plugin)
{
    *plugin = lookup(context, kind, name);
    if (*plugin)
        return KEEL_OK;
    keel_nearest nearest = {.word = name};
    const keel_plugin *other = NULL;
    for (int index = 0; (other = keel_plugin_at(context, kind, index)); index++)
        keel_nearest_offer(&nearest, other->name);
    return keel_fail(context, KEEL_BAD_INPUT, "unknown %s '%.200s'; %s", kind, name,
                     keel_nearest_hint(&nearest));
}

keel_status keel_register(keel_context *context, const keel_plugin *plugin)
{
    /* The version comes first: under another one, the other members may lie elsewhere. */
    if (plugin->abi != KEEL_PLUGIN_ABI)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "a plugin was built for ABI version %d, but this Keelson has version %d; "
                         "rebuild it",
                         plugin->abi, KEEL_PLUGIN_ABI);
    if (!plugin->kind || !plugin->name || !plugin->summary || !plugin->operations)
        return keel_fail(context, KEEL_BAD_INPUT,
                         "a plugin needs a kind, a name, a summary and operations");
    const keel_plugin *present = lookup(context, plugin->kind, plugin->name);
    if (present && present != plugin)
        return keel_fail(context, KEEL_BAD_INPUT, "the %s '%s' is already registered", plugin->kind,
                         plugin->name);
    return present ? KEEL_OK : append(context, plugin, NULL);
}

keel_status keel_register_all(keel_context *context, const keel_plugin *const *plugins)
{
    for (; *plugins; plugins++)
        KEEL_TRY(keel_register(context, *plugins));
    return KEEL_OK;
}

static keel_status open_library(keel_context *context, const char *path, void **library)
{
    char located[PATH_MAX + 2]; /* given a bare name, dlopen would search the system's folders */
    snprintf(located, sizeof located, strchr(path, '/') ? "%s" : "./%s", path);
    *library = dlopen(located, RTLD_NOW | RTLD_LOCAL);
    if (!*library)
        return keel_fail(context, KEEL_BAD_INPUT, "%s", dlerror());
    const keel_status status = append(context, NULL, *library);
    if (status != KEEL_OK)
        dlclose(*library);
    return status;
}

keel_status keel_load_plugins(keel_context *context, const char *path)
{
    void *library = NULL;
    KEEL_TRY(open_library(context, path, &library));
    keel_status (*enter)(keel_context *) = NULL;
    *(void **)&enter = dlsym(library, ENTRY_POINT);
    if (!enter)
        return keel_fail(context, KEEL_BAD_INPUT, "%s: defines no " ENTRY_POINT, path);
    keel_set_message(context, ENTRY_POINT " failed");
    const keel_status status = enter(context);
    if (status != KEEL_OK)
        return keel_fail(context, status, "%s: %s", path, context->message);
    context->message[0] = '\0';
    return KEEL_OK;
}

void keel_registry_destroy(struct keel_registry *registry)
{
    while (registry) {
        struct keel_registry *next = registry->next;
        if (registry->library)
            dlclose(registry->library);
        free(registry);
        registry = next;
    }
}
