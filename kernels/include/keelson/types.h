/* The index, scalar and status types that every layer shares. */
#ifndef KEELSON_TYPES_H
#define KEELSON_TYPES_H

#include <keelson/config.h>

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
#define KEEL_API extern "C" __attribute__((visibility("default")))
#else
#define KEEL_API __attribute__((visibility("default")))
#endif

#define KEEL_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef int64_t keel_gindex; /* a global index, or any count */
typedef int32_t keel_index;  /* an index within one rank */
#define KEEL_PRI_GINDEX PRId64

/* The most rows or ghosts of one rank. The margin lets kernels round up without overflow. */
#define KEEL_INDEX_LIMIT (INT32_MAX - 1024)

typedef enum { KEEL_FLOAT64, KEEL_FLOAT32 } keel_scalar;

static inline size_t keel_scalar_bytes(keel_scalar scalar)
{
    return scalar == KEEL_FLOAT64 ? sizeof(double) : sizeof(float);
}

typedef enum {
    KEEL_OK,
    KEEL_FAILED,    /* went wrong while running */
    KEEL_BAD_INPUT, /* an argument, deck or file is at fault */
    KEEL_NO_MEMORY,
} keel_status;

/* Returns from the calling function unless the call succeeds. */
#define KEEL_TRY(call)                                                                             \
    do {                                                                                           \
        const keel_status keel_tried = (call);                                                     \
        if (keel_tried != KEEL_OK)                                                                 \
            return keel_tried;                                                                     \
    } while (0)

#endif
