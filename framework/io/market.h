/* The parts of the Matrix Market reader. Their messages name neither the file nor the line. */
#ifndef KEEL_IO_MARKET_H
#define KEEL_IO_MARKET_H

#include "domain/triplets.h"
#include "io/decimal.h"
#include "io/lines.h"

typedef struct {
    bool array, pattern, integer;
    int mirror; /* 0 for general, 1 for symmetric, -1 for skew-symmetric */
    keel_gindex rows, columns, entries;
    keel_gindex lines; /* that were read; the last gives the sizes, or is at fault */
} keel_market_header;

keel_status keel_market_read_header(keel_context *context, keel_lines *lines,
                                    const keel_powers_of_ten *powers, keel_market_header *header);

typedef struct {
    keel_context *context;
    const keel_market_header *header;
    const keel_powers_of_ten *powers;
    bool transposes;
    keel_triplets *triplets;    /* an array's values arrive here without their places */
    keel_gindex entry_limit;    /* one more is a fault */
    keel_gindex lines, entries; /* that were good */
    /* Where a symmetric file first has an entry below and above the diagonal; 0 for nowhere. */
    keel_gindex triangle_lines[2];
} keel_market_scan;

/* Reads entries, and stops at the first bad line. */
keel_status keel_market_scan_text(keel_market_scan *scan, keel_text text);

enum { KEEL_MOST_WORDS = 6 };

typedef struct {
    keel_gindex count; /* of all; only the first are kept */
    keel_text words[KEEL_MOST_WORDS];
} keel_words;

/* The words of a line, up to any comment. */
keel_words keel_split_words(const char *line);

/* Reads a word that must be one finite number. `what` names it in the message. */
keel_status keel_word_to_real(keel_context *context, const keel_powers_of_ten *powers,
                              keel_text word, const char *what, double *value);

/* Text that is safe to print: short, and with '?' for unprintable bytes. */
typedef struct {
    char text[48];
} keel_quotation;

keel_quotation keel_quote(keel_text word);

static inline bool keel_is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

static inline const char *keel_skip_blanks(const char *text)
{
    while (keel_is_blank(*text))
        text++;
    return text;
}

#endif
