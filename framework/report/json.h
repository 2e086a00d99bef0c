/* JSON values from any text, number or settings. Each is NULL only if memory runs out. */
#ifndef KEEL_REPORT_JSON_H
#define KEEL_REPORT_JSON_H

#include <keelson/settings.h>

#include <jansson.h>

/* Bytes that are not UTF-8, as a path may hold, become U+FFFD. */
json_t *keel_json_text(const char *text);

/* null if the number is not finite. */
json_t *keel_json_real(double number);

/* A deck that means the same wherever it is saved: every choice is a mapping, and every input
 * path is absolute. */
json_t *keel_json_settings(const keel_settings *settings);

#endif
