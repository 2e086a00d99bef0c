/* Arrays that grow at their end. A list starts zeroed, and its items are freed with free. */
#ifndef KEEL_LANGUAGE_LIST_H
#define KEEL_LANGUAGE_LIST_H

#include <stdbool.h>
#include <stdlib.h>

#define KEEL_LIST(type)                                                                            \
    struct {                                                                                       \
        type *at;                                                                                  \
        int count, room;                                                                           \
    }

/* The items, perhaps moved; without memory they and *room stay as they are. */
static inline void *keel_list_grow(void *items, int count, int *room, size_t item_bytes)
{
    if (count < *room)
        return items;
    const int more = 2 * count + 32;
    void *moved = realloc(items, (size_t)more * item_bytes);
    *room = moved ? more : *room;
    return moved ? moved : items;
}

/* False if there is no memory. */
#define KEEL_APPEND(list, ...)                                                                     \
    ((list).at = keel_list_grow((list).at, (list).count, &(list).room, sizeof *(list).at),         \
     (list).count < (list).room && ((list).at[(list).count++] = (__VA_ARGS__), true))

#endif
