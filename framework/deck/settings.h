/* Settings from text, as the C API takes them. */
#ifndef KEEL_DECK_SETTINGS_H
#define KEEL_DECK_SETTINGS_H

#include <keelson/settings.h>

/* Validates YAML text as the value of `root`, which is a group, a choice or a plugin. A mapping's
 * outer braces may be left out, and NULL or "" means the defaults. Not collective. */
keel_status keel_settings_parse(keel_context *context, const keel_option *root, const char *text,
                                keel_settings **settings);

/* Frees what keel_settings_parse gave. Accepts NULL. */
void keel_settings_destroy(keel_settings *settings);

#endif
