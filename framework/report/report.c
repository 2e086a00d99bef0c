#include "report/report.h"

#include "base/clock.h"
#include "context/context.h"
#include "transport/message.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

keel_report keel_report_open(FILE *stream, bool on_terminal)
{
    keel_report report = {.meter = {.stream = stream, .on_terminal = on_terminal},
                          .phase = KEEL_PHASE_INPUT,
                          .result = json_object()};
    report.incomplete = !report.result;
    keel_meter_begin(&report.meter, keel_clock());
    return report;
}

void keel_report_close(keel_report *report)
{
    keel_meter_clear(&report->meter);
    json_decref(report->result);
}

double keel_report_phase(keel_report *report, keel_phase phase)
{
    const double now = keel_clock(), seconds = now - report->meter.began;
    report->costs.phases[report->phase] += seconds;
    report->phase = phase;
    keel_meter_begin(&report->meter, now);
    return seconds;
}

bool keel_report_progress_due(const keel_report *report)
{
    return report->meter.stream && keel_clock() >= report->meter.due;
}

void keel_report_progress(keel_report *report, double fraction, const char *format, ...)
{
    if (!report->meter.stream)
        return;
    char text[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    keel_meter_show(&report->meter, keel_clock(), fraction, text);
}

void keel_report_line(keel_report *report, const char *label, const char *format, ...)
{
    FILE *stream = report->meter.stream;
    if (!stream)
        return;
    keel_meter_clear(&report->meter);
    fprintf(stream, "%-8s ", label);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    fputc('\n', stream);
    fflush(stream);
}

static void add_result(keel_report *report, const char *key, json_t *value)
{
    if (json_object_set_new(report->result, key, value) != 0)
        report->incomplete = true;
}

void keel_report_integer(keel_report *report, const char *key, keel_gindex value)
{
    add_result(report, key, json_integer(value));
}

void keel_report_real(keel_report *report, const char *key, double value)
{
    add_result(report, key, keel_json_real(value));
}

void keel_report_boolean(keel_report *report, const char *key, bool value)
{
    add_result(report, key, json_boolean(value));
}

void keel_report_text(keel_report *report, const char *key, const char *value)
{
    add_result(report, key, keel_json_text(value));
}

void keel_report_not_converged(keel_report *report)
{
    report->not_converged = true;
}

/* getrusage would not do: its figure outlives exec, and so may be that of a large parent. */
static double peak_resident_bytes(void)
{
    static const char label[] = "VmHWM:";
    FILE *file = fopen("/proc/self/status", "r");
    if (!file)
        return 0;
    char line[256];
    double kibibytes = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            kibibytes = strtod(line + strlen(label), NULL);
    fclose(file);
    return 1024 * kibibytes;
}

void keel_report_finish(keel_context *context, keel_report *report, double started)
{
    keel_costs *costs = &report->costs;
    keel_report_phase(report, KEEL_PHASE_OUTPUT);
    costs->total = keel_clock() - started;
    costs->memory_peak_bytes = peak_resident_bytes();
    keel_all_reduce(context, costs, sizeof *costs / sizeof costs->total, MPI_DOUBLE, MPI_MAX);
    keel_report_line(report, "seconds",
                     "%.3f in all: input %.3f, setup %.3f, solve %.3f, output %.3f", costs->total,
                     costs->phases[KEEL_PHASE_INPUT], costs->phases[KEEL_PHASE_SETUP],
                     costs->phases[KEEL_PHASE_SOLVE], costs->phases[KEEL_PHASE_OUTPUT]);
    keel_report_line(report, "memory", "%.1f MiB at the peak of the largest rank",
                     costs->memory_peak_bytes / (1 << 20));
}
