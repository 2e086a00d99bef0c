/* A Matrix Market file's banner, "%%MatrixMarket matrix FORMAT FIELD SYMMETRY", and its sizes. */
#include "io/market.h"

#include "base/numbers.h"

#include <strings.h>

static const double SIZE_LIMIT = 1e15;

/* A small file that is short of entries is read to its end, to name the line where it breaks. */
static const double SMALL_FILE_ENTRIES = 1e6;

typedef struct {
    keel_context *context;
    keel_lines *lines;
    const keel_powers_of_ten *powers;
    keel_market_header *header;
} parser;

static bool is_word(keel_text word, const char *name)
{
    const size_t length = strlen(name);
    return (size_t)(word.end - word.begin) == length && !strncasecmp(word.begin, name, length);
}

/* Skips blank lines, and with `skips_comments` also comments; empty at the end of the file. */
static keel_status next_line(const parser *self, bool skips_comments, keel_text *line)
{
    for (;;) {
        self->header->lines++;
        KEEL_TRY(keel_lines_read_one(self->lines, line));
        if (line->begin == line->end) {
            self->header->lines = keel_max(self->header->lines - 1, 1);
            return KEEL_OK;
        }
        if (self->header->lines == 1 && !memcmp(line->begin, "\xEF\xBB\xBF", 3))
            line->begin += 3;
        line->begin = keel_skip_blanks(line->begin);
        if (*line->begin != '\n' && !(skips_comments && *line->begin == '%'))
            return KEEL_OK;
    }
}

static keel_status choose(const parser *self, keel_text word, const char *const *names,
                          const char *expected, int *choice)
{
    for (*choice = 0; names[*choice]; ++*choice)
        if (is_word(word, names[*choice]))
            return KEEL_OK;
    return keel_fail(self->context, KEEL_BAD_INPUT, "the banner has \"%s\" in place of %s",
                     keel_quote(word).text, expected);
}

static keel_status read_kind(const parser *self, const keel_text *words)
{
    enum { REAL, DOUBLE, INTEGER, UNSIGNED, PATTERN, COMPLEX };
    enum { GENERAL, SYMMETRIC, HERMITIAN, SKEW };
    static const char *const objects[] = {"matrix", NULL};
    static const char *const formats[] = {"coordinate", "array", NULL};
    static const char *const fields[] = {"real",    "double",  "integer", "unsigned-integer",
                                         "pattern", "complex", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "hermitian", "skew-symmetric",
                                             NULL};
    int object = 0, format = 0, field = 0, symmetry = 0;
    KEEL_TRY(choose(self, words[0], objects, "matrix", &object));
    KEEL_TRY(choose(self, words[1], formats, "coordinate or array", &format));
    KEEL_TRY(choose(self, words[2], fields, "real, integer or pattern", &field));
    KEEL_TRY(choose(self, words[3], symmetries, "general, symmetric or skew-symmetric", &symmetry));
    keel_market_header *header = self->header;
    header->array = format;
    header->pattern = field == PATTERN;
    header->integer = field == INTEGER || field == UNSIGNED;
    header->mirror = symmetry == SKEW ? -1 : symmetry != GENERAL;
    if (field == COMPLEX)
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the file is complex, but a real one is needed");
    if (header->pattern && (header->array || symmetry == SKEW))
        return keel_fail(self->context, KEEL_BAD_INPUT, "a pattern cannot be %s",
                         header->array ? "an array" : "skew-symmetric");
    return KEEL_OK;
}

static keel_status read_banner(const parser *self)
{
    const keel_text start = keel_lines_peek(self->lines);
    const char *foreign = keel_foreign_format(start.begin, (size_t)(start.end - start.begin));
    if (foreign)
        return keel_fail(self->context, KEEL_BAD_INPUT, "the file is %s", foreign);
    keel_text line;
    KEEL_TRY(next_line(self, false, &line));
    while (line.begin < line.end && *line.begin == '%')
        line.begin++;
    const keel_words banner =
        line.begin < line.end ? keel_split_words(line.begin) : (keel_words){0};
    if (banner.count == 0 || !is_word(banner.words[0], "MatrixMarket"))
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the file is not PETSc binary or HDF5, and lacks Matrix Market's banner, "
                         "such as \"%%%%MatrixMarket matrix coordinate real general\"");
    const char *cr = memchr(line.begin, '\r', (size_t)(line.end - line.begin));
    if (cr && *keel_skip_blanks(cr) != '\n')
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the lines end in CR alone, but must end in LF or CRLF");
    if (banner.count != 5)
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the banner must be \"%%%%MatrixMarket matrix FORMAT FIELD SYMMETRY\", "
                         "but has %" KEEL_PRI_GINDEX " words",
                         banner.count);
    return read_kind(self, banner.words + 1);
}

static keel_status parse_sizes(const parser *self, const keel_words *line, double sizes[3])
{
    const bool array = self->header->array;
    for (int at = 0; at < keel_min(line->count, 3); at++) {
        KEEL_TRY(
            keel_word_to_real(self->context, self->powers, line->words[at], "size", sizes + at));
        if (sizes[at] < 0 || sizes[at] != floor(sizes[at]))
            return keel_fail(self->context, KEEL_BAD_INPUT,
                             "the size %s is negative or not a whole number",
                             keel_quote(line->words[at]).text);
    }
    if (line->count != (array ? 2 : 3))
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the banner says %s, so this line must give the numbers of rows%s",
                         array ? "array" : "coordinate",
                         array ? " and columns" : ", columns and entries");
    return KEEL_OK;
}

static keel_status set_sizes(const parser *self, double rows, double columns, double entries)
{
    keel_market_header *header = self->header;
    if (header->mirror && rows != columns)
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "a rectangular matrix, %.15g x %.15g, cannot have the banner's symmetry",
                         rows, columns);
    if (header->array)
        entries = header->mirror ? rows * (rows + header->mirror) / 2 : rows * columns;
    const int shortest_line = header->array ? 2 : header->pattern ? 4 : 6;
    if (entries > fmax(SMALL_FILE_ENTRIES, keel_lines_most_bytes(self->lines) / shortest_line))
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "the file is truncated: it is too short for the %.15g entries that this "
                         "line promises",
                         entries);
    if (fmax(fmax(rows, columns), entries) > SIZE_LIMIT)
        return keel_fail(self->context, KEEL_BAD_INPUT,
                         "a matrix of %.15g x %.15g cannot fit in memory", rows, columns);
    header->rows = (keel_gindex)rows;
    header->columns = (keel_gindex)columns;
    header->entries = (keel_gindex)entries;
    return KEEL_OK;
}

keel_status keel_market_read_header(keel_context *context, keel_lines *lines,
                                    const keel_powers_of_ten *powers, keel_market_header *header)
{
    *header = (keel_market_header){0};
    const parser self = {context, lines, powers, header};
    KEEL_TRY(read_banner(&self));
    keel_text line;
    KEEL_TRY(next_line(&self, true, &line));
    if (line.begin == line.end)
        return keel_fail(context, KEEL_BAD_INPUT, "the file is truncated: it gives no sizes");
    const keel_words words = keel_split_words(line.begin);
    double sizes[3] = {0};
    KEEL_TRY(parse_sizes(&self, &words, sizes));
    return set_sizes(&self, sizes[0], sizes[1], sizes[2]);
}
