/* A halo's plan from the global indices that each rank wants. */
#include "base/memory.h"
#include "domain/exchange.h"
#include "domain/halo_plan.h"

#include <string.h>

/* What a rank wants of each owner, and where each rank's share of either side's list begins. */
typedef struct {
    const keel_partition *partition;
    const keel_gindex *wanted;
    keel_index count;
    keel_gindex *begins[KEEL_SIDES];
    keel_index *asked; /* by owner, in the owner's numbering */
} request;

static keel_status count_by_owner(keel_context *context, request *wish, bool *grouped)
{
    keel_gindex *begins = wish->begins[KEEL_GHOSTS];
    *grouped = true;
    for (keel_index k = 0, previous = 0; k < wish->count; k++) {
        const keel_gindex index = wish->wanted[k];
        if (index < 0 || index >= wish->partition->total)
            return keel_fail(context, KEEL_BAD_INPUT,
                             "a halo wants element %" KEEL_PRI_GINDEX " of %" KEEL_PRI_GINDEX,
                             index, wish->partition->total);
        const int owner = keel_partition_owner(wish->partition, index);
        *grouped &= owner >= previous;
        begins[owner + 1]++;
        previous = owner;
    }
    for (int rank = 0; rank < context->size; rank++)
        begins[rank + 1] += begins[rank];
    return KEEL_OK;
}

/* `slots`, unless NULL, takes the ghost that each entry of `asked` fills. */
static void sort_by_owner(request *wish, keel_index *slots)
{
    keel_gindex *next = wish->begins[KEEL_OWNED]; /* free until the owners hear of this */
    memcpy(next, wish->begins[KEEL_GHOSTS], (size_t)wish->partition->ranks * sizeof *next);
    for (keel_index k = 0; k < wish->count; k++) {
        const int owner = keel_partition_owner(wish->partition, wish->wanted[k]);
        const keel_gindex at = next[owner]++;
        wish->asked[at] = (keel_index)(wish->wanted[k] - wish->partition->begins[owner]);
        if (slots)
            slots[at] = k;
    }
}

static keel_status prepare_request(keel_halo *halo, request *wish)
{
    keel_context *context = halo->context;
    wish->begins[KEEL_OWNED] = KEEL_NEW(keel_gindex, context->size + 1);
    wish->begins[KEEL_GHOSTS] = KEEL_NEW(keel_gindex, context->size + 1);
    wish->asked = KEEL_NEW(keel_index, wish->count);
    KEEL_TRY(keel_halo_memory(context, wish->begins[KEEL_OWNED] && wish->begins[KEEL_GHOSTS] &&
                                           wish->asked));
    bool grouped = true;
    KEEL_TRY(count_by_owner(context, wish, &grouped));
    if (!grouped) {
        halo->lists[KEEL_GHOSTS] = KEEL_NEW(keel_index, wish->count);
        KEEL_TRY(keel_halo_memory(context, halo->lists[KEEL_GHOSTS]));
    }
    sort_by_owner(wish, halo->lists[KEEL_GHOSTS]);
    return KEEL_OK;
}

static int count_partners(const keel_gindex *begins, int ranks)
{
    int count = 0;
    for (int rank = 0; rank < ranks; rank++)
        count += begins[rank + 1] > begins[rank];
    return count;
}

static void add_listed_patches(keel_halo *halo, keel_side side, const keel_gindex *begins)
{
    const keel_index *list = halo->lists[side];
    for (int rank = 0; rank < halo->context->size; rank++) {
        const keel_index count = (keel_index)(begins[rank + 1] - begins[rank]);
        if (count > 0)
            keel_halo_add_patch(
                halo, side,
                (keel_patch){rank, list ? keel_select_list(list + begins[rank], count)
                                        : keel_select_run((keel_index)begins[rank], count)});
    }
}

/* Collective. Tells the owners what is wanted of them. */
static keel_status deliver_request(keel_halo *halo, request *wish)
{
    keel_context *context = halo->context;
    keel_gindex *sent = wish->begins[KEEL_OWNED], *received = wish->begins[KEEL_GHOSTS];
    keel_exchange_begins(context, received, sent);
    halo->sent_count = sent[context->size];
    halo->lists[KEEL_OWNED] = KEEL_NEW(keel_index, halo->sent_count);
    keel_status status = keel_halo_memory(context, halo->lists[KEEL_OWNED]);
    if (status == KEEL_OK)
        status = keel_halo_make_room(halo, count_partners(sent, context->size),
                                     count_partners(received, context->size));
    KEEL_TRY(keel_agree(context, status));
    keel_exchange_items(context, sizeof(keel_index), wish->asked, received, halo->lists[KEEL_OWNED],
                        sent);
    add_listed_patches(halo, KEEL_OWNED, sent);
    add_listed_patches(halo, KEEL_GHOSTS, received);
    keel_halo_find_neighbours(halo);
    return keel_halo_connect(halo);
}

keel_status keel_halo_create(keel_context *context, const keel_partition *partition,
                             const keel_gindex *wanted, keel_index count, keel_element element,
                             keel_halo **halo)
{
    request wish = {.partition = partition, .wanted = wanted, .count = count};
    keel_status status = keel_halo_open(context, element, halo);
    if (status == KEEL_OK)
        status = prepare_request(*halo, &wish);
    status = keel_agree(context, status);
    if (status == KEEL_OK)
        status = deliver_request(*halo, &wish);
    keel_free(wish.begins[KEEL_OWNED]);
    keel_free(wish.begins[KEEL_GHOSTS]);
    keel_free(wish.asked);
    return keel_halo_keep_if(status, halo);
}

const keel_index *keel_halo_sent(const keel_halo *halo, keel_gindex *count)
{
    *count = halo->sent_count;
    return halo->lists[KEEL_OWNED];
}
