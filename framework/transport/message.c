#include "transport/message.h"

#include "transport/transport.h"

#include <limits.h>
#include <sched.h>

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

static bool is_crowded(const keel_context *context)
{
    return context->network && context->network->crowded;
}

void keel_await(const keel_context *context, MPI_Request *request)
{
    for (int done = !is_crowded(context); !done;) {
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (!done)
            sched_yield();
    }
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

void keel_all_reduce(const keel_context *context, void *values, int count, MPI_Datatype type,
                     MPI_Op operation)
{
    if (is_crowded(context)) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(MPI_IN_PLACE, values, count, type, operation, context->communicator,
                       &request);
        keel_await(context, &request);
    } else if (context->size > 1) {
        MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, context->communicator);
    }
}

void keel_all_to_all(const keel_context *context, void *items, MPI_Datatype type)
{
    if (is_crowded(context)) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ialltoall(MPI_IN_PLACE, 1, type, items, 1, type, context->communicator, &request);
        keel_await(context, &request);
    } else if (context->size > 1) {
        MPI_Alltoall(MPI_IN_PLACE, 1, type, items, 1, type, context->communicator);
    }
}

bool keel_anywhere(const keel_context *context, bool here)
{
    int any = here;
    keel_all_reduce(context, &any, 1, MPI_INT, MPI_LOR);
    return any;
}
