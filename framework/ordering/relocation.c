#include "ordering/relocation.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "ordering/graph.h"
#include "ordering/staging.h"

#include <string.h>

enum { GROUP = 16, LONGEST_RANKED_ROW = 256 };

typedef struct {
    keel_router *router;
    const keel_gindex *map;
    const keel_rows *from;
    keel_rows *to;
    keel_staging staging;
    keel_gindex *columns; /* the new ones of a round's rows, */
    int32_t *narrow;      /* and the same in 32 bits, with a group to spare */
    bool unsorted;        /* some rows were too long or wide to be sorted on their way */
} relocation;

/* A row travels in 8-byte words: this header, its values if it has any, and its columns. */
typedef struct {
    keel_gindex row, length;
} header;

static keel_gindex value_words(const keel_rows *to, keel_gindex length)
{
    return to->values ? length : 0;
}

static keel_gindex row_words(const keel_rows *to, keel_gindex length)
{
    return 2 + value_words(to, length) + (to->wide ? length : (length + 1) / 2);
}

/* Each entry goes to the place given by the number of smaller columns. That is quadratic, but it
 * has no branch to mispredict and compares four columns at a time. */
static void sort_short_row(const int32_t *columns, const double *values, int length,
                           int32_t *sorted_columns, double *sorted_values)
{
    typedef int32_t four __attribute__((vector_size(4 * sizeof(int32_t))));
    for (int first = 0; first < length; first += GROUP) {
        four group[GROUP / 4], smaller[GROUP / 4] = {{0}};
        memcpy(group, columns + first, sizeof group);
        for (int other = 0; other < length; other++)
            for (int part = 0; part < GROUP / 4; part++)
                smaller[part] -= group[part] > columns[other];
        int32_t places[GROUP];
        memcpy(places, smaller, sizeof places);
        for (int k = 0; k < GROUP && first + k < length; k++) {
            sorted_columns[places[k]] = columns[first + k];
            sorted_values[places[k]] = values[first + k];
        }
    }
}

/* `values` is NULL for a graph. */
static void write_row(relocation *self, keel_index row, keel_gindex round_base, void *columns,
                      double *values)
{
    const keel_gindex at = self->from->starts[row], length = keel_degree(self->from, row);
    const bool wide = self->to->wide;
    if (values && !wide && length <= LONGEST_RANKED_ROW) {
        sort_short_row(self->narrow + (at - round_base), self->from->values + at, (int)length,
                       columns, values);
        return;
    }
    if (wide)
        memcpy(columns, self->columns + (at - round_base), (size_t)length * sizeof(keel_gindex));
    else
        memcpy(columns, self->narrow + (at - round_base), (size_t)length * sizeof(int32_t));
    if (values) {
        memcpy(values, self->from->values + at, (size_t)length * sizeof *values);
        self->unsorted = true;
    }
}

static keel_status renumber_columns(relocation *self, keel_index begin, keel_index end)
{
    const keel_rows from = *self->from;
    const keel_gindex base = from.starts[begin], count = from.starts[end] - base;
    keel_gindex *columns = self->columns;
    for (keel_gindex k = 0; k < count; k++)
        columns[k] = keel_rows_column(&from, base + k);
    KEEL_TRY(keel_router_look_up(self->router, &from.partition, self->map, columns, count));
    for (keel_gindex k = 0; k < count; k++)
        self->narrow[k] = (int32_t)columns[k];
    return KEEL_OK;
}

/* Rows that stay on this rank are stored at once, and the others packed. */
static void dispatch_row(relocation *self, keel_index row, keel_gindex round_base)
{
    keel_rows *to = self->to;
    const int owner = keel_partition_owner(&to->partition, self->map[row]);
    const header about = {self->map[row] - to->partition.begins[owner],
                          keel_degree(self->from, row)};
    if (owner == self->router->context->rank) {
        const keel_gindex at = keel_stage(&self->staging, (keel_index)about.row, about.length);
        write_row(self, row, round_base, keel_rows_columns_at(to, at),
                  to->values ? to->values + at : NULL);
        return;
    }
    header *record = (header *)((double *)self->router->sent.data + self->router->next[owner]);
    double *values = (double *)(record + 1);
    self->router->next[owner] += row_words(to, about.length);
    *record = about;
    write_row(self, row, round_base, values + value_words(to, about.length),
              to->values ? values : NULL);
}

static void store_arrivals(relocation *self)
{
    keel_rows *to = self->to;
    for (keel_gindex word = 0; word < self->router->received_count;) {
        const header *record = (const header *)((double *)self->router->received.data + word);
        const double *values = (const double *)(record + 1);
        const keel_gindex at = keel_stage(&self->staging, (keel_index)record->row, record->length);
        memcpy(keel_rows_columns_at(to, at), values + value_words(to, record->length),
               (size_t)record->length * keel_rows_column_bytes(to));
        if (to->values)
            memcpy(to->values + at, values, (size_t)record->length * sizeof *values);
        word += row_words(to, record->length);
    }
}

static keel_status move_round(relocation *self, keel_index begin, keel_index end)
{
    keel_router *router = self->router;
    KEEL_TRY(renumber_columns(self, begin, end));
    for (keel_index row = begin; row < end; row++)
        router->next[keel_partition_owner(&self->to->partition, self->map[row])] +=
            row_words(self->to, keel_degree(self->from, row));
    router->next[router->context->rank] = 0;
    const bool reserved = keel_router_reserve(router, sizeof(double));
    for (keel_index row = begin; reserved && row < end; row++)
        dispatch_row(self, row, self->from->starts[begin]);
    KEEL_TRY(keel_router_deliver(router, sizeof(double), reserved));
    store_arrivals(self);
    return KEEL_OK;
}

/* A round takes at least one row, however long. */
static keel_index round_end(const relocation *self, keel_index begin)
{
    const keel_rows *from = self->from;
    const keel_gindex most = keel_min(self->router->round, from->partition.count - begin);
    const keel_gindex fitting = keel_lower_bound(from->starts + begin + 1, most,
                                                 from->starts[begin] + self->router->round + 1);
    return begin + (keel_index)keel_min(most, keel_max(fitting, 1));
}

static keel_status create_target(relocation *self, const keel_partition *to, bool with_values)
{
    keel_gindex *lengths = NULL, entries = 0;
    keel_status status = keel_router_sum_lengths(self->router, self->from, self->map, to, &lengths);
    for (keel_index row = 0; status == KEEL_OK && row < to->count; row++)
        entries += lengths[row];
    if (status == KEEL_OK)
        status = (with_values ? keel_rows_create : keel_graph_create)(self->router->context,
                                                                      to->count, entries, self->to);
    for (keel_index row = 0; status == KEEL_OK && row < to->count; row++)
        self->to->starts[row + 1] = self->to->starts[row] + lengths[row];
    keel_free(lengths);
    return status;
}

/* `consumed` is NULL for a graph, or else the source, which then dwindles to nothing. */
static keel_status move_rows(relocation *self, const keel_partition *to, keel_rows *consumed)
{
    keel_context *context = self->router->context;
    const keel_index count = self->from->partition.count;
    KEEL_TRY(create_target(self, to, consumed));
    keel_gindex longest = keel_min(self->router->round, keel_rows_entries(self->from));
    for (keel_index row = 0; row < count; row++)
        longest = keel_max(longest, keel_degree(self->from, row));
    self->columns = KEEL_NEW(keel_gindex, longest);
    self->narrow = KEEL_NEW(int32_t, longest + GROUP);
    KEEL_TRY(keel_ordering_memory(context, keel_staging_open(self->to, &self->staging) &&
                                               self->columns && self->narrow));
    for (keel_index begin = 0, end = 0; keel_anywhere(context, begin < count); begin = end) {
        end = round_end(self, begin);
        KEEL_TRY(move_round(self, begin, end));
        if (consumed) {
            keel_rows_discard_front(consumed, end);
            keel_discard_front(consumed->starts, (size_t)end * sizeof *consumed->starts);
        }
    }
    return KEEL_OK;
}

static keel_status relocate(relocation *self, const keel_partition *to, keel_rows *consumed)
{
    *self->to = (keel_rows){0};
    const keel_status status = move_rows(self, to, consumed);
    keel_free(self->columns);
    keel_free(self->narrow);
    if (consumed)
        keel_rows_destroy(consumed);
    if (status == KEEL_OK)
        keel_staging_settle(&self->staging);
    keel_staging_close(&self->staging);
    if (status != KEEL_OK)
        keel_rows_destroy(self->to);
    else if (keel_anywhere(self->router->context, self->unsorted))
        keel_rows_normalise(self->to);
    return status;
}

keel_status keel_relocate_rows(keel_router *router, const keel_gindex *map,
                               const keel_partition *to, keel_rows *rows)
{
    keel_rows source = *rows;
    relocation self = {.router = router, .map = map, .from = &source, .to = rows};
    return relocate(&self, to, &source);
}

keel_status keel_relocate_graph(keel_router *router, const keel_gindex *map,
                                const keel_partition *to, const keel_rows *graph, keel_rows *copy)
{
    relocation self = {.router = router, .map = map, .from = graph, .to = copy};
    return relocate(&self, to, NULL);
}
