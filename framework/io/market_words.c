/* The careful way through a line, for headers and for entries that are unusual or wrong. */
#include "io/market.h"

#include "base/numbers.h"

#include <strings.h>

keel_words keel_split_words(const char *line)
{
    keel_words split = {0};
    for (line = keel_skip_blanks(line); *line != '\n' && *line != '%'; split.count++) {
        const char *begin = line;
        while (!keel_is_blank(*line) && *line != '\n' && *line != '%')
            line++;
        if (split.count < KEEL_MOST_WORDS)
            split.words[split.count] = (keel_text){begin, line};
        line = keel_skip_blanks(line);
    }
    return split;
}

keel_quotation keel_quote(keel_text word)
{
    keel_quotation quoted = {{0}};
    const keel_gindex length = keel_min(word.end - word.begin, sizeof quoted.text - sizeof "...");
    for (keel_gindex at = 0; at < length; at++) {
        quoted.text[at] = word.begin[at];
        if (quoted.text[at] < ' ' || quoted.text[at] > '~')
            quoted.text[at] = '?';
    }
    if (length < word.end - word.begin)
        memcpy(quoted.text + length, "...", sizeof "...");
    return quoted;
}

static const char *diagnose(keel_text word)
{
    const char *unsigned_part = word.begin + (*word.begin == '-' || *word.begin == '+');
    if (strncasecmp(unsigned_part, "nan", 3) == 0)
        return "is NaN, but must be finite";
    if (strncasecmp(unsigned_part, "inf", 3) == 0)
        return "is infinite";
    for (const char *at = word.begin; at < word.end; at++) {
        if (*at == ',' || *at == ';')
            return "is not a number: blanks separate numbers, and decimals take a point";
        if (*at < ' ' || *at > '~')
            return "is not a number: it has characters that are not plain ASCII";
    }
    return "is not a number";
}

keel_status keel_word_to_real(keel_context *context, const keel_powers_of_ten *powers,
                              keel_text word, const char *what, double *value)
{
    const bool whole_word = keel_read_real(powers, word.begin, value) == word.end;
    if (whole_word && isfinite(*value))
        return KEEL_OK;
    return keel_fail(context, KEEL_BAD_INPUT, "the %s \"%s\" %s", what, keel_quote(word).text,
                     whole_word ? "is too large for double precision" : diagnose(word));
}
