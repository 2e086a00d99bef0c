/* Shares out the lines of a text file, which may be gzipped. Rank 0 first reads the header line by
 * line. The rest is dealt in rounds, in each of which the ranks' shares follow one another. A plain
 * file takes one round, and each rank reads its own range of bytes. A gzipped one can only be
 * unpacked from its start, so rank 0 does that, and hands every rank one piece a round. */
#ifndef KEEL_IO_LINES_H
#define KEEL_IO_LINES_H

#include "io/input_file.h"

enum { KEEL_LINE_LIMIT = 1 << 19 }; /* in bytes; also the size of a piece */

/* Whole lines, each ending in '\n', and then KEEL_DECIMAL_PADDING readable bytes. */
typedef struct {
    const char *begin, *end;
} keel_text;

typedef struct keel_lines keel_lines;

/* Collective. Close the lines also after a failure. Below, messages do not name the file. */
keel_status keel_lines_open(const keel_input *input, keel_lines **lines);
void keel_lines_close(keel_lines *lines);

/* On rank 0, before any round: the next line, or empty text at the end of the file. */
keel_status keel_lines_read_one(keel_lines *lines, keel_text *line);

/* On rank 0, before any round: the file's first bytes, unpacked, but not cut into lines. */
keel_text keel_lines_peek(const keel_lines *lines);

/* On rank 0: no more text than this remains. */
double keel_lines_most_bytes(const keel_lines *lines);

/* Collective. Starts the next round, if there is one. A failure lies after all earlier rounds. */
keel_status keel_lines_deal(keel_lines *lines, bool *dealt);

/* The next piece of this rank's share, or empty text at its end. */
keel_status keel_lines_read_piece(keel_lines *lines, keel_text *piece);

/* Goes back to the start of this rank's share. */
void keel_lines_rewind(keel_lines *lines);

#endif
