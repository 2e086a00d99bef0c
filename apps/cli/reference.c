#include "cli/reference.h"

#include "deck/schema.h"
#include "registry/registry.h"

#include <stdio.h>

enum { STEP = 2, HELP_COLUMN = 26 };

static void print_entry(int indent, const char *prefix, const char *name, const char *help)
{
    const int used = printf("%*s%s%s", indent, "", prefix, name);
    printf("%*s%s\n", used < HELP_COLUMN ? HELP_COLUMN - used : 1, "", help ? help : "");
}

/* The values of a word, a choice or a plugin; NULL past the last, and for other types. */
static const char *value_at(const keel_context *context, const keel_option *option, int index)
{
    if (option->type == KEEL_OPTION_WORD)
        return option->words[index];
    if (option->type == KEEL_OPTION_CHOICE)
        return option->variants[index].name;
    const keel_plugin *plugin =
        option->type == KEEL_OPTION_PLUGIN ? keel_plugin_at(context, option->kind, index) : NULL;
    return plugin ? plugin->name : NULL;
}

static void print_values(const keel_context *context, const keel_option *option)
{
    printf("%*s(", HELP_COLUMN, "");
    if (option->type == KEEL_OPTION_PLUGIN)
        printf("%s: ", option->kind);
    int count = 0;
    for (const char *name = NULL; (name = value_at(context, option, count)); count++)
        printf(count ? " | %s" : "%s", name);
    if (count == 0)
        fputs(keel_option_expects(option).text, stdout);
    if (keel_option_has_default(option))
        printf("; default %s)\n", option->fallback);
    else
        printf("; %s)\n", keel_option_is_optional(option) ? "optional" : "required");
}

static void print_schema(const keel_context *context, const keel_option *schema, int indent)
{
    const keel_option *option = NULL;
    for (int index = 0; (option = keel_option_at(schema, index)); index++) {
        print_entry(indent, "", option->name, option->help);
        print_values(context, option);
        for (const keel_variant *variant = option->variants; variant && variant->name; variant++) {
            print_entry(indent + STEP, "type: ", variant->name, variant->help);
            print_schema(context, variant->options, indent + 2 * STEP);
        }
        print_schema(context, option->options, indent + STEP);
    }
}

void keel_print_options(const keel_context *context, const keel_option *schema)
{
    print_schema(context, schema, STEP);
}
