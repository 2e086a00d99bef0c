/* Seeded matrices with the structures that the storage forms look for. */
#ifndef TEST_SUPPORT_PATTERNS_H
#define TEST_SUPPORT_PATTERNS_H

#include <keelson/matrix.h>

typedef enum {
    GRID, /* seven offsets: 0, 1, width and 40 * width, either way */
    MESH, /* about 13 random neighbours within the width */
    HUBS, /* three random columns, and hundreds in a few rows */
} pattern_kind;

typedef struct {
    pattern_kind kind;
    keel_gindex nodes;
    int block; /* rows for each node */
    keel_gindex width;
    bool symmetric; /* in its values; the pattern of HUBS never is */
    int defects;    /* if not 0, one row in so many loses entries, and stores zeros */
    uint64_t values;
} pattern;

typedef struct {
    keel_csr csr;
    keel_scalar scalar;
    keel_gindex first, total_entries;
    keel_gindex *starts;
    int32_t *columns;
    void *values;
} patterned_rows;

/* Collective. This rank's uneven share, by whole nodes. */
patterned_rows make_rows(keel_context *context, pattern shape, keel_scalar scalar, uint64_t seed);
void free_rows(patterned_rows *rows);

#endif
