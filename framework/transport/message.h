/* MPI messages whose length need not fit in an int. */
#ifndef KEEL_TRANSPORT_MESSAGE_H
#define KEEL_TRANSPORT_MESSAGE_H

#include "context/context.h"

/* Messages of one kind are matched by their order, so a kind needs only one tag. */
typedef enum {
    KEEL_TAG_EXCHANGE = 100,
    KEEL_TAG_GREETING,
    KEEL_TAG_HALO,
    KEEL_TAG_TEXT,
    KEEL_TAG_NEVER_SENT,
} keel_tag;

/* Each starts a transfer and returns its request. No message is sent for zero bytes. */
MPI_Request keel_start_send(const keel_context *context, int rank, keel_tag tag, const void *data,
                            size_t bytes);
MPI_Request keel_start_receive(const keel_context *context, int rank, keel_tag tag, void *data,
                               size_t bytes);

#endif
