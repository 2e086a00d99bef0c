/* Numbers and truth values from text, whatever the locale. Each is false unless all of the text
 * is such a value. */
#ifndef KEEL_DECK_SCALARS_H
#define KEEL_DECK_SCALARS_H

#include <keelson/types.h>

/* Decimal, and within the range of a double. */
bool keel_text_to_real(const char *text, double *value);

/* Also in a real's notation, as 1e4 is. */
bool keel_text_to_integer(const char *text, keel_gindex *value);

/* true or false, yes or no, on or off, in any letter case. */
bool keel_text_to_boolean(const char *text, bool *value);

#endif
