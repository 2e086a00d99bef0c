#include "report/progress.h"

#include <math.h>

#define ERASE_LINE "\r\033[K"

enum { TERMINAL_COLUMNS = 79 }; /* a line that wraps could not be erased */

/* A log's lines thin out, from five seconds apart to a minute. */
static double pause_after(const keel_progress *progress, double elapsed)
{
    return progress->on_terminal ? 0.25 : fmin(fmax(elapsed / 4, 5), 60);
}

void keel_progress_begin(keel_progress *progress, double now)
{
    keel_progress_clear(progress);
    progress->began = now;
    progress->due = now + pause_after(progress, 0);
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

void keel_progress_show(keel_progress *progress, double now, double fraction, const char *text)
{
    const double elapsed = now - progress->began;
    const double left = fraction > 0 ? elapsed * fmax(1 - fraction, 0) / fraction : INFINITY;
    char line[256];
    if (left < 1e7)
        snprintf(line, sizeof line, "%s; %s gone, about %s left", text, spell(elapsed).text,
                 spell(left).text);
    else
        snprintf(line, sizeof line, "%s; %s gone", text, spell(elapsed).text);
    if (progress->on_terminal)
        fprintf(progress->stream, ERASE_LINE "%.*s", TERMINAL_COLUMNS, line);
    else
        fprintf(progress->stream, "progress %s\n", line);
    fflush(progress->stream);
    progress->drawn = progress->on_terminal;
    progress->due = now + pause_after(progress, elapsed);
}

void keel_progress_clear(keel_progress *progress)
{
    if (!progress->drawn)
        return;
    fputs(ERASE_LINE, progress->stream);
    fflush(progress->stream);
    progress->drawn = false;
}
