/* The JSON summary of a run. */
#ifndef KEEL_REPORT_SUMMARY_H
#define KEEL_REPORT_SUMMARY_H

#include "report/report.h"

/* Rises when a key goes or changes its meaning; adding one leaves it. */
enum { KEEL_SUMMARY_FORMAT = 1 };

/* Not collective. Removes an earlier run's summary, so that it cannot pass for that of a run which
 * fails or is killed. Any other file stays: it may be an input, named by mistake. */
void keel_remove_summary(keel_context *context, const char *path);

/* Collective. Writes a finished report, whole or not at all. `status` is the exit status. */
keel_status keel_write_summary(keel_context *context, const char *path, const keel_settings *deck,
                               const keel_report *report, int status);

#endif
