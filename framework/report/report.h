/* The inside of a report, for the program that holds one. */
#ifndef KEEL_REPORT_REPORT_H
#define KEEL_REPORT_REPORT_H

#include "report/json.h"
#include "report/meter.h"

#include <keelson/report.h>

enum { KEEL_PHASES = KEEL_PHASE_OUTPUT + 1 };

/* What a run has cost. */
typedef struct {
    double phases[KEEL_PHASES], total; /* seconds */
    double memory_peak_bytes;
} keel_costs;

struct keel_report {
    keel_meter meter; /* its stream is NULL on the ranks that print nothing */
    keel_phase phase;
    keel_costs costs;
    json_t *result;
    bool incomplete; /* memory ran out for a result */
    bool not_converged;
};

/* A report in its input phase. `stream` may be NULL. */
keel_report keel_report_open(FILE *stream, bool on_terminal);

/* Collective. Ends the last phase, makes each cost the maximum over ranks and prints them.
 * `started` is the clock's reading when the program began. */
void keel_report_finish(keel_context *context, keel_report *report, double started);

void keel_report_close(keel_report *report);

#endif
