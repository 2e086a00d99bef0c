/* Building a halo's plan. */
#include "domain/halo_plan.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "domain/exchange.h"

#include <string.h>

static keel_status allocated(keel_context *context, bool succeeded)
{
    return keel_allocated(context, succeeded, "a halo exchange");
}

static keel_status open_plan(keel_context *context, keel_element element, keel_halo **halo)
{
    *halo = NULL;
    if (element.columns < 1)
        return keel_fail(context, KEEL_BAD_INPUT, "a halo's elements have %d columns",
                         element.columns);
    *halo = KEEL_NEW(keel_halo, 1);
    KEEL_TRY(allocated(context, *halo));
    **halo = (keel_halo){.context = context, .element = element};
    return KEEL_OK;
}

static keel_status make_room(keel_halo *halo, int sent_patches, int received_patches)
{
    halo->patches[KEEL_OWNED] = KEEL_NEW(keel_patch, sent_patches);
    halo->patches[KEEL_GHOSTS] = KEEL_NEW(keel_patch, received_patches);
    halo->neighbours =
        KEEL_NEW(keel_neighbour, keel_min(sent_patches + received_patches, halo->context->size));
    return allocated(halo->context,
                     halo->patches[KEEL_OWNED] && halo->patches[KEEL_GHOSTS] && halo->neighbours);
}

/* Keeps the patches by rank, and each rank's in the order given. */
static void add_patch(keel_halo *halo, keel_side side, keel_patch patch)
{
    if (patch.selection.count == 0)
        return;
    keel_patch *patches = halo->patches[side];
    int at = halo->patch_counts[side]++;
    for (; at > 0 && patches[at - 1].rank > patch.rank; at--)
        patches[at] = patches[at - 1];
    patches[at] = patch;
}

/* The neighbour that has the patches for `rank` from next[side] on, which it steps over. */
static keel_neighbour take_patches(const keel_halo *halo, int rank, int *next)
{
    keel_neighbour neighbour = {.channel.rank = rank};
    for (keel_side side = 0; side < KEEL_SIDES; side++) {
        const keel_patch *patches = halo->patches[side];
        const int first = next[side];
        for (; next[side] < halo->patch_counts[side] && patches[next[side]].rank == rank;
             next[side]++)
            neighbour.channel.bytes[side] +=
                (size_t)patches[next[side]].selection.count * keel_element_bytes(halo->element);
        neighbour.sides[side] = (keel_patches){patches + first, next[side] - first};
    }
    const keel_patches ghosts = neighbour.sides[KEEL_GHOSTS];
    neighbour.channel.ghosts_are_a_run =
        ghosts.count == 1 && keel_selection_is_run(&ghosts.patches[0].selection);
    return neighbour;
}

static void find_neighbours(keel_halo *halo)
{
    for (int next[KEEL_SIDES] = {0};;) {
        int rank = halo->context->size;
        for (keel_side side = 0; side < KEEL_SIDES; side++)
            if (next[side] < halo->patch_counts[side])
                rank = (int)keel_min(rank, halo->patches[side][next[side]].rank);
        if (rank == halo->context->size)
            return;
        halo->neighbours[halo->neighbour_count++] = take_patches(halo, rank, next);
    }
}

/* Collective. */
static keel_status connect_neighbours(keel_halo *halo)
{
    keel_context *context = halo->context;
    bool connected = true;
    for (int k = 0; k < halo->neighbour_count; k++)
        if (halo->neighbours[k].channel.rank != context->rank)
            keel_channel_greet(context, &halo->neighbours[k].channel);
    for (int k = 0; k < halo->neighbour_count; k++)
        if (halo->neighbours[k].channel.rank != context->rank)
            connected &= keel_channel_connect(context, &halo->neighbours[k].channel);
    return keel_agree(context, allocated(context, connected));
}

static keel_status close_on_failure(keel_status status, keel_halo **halo)
{
    if (status != KEEL_OK) {
        keel_halo_destroy(*halo);
        *halo = NULL;
    }
    return status;
}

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
    KEEL_TRY(
        allocated(context, wish->begins[KEEL_OWNED] && wish->begins[KEEL_GHOSTS] && wish->asked));
    bool grouped = true;
    KEEL_TRY(count_by_owner(context, wish, &grouped));
    if (!grouped) {
        halo->lists[KEEL_GHOSTS] = KEEL_NEW(keel_index, wish->count);
        KEEL_TRY(allocated(context, halo->lists[KEEL_GHOSTS]));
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
            add_patch(halo, side,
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
    keel_status status = allocated(context, halo->lists[KEEL_OWNED]);
    if (status == KEEL_OK)
        status = make_room(halo, count_partners(sent, context->size),
                           count_partners(received, context->size));
    KEEL_TRY(keel_agree(context, status));
    keel_exchange_items(context, sizeof(keel_index), wish->asked, received, halo->lists[KEEL_OWNED],
                        sent);
    add_listed_patches(halo, KEEL_OWNED, sent);
    add_listed_patches(halo, KEEL_GHOSTS, received);
    find_neighbours(halo);
    return connect_neighbours(halo);
}

keel_status keel_halo_create(keel_context *context, const keel_partition *partition,
                             const keel_gindex *wanted, keel_index count, keel_element element,
                             keel_halo **halo)
{
    request wish = {.partition = partition, .wanted = wanted, .count = count};
    keel_status status = open_plan(context, element, halo);
    if (status == KEEL_OK)
        status = prepare_request(*halo, &wish);
    status = keel_agree(context, status);
    if (status == KEEL_OK)
        status = deliver_request(*halo, &wish);
    keel_free(wish.begins[KEEL_OWNED]);
    keel_free(wish.begins[KEEL_GHOSTS]);
    keel_free(wish.asked);
    return close_on_failure(status, halo);
}

static keel_status copy_patches(keel_halo *halo, const keel_patches *sides)
{
    KEEL_TRY(make_room(halo, sides[KEEL_OWNED].count, sides[KEEL_GHOSTS].count));
    for (keel_side side = 0; side < KEEL_SIDES; side++)
        for (int k = 0; k < sides[side].count; k++) {
            const keel_patch patch = sides[side].patches[k];
            if (patch.rank < 0 || patch.rank >= halo->context->size)
                return keel_fail(halo->context, KEEL_BAD_INPUT, "a halo names rank %d of %d",
                                 patch.rank, halo->context->size);
            add_patch(halo, side, patch);
        }
    find_neighbours(halo);
    return KEEL_OK;
}

/* Differs, all but surely, between two series of patches unless their sizes are the same. */
static uint64_t fingerprint(keel_patches side)
{
    uint64_t print = 0;
    for (int k = 0; k < side.count; k++)
        print = (print + (uint64_t)side.patches[k].selection.count) * 0x9E3779B97F4A7C15U;
    return print;
}

/* Collective. Ends that disagree would wait for each other for ever. `prints` is zeroed room for
 * a number from each rank. */
static keel_status compare_ends(const keel_halo *halo, uint64_t *prints)
{
    keel_context *context = halo->context;
    const keel_neighbour *neighbours = halo->neighbours;
    for (int k = 0; k < halo->neighbour_count; k++)
        prints[neighbours[k].channel.rank] = fingerprint(neighbours[k].sides[KEEL_OWNED]);
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, prints, 1, MPI_UINT64_T, context->communicator);
    for (int k = 0; k < halo->neighbour_count; k++)
        prints[neighbours[k].channel.rank] -= fingerprint(neighbours[k].sides[KEEL_GHOSTS]);
    for (int rank = 0; rank < context->size; rank++)
        if (prints[rank] != 0)
            return keel_fail(context, KEEL_BAD_INPUT,
                             "in a halo, rank %d does not send the patches that rank %d expects",
                             rank, context->rank);
    return KEEL_OK;
}

keel_status keel_halo_from_patches(keel_context *context, keel_patches sent, keel_patches received,
                                   keel_element element, keel_halo **halo)
{
    uint64_t *prints = KEEL_NEW(uint64_t, context->size);
    keel_status status = open_plan(context, element, halo);
    if (status == KEEL_OK)
        status = allocated(context, prints);
    if (status == KEEL_OK)
        status = copy_patches(*halo, (keel_patches[]){sent, received});
    status = keel_agree(context, status);
    if (status == KEEL_OK)
        status = keel_agree(context, compare_ends(*halo, prints));
    if (status == KEEL_OK)
        status = connect_neighbours(*halo);
    keel_free(prints);
    return close_on_failure(status, halo);
}

void keel_halo_destroy(keel_halo *halo)
{
    if (!halo)
        return;
    for (int k = 0; k < halo->neighbour_count; k++)
        keel_channel_close(halo->context, &halo->neighbours[k].channel);
    for (keel_side side = 0; side < KEEL_SIDES; side++) {
        keel_free(halo->patches[side]);
        keel_free(halo->lists[side]);
    }
    keel_free(halo->neighbours);
    keel_free(halo);
}

const keel_index *keel_halo_sent(const keel_halo *halo, keel_gindex *count)
{
    *count = halo->sent_count;
    return halo->lists[KEEL_OWNED];
}
