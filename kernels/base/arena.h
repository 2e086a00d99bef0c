/* An arena hands out pieces that lie one after another and are freed together. */
#ifndef KEEL_BASE_ARENA_H
#define KEEL_BASE_ARENA_H

#include <keelson/types.h>

typedef struct {
    void *newest; /* block, which begins with a link to the one before */
    size_t used, capacity;
    size_t block_bytes; /* the one field to set: about how much to allocate at a time */
} keel_arena;

/* Zeroed; NULL if there is no memory. The alignment is a power of two up to a cache line, and a
 * cache line on either side of the piece is readable. */
void *keel_arena_take(keel_arena *arena, size_t bytes, size_t alignment);

void keel_arena_free(keel_arena *arena);

#endif
