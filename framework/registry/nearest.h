/* Finds the valid name that is nearest to a mistyped one, for messages:
 *
 *     keel_nearest nearest = {.word = typed};
 *     for (each valid name)
 *         keel_nearest_offer(&nearest, name);
 *     ... nearest.name, or keel_nearest_hint(&nearest) ...
 */
#ifndef KEEL_REGISTRY_NEAREST_H
#define KEEL_REGISTRY_NEAREST_H

typedef struct {
    const char *word;
    const char *name; /* the nearest so far; NULL before the first offer */
    int distance;     /* its edits from the word, letter case aside */
    char offered[512];
    char hint[640];
} keel_nearest;

/* The name must outlive the search. Of equally near names the first wins. */
void keel_nearest_offer(keel_nearest *nearest, const char *name);

/* "did you mean 'cg'? (valid: cg, gmres)". The text lives in `nearest`. */
const char *keel_nearest_hint(keel_nearest *nearest);

#endif
