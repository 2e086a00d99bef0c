/* Plugins of the kind "app": what a deck's `app` names. Its options are the deck's other keys. */
#ifndef KEELSON_APP_H
#define KEELSON_APP_H

#include <keelson/report.h>
#include <keelson/settings.h>

/* Both are collective, and return the same status on all ranks. */
typedef struct {
    /* Finds the mistakes that the schema cannot, without reading large files. It comes before
     * `run`, and under `keelson check` its context has no MPI. */
    keel_status (*check)(keel_context *context, const keel_settings *deck);
    keel_status (*run)(keel_context *context, const keel_settings *deck, keel_report *report);
} keel_app_operations;

/* The program `keelson`. Returns its exit status. */
KEEL_API int keel_main(int argc, char **argv);

#endif
