/* A context's one window of memory that the ranks of a node share. Each rank has a segment of it,
 * from which it leases ranges out. */
#ifndef KEEL_TRANSPORT_WINDOW_H
#define KEEL_TRANSPORT_WINDOW_H

#include "context/context.h"

/* Segments and leases start at multiples of this: processors fetch cache lines in pairs. */
enum { KEEL_WINDOW_ALIGNMENT = 128 };

/* A range of this rank's segment. The window links its leases, so they must not move. */
typedef struct keel_lease {
    keel_gindex offset, bytes;
    struct keel_lease *next;
} keel_lease;

typedef struct {
    MPI_Win handle;
    int ranks;
    keel_gindex *members; /* their ranks in the context, ascending */
    char **segments;
    keel_gindex segment_bytes;
    keel_lease front; /* holds the reserved bytes, and leads the leases in order of offset */
} keel_window;

/* Collective on `node`. Zeroed segments, whose first `reserved` bytes are never leased. Gives NULL
 * on all ranks if the build, the MPI library or the machine's shared memory cannot provide them. */
keel_window *keel_window_create(const keel_context *context, MPI_Comm node, size_t reserved);

/* Collective on the node. Accepts NULL. */
void keel_window_destroy(keel_window *window);

/* The segment of a rank of the context; NULL if that rank is on another node. */
char *keel_window_segment(const keel_window *window, int rank);

/* Takes the first free range that is large enough. If there is none, the offset is -1. */
void keel_window_lease(keel_window *window, size_t bytes, keel_lease *lease);

/* Accepts a zeroed or refused lease. */
void keel_window_release(keel_window *window, keel_lease *lease);

#endif
