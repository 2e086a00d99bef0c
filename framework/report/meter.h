/* Progress of long work: one line that is redrawn on a terminal, or plain lines in a log.
 * Times are in seconds on any one clock. */
#ifndef KEEL_REPORT_METER_H
#define KEEL_REPORT_METER_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    bool on_terminal;
    bool drawn; /* the cursor stands after an unfinished line */
    double began, due;
} keel_meter;

/* Begins a piece of work. Short work shows nothing. */
void keel_meter_begin(keel_meter *meter, double now);

/* Shows the text and the time left, and sets when the next is due. */
void keel_meter_show(keel_meter *meter, double now, double fraction, const char *text);

/* Takes the unfinished line off a terminal, before anything else is printed. */
void keel_meter_clear(keel_meter *meter);

#endif
