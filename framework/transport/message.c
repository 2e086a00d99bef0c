#include "transport/message.h"

#include <limits.h>

enum { PIECE_BYTES = 1 << 30 };

typedef struct {
    MPI_Datatype type;
    int count;
} layout;

/* A long message is one item of a type that holds whole pieces and a remainder. */
static layout describe(size_t bytes)
{
    if (bytes <= INT_MAX)
        return (layout){MPI_BYTE, (int)bytes};
    MPI_Datatype types[] = {MPI_DATATYPE_NULL, MPI_BYTE};
    MPI_Type_contiguous(PIECE_BYTES, MPI_BYTE, &types[0]);
    const int counts[] = {(int)(bytes / PIECE_BYTES), (int)(bytes % PIECE_BYTES)};
    const MPI_Aint offsets[] = {0, (MPI_Aint)(bytes - bytes % PIECE_BYTES)};
    layout whole = {.count = 1};
    MPI_Type_create_struct(2, counts, offsets, types, &whole.type);
    MPI_Type_commit(&whole.type);
    MPI_Type_free(&types[0]);
    return whole;
}

/* MPI keeps a freed type until the transfers that use it are over. */
static void release(layout *message)
{
    if (message->type != MPI_BYTE)
        MPI_Type_free(&message->type);
}

MPI_Request keel_start_send(const keel_context *context, int rank, keel_tag tag, const void *data,
                            size_t bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;
    layout message = describe(bytes);
    if (bytes > 0)
        MPI_Isend(data, message.count, message.type, rank, (int)tag, context->communicator,
                  &request);
    release(&message);
    return request;
}

MPI_Request keel_start_receive(const keel_context *context, int rank, keel_tag tag, void *data,
                               size_t bytes)
{
    MPI_Request request = MPI_REQUEST_NULL;
    layout message = describe(bytes);
    if (bytes > 0)
        MPI_Irecv(data, message.count, message.type, rank, (int)tag, context->communicator,
                  &request);
    release(&message);
    return request;
}
