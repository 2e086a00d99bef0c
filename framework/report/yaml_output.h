/* Settings as a deck. */
#ifndef KEEL_REPORT_YAML_OUTPUT_H
#define KEEL_REPORT_YAML_OUTPUT_H

#include <keelson/settings.h>

#include <stdio.h>

/* Not collective. Writes what keel_json_settings gives, in YAML whose types read the same under
 * versions 1.1 and 1.2. */
keel_status keel_write_deck(keel_context *context, const keel_settings *settings, FILE *stream);

#endif
