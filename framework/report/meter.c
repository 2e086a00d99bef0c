#include "report/meter.h"

#include <math.h>

#define ERASE_LINE "\r\033[K"

enum { TERMINAL_COLUMNS = 79 }; /* a line that wraps could not be erased */

/* A log's lines thin out, from five seconds apart to a minute. */
static double pause_after(const keel_meter *meter, double elapsed)
{
    return meter->on_terminal ? 0.25 : fmin(fmax(elapsed / 4, 5), 60);
}

void keel_meter_begin(keel_meter *meter, double now)
{
    keel_meter_clear(meter);
    meter->began = now;
    meter->due = now + pause_after(meter, 0);
}

typedef struct {
    char text[48];
} duration;

static duration spell(double seconds)
{
    duration spelt;
    const long whole = lround(seconds);
    if (whole < 3600)
        snprintf(spelt.text, sizeof spelt.text, "%ld:%02ld", whole / 60, whole % 60);
    else
        snprintf(spelt.text, sizeof spelt.text, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60,
                 whole % 60);
    return spelt;
}

void keel_meter_show(keel_meter *meter, double now, double fraction, const char *text)
{
    const double elapsed = now - meter->began;
    const double left = fraction > 0 ? elapsed * fmax(1 - fraction, 0) / fraction : INFINITY;
    char line[256];
    if (left < 1e7)
        snprintf(line, sizeof line, "%s; %s gone, about %s left", text, spell(elapsed).text,
                 spell(left).text);
    else
        snprintf(line, sizeof line, "%s; %s gone", text, spell(elapsed).text);
    if (meter->on_terminal)
        fprintf(meter->stream, ERASE_LINE "%.*s", TERMINAL_COLUMNS, line);
    else
        fprintf(meter->stream, "progress %s\n", line);
    fflush(meter->stream);
    meter->drawn = meter->on_terminal;
    meter->due = now + pause_after(meter, elapsed);
}

void keel_meter_clear(keel_meter *meter)
{
    if (!meter->drawn)
        return;
    fputs(ERASE_LINE, meter->stream);
    fflush(meter->stream);
    meter->drawn = false;
}
