/* Many small allocations that are freed together. */
#ifndef KEEL_DECK_POOL_H
#define KEEL_DECK_POOL_H

#include <keelson/types.h>

/* Starts zeroed. */
typedef struct {
    struct keel_pool_block *last;
} keel_pool;

/* Zeroed memory, or NULL if there is none. */
void *keel_pool_take(keel_pool *pool, size_t bytes);

/* Formatted text, or NULL if there is no memory. */
char *keel_pool_print(keel_pool *pool, const char *format, ...) KEEL_PRINTF(2, 3);

void keel_pool_free(keel_pool pool);

#endif
