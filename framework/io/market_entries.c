/* The lines after a Matrix Market header. An ordinary entry is read in one quick sweep; any other
 * line is read again word by word, to accept it or to say what is wrong. */
#include "io/market.h"

#include "base/numbers.h"

enum { SAFE_DIGITS = 18 };

typedef struct {
    keel_gindex row, column; /* from 0 */
    double value;
} entry;

/* NULL unless a blank or the line's end follows an index that is in range. */
static inline const char *sweep_index(const char *text, keel_gindex size, keel_gindex *index)
{
    uint64_t number = 0;
    const char *end = keel_read_digits(text, &number);
    if (number - 1 >= (uint64_t)size || end - text > SAFE_DIGITS)
        return NULL;
    *index = (keel_gindex)number - 1;
    if (*end == ' ' && end[1] > ' ')
        return end + 1;
    return keel_is_blank(*end) || *end == '\n' ? keel_skip_blanks(end) : NULL;
}

/* Returns the next line, or NULL if this one is not an ordinary entry. */
static inline const char *sweep_entry(const keel_market_header *header,
                                      const keel_powers_of_ten *powers, const char *text,
                                      entry *found)
{
    if (!header->array) {
        text = sweep_index(text, header->rows, &found->row);
        text = text ? sweep_index(text, header->columns, &found->column) : NULL;
    }
    if (text && !header->pattern)
        text = keel_read_real(powers, text, &found->value);
    if (!text || !isfinite(found->value) || (header->integer && found->value != rint(found->value)))
        return NULL;
    if (*text != '\n')
        text = keel_skip_blanks(text);
    return *text == '\n' ? text + 1 : NULL;
}

static keel_status read_index(const keel_market_scan *self, keel_text word, const char *what,
                              keel_gindex size, keel_gindex *index)
{
    double number = 0;
    KEEL_TRY(keel_word_to_real(self->context, self->powers, word, what, &number));
    if (number != floor(number))
        return keel_fail(self->context, KEEL_BAD_INPUT, "the %s %s is not a whole number", what,
                         keel_quote(word).text);
    if (number < 1 || number > (double)size)
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the %s %s is out of the range 1 to %" KEEL_PRI_GINDEX "%s", what,
                         keel_quote(word).text, size,
                         number == 0 ? ": Matrix Market counts from 1" : "");
    *index = (keel_gindex)number - 1;
    return KEEL_OK;
}

static keel_status read_value(const keel_market_scan *self, keel_text word, double *value)
{
    KEEL_TRY(keel_word_to_real(self->context, self->powers, word, "value", value));
    if (self->header->integer && *value != floor(*value))
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the banner says integer, but the value %s is not one",
                         keel_quote(word).text);
    return KEEL_OK;
}

static keel_status check_word_count(const keel_market_scan *self, const keel_words *line)
{
    const keel_market_header *header = self->header;
    const int wanted = header->array ? 1 : header->pattern ? 2 : 3;
    if (line->count == wanted)
        return KEEL_OK;
    double ignored = 0; /* a word that is no number is the likelier cause */
    for (int at = 0; at < keel_min(line->count, KEEL_MOST_WORDS); at++)
        KEEL_TRY(keel_word_to_real(self->context, self->powers, line->words[at], "word", &ignored));
    static const char *const contents[] = {"one value", "a row and a column",
                                           "a row, a column and a value"};
    return keel_fail(self->context, KEEL_BAD_INPUT,
                     "by the banner a line has %s, but this one has %" KEEL_PRI_GINDEX
                     " number%s: the file is %s",
                     contents[wanted - 1], line->count, line->count == 1 ? "" : "s",
                     line->count < wanted ? "truncated or mislabelled" : "mislabelled");
}

static keel_status read_entry(const keel_market_scan *self, const char *text, entry *found)
{
    const keel_market_header *header = self->header;
    const keel_words line = keel_split_words(text);
    KEEL_TRY(check_word_count(self, &line));
    if (!header->array) {
        KEEL_TRY(read_index(self, line.words[0], "row index", header->rows, &found->row));
        KEEL_TRY(read_index(self, line.words[1], "column index", header->columns, &found->column));
    }
    return header->pattern ? KEEL_OK : read_value(self, line.words[line.count - 1], &found->value);
}

static inline keel_status accept(keel_market_scan *self, const keel_market_header *header,
                                 entry found)
{
    if (header->mirror && !header->array) {
        const bool above = found.row < found.column;
        if (!self->triangle_lines[above] && found.row != found.column)
            self->triangle_lines[above] = self->lines + 1;
        if (header->mirror < 0 && found.row == found.column && found.value != 0)
            return keel_fail(self->context, KEEL_BAD_INPUT,
                             "the banner says skew-symmetric, but this diagonal entry is not zero");
    }
    if (self->entries == self->entry_limit)
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the file has more entries than the %" KEEL_PRI_GINDEX
                         " that line %" KEEL_PRI_GINDEX " promises",
                         header->entries, header->lines);
    self->entries++;
    if (self->transposes)
        keel_triplets_add(self->triplets, found.column, found.row, found.value);
    else
        keel_triplets_add(self->triplets, found.row, found.column, found.value);
    return KEEL_OK;
}

static const char *next_line(const char *at, keel_text text)
{
    return (const char *)memchr(at, '\n', (size_t)(text.end - at)) + 1;
}

keel_status keel_market_scan_text(keel_market_scan *scan, keel_text text)
{
    const keel_market_header header = *scan->header; /* a copy, which stores cannot alias */
    for (const char *at = text.begin; at < text.end; scan->lines++) {
        if (*at <= '%') {
            at = keel_skip_blanks(at);
            if (*at == '\n' || *at == '%') {
                at = next_line(at, text);
                continue;
            }
        }
        entry found = {.value = 1};
        const char *next = sweep_entry(&header, scan->powers, at, &found);
        if (!next) {
            KEEL_TRY(read_entry(scan, at, &found));
            next = next_line(at, text);
        }
        KEEL_TRY(accept(scan, &header, found));
        at = next;
    }
    return KEEL_OK;
}
