/* Rotates a method's loop. The updates that follow an iteration's last reduction would need a pass
 * of their own, so they are put off: as the iteration's tail they join the first pass of the next.
 * So do updates that no anchor needs, if the tail reads their operands anyway.
 *
 * What the tail reads is carried from one iteration to the next. Any choice of tail is correct;
 * the choice only decides the cost. */
#include "language/planner.h"

#include "base/numbers.h"

typedef struct {
    bool live;      /* an event depends on it, in this iteration or a later one */
    bool demanded;  /* an anchor of this iteration does */
    int level;      /* the reductions that lie before it, one after another */
    bool read_late; /* by an update that follows the last reduction */
    bool deferred, in_tail, carried;
} role;

typedef struct {
    bool is_read; /* by the iteration that it enters */
    int incoming; /* the term that holds it then */
} variable;

typedef struct {
    keel_flow start, body;
    role *roles; /* of the body's terms */
    variable *variables;
} rotator;

static void mark_events(keel_flow *graph)
{
    for (int i = 0; i < graph->count; i++)
        graph->at[i].marked = graph->at[i].marked || keel_is_event(&graph->at[i]);
}

static bool is_read(const rotator *self, const keel_term *output)
{
    return output->op == KEEL_OP_OUTPUT && self->variables[output->place].is_read;
}

static void find_live(rotator *self)
{
    keel_flow *body = &self->body;
    mark_events(body);
    for (bool grew = true; grew;) {
        keel_flow_mark_operands(body);
        grew = false;
        for (int i = 0; i < body->count; i++) {
            self->roles[i].live = body->at[i].marked;
            if (keel_is_input(&body->at[i]))
                self->variables[body->at[i].place].is_read = body->at[i].marked;
            if (!body->at[i].marked && is_read(self, &body->at[i]))
                grew = body->at[i].marked = true;
        }
    }
}

static void find_demanded(rotator *self)
{
    keel_flow *body = &self->body;
    for (int i = 0; i < body->count; i++)
        body->at[i].marked = self->roles[i].live && keel_is_anchor(&body->at[i]);
    keel_flow_mark_operands(body);
    for (int i = 0; i < body->count; i++)
        self->roles[i].demanded = body->at[i].marked;
}

/* Returns the highest. */
static int find_levels(rotator *self)
{
    int highest = 0;
    for (int i = 0; i < self->body.count; i++) {
        role *own = &self->roles[i];
        EACH_OPERAND (operand, &self->body.at[i])
            own->level = (int)keel_max(own->level, self->roles[operand].level);
        own->level += self->body.at[i].op == KEEL_OP_DOT;
        highest = own->live ? (int)keel_max(highest, own->level) : highest;
    }
    return highest;
}

static bool can_wait(const rotator *self, int index)
{
    const role *own = &self->roles[index];
    return own->live && !own->demanded && keel_is_pointwise(&self->body.at[index]);
}

/* Whether putting an update off keeps no vector alive for longer. */
static bool waits_for_free(const rotator *self, int index)
{
    bool is_free = true;
    EACH_OPERAND (operand, &self->body.at[index]) {
        const int source = keel_flow_source(&self->body, operand);
        const role *read = &self->roles[source];
        if (keel_is_vector(&self->body.at[source]) && self->body.at[source].op != KEEL_OP_GIVEN)
            is_free = is_free && (read->read_late || !read->demanded);
    }
    return is_free;
}

static void find_deferred(rotator *self)
{
    const keel_flow *body = &self->body;
    const int highest = find_levels(self);
    for (int i = 0; i < body->count; i++) {
        self->roles[i].deferred = can_wait(self, i) && self->roles[i].level == highest;
        if (self->roles[i].deferred)
            EACH_OPERAND (operand, &body->at[i])
                self->roles[keel_flow_source(body, operand)].read_late = true;
    }
    for (int i = 0; i < body->count; i++) {
        const keel_op op = body->at[i].op;
        const bool is_cheap = body->at[i].recomputed || op == KEEL_OP_GIVEN ||
                              op == KEEL_OP_CONSTANT || op == KEEL_OP_NEGATE;
        if (is_cheap || (can_wait(self, i) && waits_for_free(self, i)))
            self->roles[i].deferred = true;
    }
}

/* Returns their number. */
static int find_carried(rotator *self)
{
    int count = 0;
    for (int i = self->body.count - 1; i >= 0; i--) {
        role *own = &self->roles[i];
        const bool is_root = own->live && self->body.at[i].op == KEEL_OP_OUTPUT;
        own->carried = own->in_tail && !own->deferred;
        count += own->carried;
        if (is_root || (own->in_tail && own->deferred))
            EACH_OPERAND (operand, &self->body.at[i])
                self->roles[operand].in_tail = true;
    }
    return count;
}

/* Copies the values that a section hands on, besides what is marked already. */
static void copy_incoming(rotator *self, keel_flow *section, keel_flow *to)
{
    for (int i = 0; i < section->count; i++)
        if (is_read(self, &section->at[i]))
            section->at[section->at[i].in[0]].marked = true;
    keel_flow_copy_marked(section, to);
    for (int i = 0; i < section->count; i++)
        if (section->at[i].op == KEEL_OP_OUTPUT)
            self->variables[section->at[i].place].incoming =
                section->at[section->at[i].in[0]].image;
}

/* Each carried vector needs storage of its own, and a carried scalar must not be overwritten
 * before another has been set from it. */
static bool needs_copy(const keel_flow *graph, int value, int place)
{
    const keel_term *term = &graph->at[value];
    if (!keel_is_vector(term))
        return term->op == KEEL_OP_SCALAR_INPUT && term->place != place;
    for (int i = value; i < graph->count; i++)
        if (graph->at[i].op == KEEL_OP_OUTPUT && graph->at[i].in[0] == value)
            return true;
    return term->op == KEEL_OP_GIVEN;
}

static void carry(keel_flow *graph, int value, int place)
{
    if (needs_copy(graph, value, place)) {
        const keel_op op = keel_is_vector(&graph->at[value]) ? KEEL_OP_COPY : KEEL_OP_MOVE;
        value = keel_flow_add(graph, keel_term_of(op, value, KEEL_NO_TERM, KEEL_NO_TERM));
    }
    keel_flow_add_output(graph, value, place);
}

static void add_iteration(rotator *self, keel_flow *to)
{
    keel_flow *body = &self->body;
    for (int i = 0; i < body->count; i++) {
        keel_term *term = &body->at[i];
        term->marked = self->roles[i].carried || keel_is_event(term);
        term->image = keel_is_input(term) ? self->variables[term->place].incoming : KEEL_NO_TERM;
    }
    keel_flow_copy_marked(body, to);
    for (int i = 0, place = 0; i < body->count; i++)
        if (self->roles[i].carried)
            carry(to, body->at[i].image, place++);
}

static void build_entry(rotator *self, keel_flow *entry)
{
    mark_events(&self->start);
    copy_incoming(self, &self->start, entry);
    add_iteration(self, entry);
}

static void build_steady(rotator *self, keel_flow *steady)
{
    keel_flow *body = &self->body;
    keel_flow_unmark(body);
    for (int i = 0, place = 0; i < body->count; i++)
        if (self->roles[i].carried)
            body->at[i].image = keel_flow_add_input(steady, &body->at[i], place++);
    copy_incoming(self, body, steady);
    add_iteration(self, steady);
}

static keel_status rotate(keel_context *context, rotator *self, int variables,
                          keel_rotation *rotation)
{
    self->roles = calloc((size_t)self->body.count, sizeof(role));
    self->variables = calloc((size_t)variables, sizeof(variable));
    KEEL_TRY(keel_allocated(context, self->roles && self->variables, "a method's plan"));
    find_live(self);
    find_demanded(self);
    find_deferred(self);
    rotation->carried = find_carried(self);
    const int terms = (int)keel_max(self->start.count, self->body.count) + self->body.count;
    const int room = KEEL_COPY_GROWTH * (terms + rotation->carried);
    KEEL_TRY(keel_flow_create(context, room, &rotation->entry));
    KEEL_TRY(keel_flow_create(context, room, &rotation->steady));
    build_entry(self, &rotation->entry);
    build_steady(self, &rotation->steady);
    return KEEL_OK;
}

keel_status keel_rotate(keel_context *context, const keel_recurrence *recurrence, keel_shape shape,
                        keel_rotation *rotation)
{
    *rotation = (keel_rotation){0};
    rotator self = {0};
    keel_status status = keel_specialise(context, &recurrence->start, shape, true, &self.start);
    if (status == KEEL_OK)
        status = keel_specialise(context, &recurrence->repeat, shape, false, &self.body);
    if (status == KEEL_OK)
        status = rotate(context, &self, recurrence->names.count, rotation);
    free(self.start.at);
    free(self.body.at);
    free(self.roles);
    free(self.variables);
    return status;
}

void keel_rotation_destroy(keel_rotation *rotation)
{
    free(rotation->entry.at);
    free(rotation->steady.at);
}
