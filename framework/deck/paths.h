/* The files that settings name. Nothing here is collective. */
#ifndef KEEL_DECK_PATHS_H
#define KEEL_DECK_PATHS_H

#include "deck/settings.h"

#include <limits.h>

typedef struct {
    char text[2 * PATH_MAX];
} keel_path;

/* The same file from the root, with its folder's links resolved if the folder exists. */
keel_path keel_absolute_path(const char *path);

/* Whether two paths lead to one file, or would once it is written. */
bool keel_same_file(const char *one, const char *other);

/* Fails for the first input path that is not a readable file. */
keel_status keel_check_inputs(keel_context *context, const keel_settings *settings);

/* The first input or output path that leads to the same file as `path`; NULL if none does. */
const keel_settings *keel_find_use(const keel_settings *settings, const char *path);

/* Fails for the first output path that leads to the deck, to an input or to another output. */
keel_status keel_check_clashes(keel_context *context, const keel_settings *settings,
                               const char *deck);

#endif
