/* The commands that show plugins: `list` and `describe`. */
#include "cli/commands.h"
#include "cli/reference.h"
#include "context/configure.h"
#include "deck/schema.h"
#include "krylov/solver.h"
#include "registry/nearest.h"
#include "registry/registry.h"

#include <string.h>

static bool first_of_its_kind(const keel_context *context, const keel_plugin *plugin)
{
    return keel_plugin_at(context, plugin->kind, 0) == plugin;
}

static keel_status check_kind(keel_context *context, const char *kind)
{
    if (keel_plugin_at(context, kind, 0))
        return KEEL_OK;
    keel_nearest nearest = {.word = kind};
    const keel_plugin *plugin = NULL;
    for (int index = 0; (plugin = keel_plugin_at(context, NULL, index)); index++)
        if (first_of_its_kind(context, plugin))
            keel_nearest_offer(&nearest, plugin->kind);
    return keel_fail(context, KEEL_BAD_INPUT, "unknown kind of plugin '%s'; %s", kind,
                     keel_nearest_hint(&nearest));
}

/* Loads what `plugins=` names and takes it out, leaving the other overrides in the document. */
static keel_status gather_overrides(keel_context *context, const keel_invocation *invocation,
                                    int first, keel_document *document)
{
    KEEL_TRY(keel_document_from_options(context, NULL, document));
    KEEL_TRY(keel_apply_overrides(context, invocation, first, document));
    for (keel_node **link = &document->root->first; *link;)
        if (strcmp((*link)->key, "plugins") == 0)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    return KEEL_OK;
}

static keel_status refuse_overrides(keel_context *context, const keel_document *document)
{
    const keel_node *node = document->root->first;
    return node ? keel_fail_at(context, node->place, "only 'plugins' can be set here") : KEEL_OK;
}

static void list_kind(const keel_context *context, const char *kind)
{
    const keel_plugin *plugin = NULL;
    for (int index = 0; (plugin = keel_plugin_at(context, kind, index)); index++)
        printf("%-15s %-21s %s\n", kind, plugin->name, plugin->summary);
}

static keel_status list(keel_context *context, const keel_invocation *invocation,
                        keel_document *document)
{
    const bool has_kind = invocation->count > 0 && !strchr(invocation->words[0], '=');
    const char *kind = has_kind ? invocation->words[0] : NULL;
    KEEL_TRY(gather_overrides(context, invocation, has_kind, document));
    KEEL_TRY(refuse_overrides(context, document));
    KEEL_TRY(check_kind(context, kind));
    const keel_plugin *plugin = NULL;
    for (int index = 0; (plugin = keel_plugin_at(context, kind, index)); index++)
        if (first_of_its_kind(context, plugin))
            list_kind(context, plugin->kind);
    return KEEL_OK;
}

static void print_plugin(const keel_context *context, const keel_plugin *plugin,
                         const keel_option *common)
{
    printf("%s %s: %s\n", plugin->kind, plugin->name, plugin->summary);
    if (keel_option_at(plugin->options, 0)) {
        puts("\nOptions:");
        keel_print_options(context, plugin->options);
    }
    if (common) {
        printf("\nOptions of every %s plugin:\n", plugin->kind);
        keel_print_options(context, common);
    }
}

/* The overrides as a `solver`. As in a method's own plan, the preconditioner is Jacobi's unless
 * they name another, so that plans can be compared. */
static keel_status validate_method(keel_context *context, const keel_plugin *plugin,
                                   keel_document *document, keel_settings **settings)
{
    static const keel_option solver = KEEL_SOLVER_OPTION;
    char type[128];
    snprintf(type, sizeof type, "type=%s", plugin->name);
    KEEL_TRY(keel_document_override(context, document, type));
    if (!keel_node_find(document->root, "preconditioner"))
        KEEL_TRY(keel_document_override(context, document, "preconditioner=jacobi"));
    KEEL_TRY(keel_settings_adopt(context, &solver, "type", document, settings));
    return keel_solver_check(context, *settings);
}

static keel_status describe_method(keel_context *context, const keel_plugin *plugin,
                                   keel_document *document)
{
    keel_settings *settings = NULL;
    keel_status status =
        document->root->first ? validate_method(context, plugin, document, &settings) : KEEL_OK;
    if (status == KEEL_OK) {
        print_plugin(context, plugin, keel_solver_options);
        putchar('\n');
        status = settings ? keel_solver_write_plan(context, settings, stdout)
                          : keel_krylov_write_plan(context, plugin, stdout);
    }
    keel_settings_destroy(settings);
    return status;
}

static keel_status describe(keel_context *context, const keel_invocation *invocation,
                            keel_document *document)
{
    const char *kind = invocation->words[0];
    const keel_plugin *plugin = NULL;
    KEEL_TRY(gather_overrides(context, invocation, 2, document));
    KEEL_TRY(check_kind(context, kind));
    KEEL_TRY(keel_find_plugin(context, kind, invocation->words[1], &plugin));
    if (strcmp(kind, "krylov") == 0)
        return describe_method(context, plugin, document);
    KEEL_TRY(refuse_overrides(context, document));
    print_plugin(context, plugin, strcmp(kind, "app") == 0 ? keel_context_options : NULL);
    return KEEL_OK;
}

typedef keel_status document_action(keel_context *context, const keel_invocation *invocation,
                                    keel_document *document);

static keel_status with_document(keel_context *context, const keel_invocation *invocation,
                                 document_action *act)
{
    keel_document document = {0};
    const keel_status status = act(context, invocation, &document);
    keel_document_destroy(&document);
    return status;
}

keel_status keel_command_list(keel_context *context, keel_invocation *invocation)
{
    return with_document(context, invocation, list);
}

keel_status keel_command_describe(keel_context *context, keel_invocation *invocation)
{
    return with_document(context, invocation, describe);
}
