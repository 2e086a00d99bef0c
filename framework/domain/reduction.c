#include "domain/reduction.h"

#include "transport/transport.h"

/* NULL where there is nothing to add. */
static const keel_transport *transport_for(const keel_context *context, int count)
{
    if (context->size == 1 || count == 0)
        return NULL;
    return count <= context->network->shared_sum_limit ? &keel_shared_transport
                                                       : &keel_mpi_transport;
}

void keel_sum(keel_context *context, double *values, int count)
{
    const keel_transport *transport = transport_for(context, count);
    if (!transport)
        return;
    transport->sum_begin(context, values, count, false);
    transport->sum_end(context, values, count);
}

void keel_sum_begin(keel_context *context, double *values, int count)
{
    const keel_transport *transport = transport_for(context, count);
    if (transport)
        transport->sum_begin(context, values, count, true);
}

void keel_sum_end(keel_context *context, double *values, int count)
{
    const keel_transport *transport = transport_for(context, count);
    if (transport)
        transport->sum_end(context, values, count);
}
