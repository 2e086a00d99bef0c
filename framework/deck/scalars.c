#include "deck/scalars.h"

#include "base/numbers.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

bool keel_text_to_real(const char *text, double *value)
{
    if (!made_of(text, "0123456789+-.eE")) /* strtod would take nan, inf and hexadecimal too */
        return false;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    char *end = NULL;
    errno = 0;
    *value = strtod_l(text, &end, plain);
    const bool lost = errno == ERANGE && (*value == 0 || isinf(*value));
    freelocale(plain);
    return !*end && !lost;
}

bool keel_text_to_integer(const char *text, keel_gindex *value)
{
    if (made_of(text + (*text == '+' || *text == '-'), "0123456789")) {
        errno = 0;
        *value = strtoll(text, NULL, 10);
        return errno == 0;
    }
    double real = 0;
    if (!keel_text_to_real(text, &real) || real != trunc(real) || fabs(real) >= 0x1p63)
        return false;
    *value = (keel_gindex)real;
    return true;
}

bool keel_text_to_boolean(const char *text, bool *value)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (int index = 0; index < KEEL_LENGTH(words); index++)
        if (strcasecmp(text, words[index]) == 0) {
            *value = index % 2;
            return true;
        }
    return false;
}
