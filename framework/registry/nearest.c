#include "registry/nearest.h"

#include "base/numbers.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { COMPARED = 64 }; /* characters of each name */

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours: the optimal string alignment distance. */
static int edit_distance(const char *a, const char *b)
{
    const int rows = (int)strnlen(a, COMPARED), columns = (int)strnlen(b, COMPARED);
    int cost[COMPARED + 1][COMPARED + 1];
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            keel_gindex least = i + j;
            if (i > 0 && j > 0)
                least = keel_min(keel_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                least = keel_min(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)least;
        }
    return cost[rows][columns];
}

/* People shorten names, as in "precond": a missing ending of any length counts as two edits. */
static int distance_between(const char *word, const char *name)
{
    const int edits = edit_distance(word, name);
    const size_t length = strlen(word);
    return length >= 3 && strncasecmp(word, name, length) == 0 ? (int)keel_min(edits, 2) : edits;
}

void keel_nearest_offer(keel_nearest *nearest, const char *name)
{
    const size_t used = strlen(nearest->offered);
    snprintf(nearest->offered + used, sizeof nearest->offered - used, used ? ", %s" : "%s", name);
    const int distance = distance_between(nearest->word, name);
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}

const char *keel_nearest_hint(keel_nearest *nearest)
{
    if (!nearest->name)
        return "none is valid here";
    snprintf(nearest->hint, sizeof nearest->hint, "did you mean '%.64s'? (valid: %s)",
             nearest->name, nearest->offered);
    return nearest->hint;
}
