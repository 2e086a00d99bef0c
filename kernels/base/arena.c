#include "base/arena.h"

#include "base/memory.h"
#include "base/numbers.h"

static bool add_block(keel_arena *arena, size_t bytes)
{
    const keel_gindex capacity =
        KEEL_CACHE_LINE + keel_max((keel_gindex)bytes, (keel_gindex)arena->block_bytes);
    void **block = keel_allocate(capacity + KEEL_CACHE_LINE, 1);
    if (!block)
        return false;
    *block = arena->newest;
    *arena = (keel_arena){block, KEEL_CACHE_LINE, (size_t)capacity, arena->block_bytes};
    return true;
}

void *keel_arena_take(keel_arena *arena, size_t bytes, size_t alignment)
{
    arena->used = (arena->used + alignment - 1) & ~(alignment - 1);
    if ((!arena->newest || arena->used + bytes > arena->capacity) && !add_block(arena, bytes))
        return NULL;
    arena->used += bytes;
    return (char *)arena->newest + arena->used - bytes;
}

void keel_arena_free(keel_arena *arena)
{
    while (arena->newest) {
        void *older = *(void **)arena->newest;
        keel_free(arena->newest);
        arena->newest = older;
    }
}
