/* Writes a plan's instructions: the entry, then the loop, each with its exits in line. An exit is
 * a small graph of its own, which flushes the updates that the solution is still waiting for. */
#include "language/planner.h"

void keel_lower_check_memory(keel_lowering *lowering, bool succeeded)
{
    if (lowering->status == KEEL_OK)
        lowering->status = keel_allocated(lowering->context, succeeded, "a method's plan");
}

void keel_lower_refuse(keel_lowering *lowering, int limit, const char *what)
{
    if (lowering->status == KEEL_OK)
        lowering->status = keel_fail(lowering->context, KEEL_BAD_INPUT,
                                     "the method needs more than %d %s", limit, what);
}

void keel_lower_instruction(keel_lowering *lowering, keel_instruction instruction)
{
    keel_lower_check_memory(lowering, KEEL_APPEND(lowering->plan->code, instruction));
}

static int new_scalar(keel_lowering *self, double value)
{
    if (self->plan->scalars.count == INT16_MAX)
        keel_lower_refuse(self, INT16_MAX, "scalars");
    keel_lower_check_memory(self, KEEL_APPEND(self->plan->scalars, value));
    return self->plan->scalars.count - 1;
}

/* A scalar is worked out when it is first asked for. Returns its slot. */
int keel_lower_scalar(keel_lowering *lowering, int term)
{
    keel_fate *fate = &lowering->schedule.fates[term];
    const keel_term *scalar = &lowering->schedule.graph->at[term];
    if (fate->place != KEEL_NOWHERE)
        return fate->place;
    int slots[KEEL_OPERANDS] = {0};
    for (int k = 0; k < KEEL_OPERANDS && scalar->in[k] != KEEL_NO_TERM; k++)
        slots[k] = keel_lower_scalar(lowering, scalar->in[k]);
    fate->place = new_scalar(lowering, scalar->number);
    if (scalar->op != KEEL_OP_CONSTANT)
        keel_lower_instruction(lowering, (keel_instruction){(int)scalar->op, fate->place, slots[0],
                                                            slots[1], slots[2]});
    return fate->place;
}

/* Puts inputs where their terms say, and keeps the sums side by side. */
static void bind_inputs(keel_lowering *self)
{
    self->first_pending_sum = self->next_sum = self->plan->scalars.count;
    for (int i = 0; i < self->schedule.graph->count; i++) {
        const keel_term *term = &self->schedule.graph->at[i];
        keel_fate *fate = &self->schedule.fates[i];
        if (keel_is_input(term) || term->op == KEEL_OP_GIVEN)
            fate->place = term->place;
        if (term->op == KEEL_OP_VECTOR_INPUT && fate->uses > 0) {
            fate->home = term->place;
            self->freed_at[term->place] = KEEL_IN_USE;
        }
        if (term->op == KEEL_OP_DOT && fate->in_main)
            new_scalar(self, 0);
    }
}

static void add_application(keel_lowering *self, int index)
{
    const keel_term *term = &self->schedule.graph->at[index];
    const int from = self->schedule.fates[term->in[0]].place;
    keel_lower_instruction(self, (keel_instruction){KEEL_DO_APPLY, keel_lower_claim(self, index),
                                                    from, term->transposed, 0});
    keel_lower_release(self, term->in[0]);
    if (term->transposed)
        self->plan->transposes_preconditioner = true;
}

/* Whether the next reduction will hold no sums but those that exist after this pass. */
static bool ends_sums(const keel_schedule *schedule, int pass)
{
    while (!schedule->sweeps[pass].reduces)
        if (schedule->sweeps[++pass].has_sums)
            return false;
    return true;
}

/* A reduction begins as soon as its sums are complete, and ends when one of them is needed. */
static void add_reduction(keel_lowering *self, int pass)
{
    const keel_sweep *sweep = &self->schedule.sweeps[pass];
    keel_instruction sum = {.a = self->first_pending_sum,
                            .b = self->next_sum - self->first_pending_sum};
    if (sweep->reduces) {
        sum.code = sweep->has_sums ? KEEL_DO_SUM : KEEL_DO_END_SUM;
        self->first_pending_sum = self->next_sum;
    } else if (sweep->has_sums && ends_sums(&self->schedule, pass)) {
        sum.code = KEEL_DO_BEGIN_SUM;
    } else {
        return;
    }
    if (self->distributed)
        keel_lower_instruction(self, sum);
}

static void lower_graph(keel_lowering *self, keel_flow *graph);

/* The exit's graph, whose inputs are where the main one has left them. */
static void extract_exit(keel_lowering *self, int event, keel_flow *exit)
{
    keel_flow *graph = self->schedule.graph;
    keel_schedule_mark_exit(&self->schedule, event);
    for (int i = 0; i < event; i++) {
        keel_term *term = &graph->at[i];
        if (!term->marked || term->image != i)
            continue;
        term->image = keel_flow_add_input(exit, term, self->schedule.fates[i].place);
        if (keel_is_vector(term))
            keel_lower_release(self, i);
    }
    keel_flow_copy_marked(graph, exit);
    keel_flow_add_output(exit, graph->at[graph->at[event].in[1]].image, 0);
}

static keel_lowering lowering_like(const keel_lowering *model)
{
    return (keel_lowering){.context = model->context,
                           .plan = model->plan,
                           .distributed = model->distributed,
                           .status = model->status};
}

static void add_exit(keel_lowering *self, int event)
{
    keel_flow exit;
    keel_lower_check_memory(
        self, keel_flow_create(self->context, KEEL_COPY_GROWTH * event + 1, &exit) == KEEL_OK);
    if (self->status == KEEL_OK) {
        extract_exit(self, event, &exit);
        keel_lowering inner = lowering_like(self);
        lower_graph(&inner, &exit);
        if (inner.status == KEEL_OK) {
            const int solution = inner.schedule.fates[exit.at[exit.count - 1].in[0]].place;
            keel_lower_instruction(&inner, (keel_instruction){KEEL_DO_STOP, .a = solution});
        }
        keel_schedule_destroy(&inner.schedule);
        self->status = inner.status;
    }
    free(exit.at);
}

static void add_event(keel_lowering *self, int index)
{
    const keel_term *event = &self->schedule.graph->at[index];
    const keel_instruction test = {
        .code = KEEL_DO_CHECK + (int)(event->op - KEEL_OP_CHECK),
        .a = keel_lower_scalar(self, event->in[0]),
        .b = event->advances,
        .c = event->op == KEEL_OP_CHECK ? event->is_main : event->place,
    };
    const int position = self->plan->code.count;
    keel_lower_instruction(self, test);
    if (event->in[1] != KEEL_NO_TERM)
        add_exit(self, index);
    if (self->status == KEEL_OK)
        self->plan->code.at[position].to = self->plan->code.count;
}

static void lower_graph(keel_lowering *self, keel_flow *graph)
{
    keel_lower_check_memory(self,
                            keel_schedule_create(self->context, graph, &self->schedule) == KEEL_OK);
    if (self->status == KEEL_OK)
        bind_inputs(self);
    const keel_fate *fates = self->schedule.fates;
    for (int pass = 0; self->status == KEEL_OK && pass < self->schedule.passes; pass++) {
        keel_lower_pass(self, pass);
        for (int i = 0; i < graph->count; i++)
            if (graph->at[i].op == KEEL_OP_PRECONDITION && fates[i].stage / 2 == pass)
                add_application(self, i);
        add_reduction(self, pass);
        for (int i = 0; i < graph->count; i++)
            if (keel_is_event(&graph->at[i]) && fates[i].stage / 2 == pass)
                add_event(self, i);
    }
}

/* Where a value is carried between iterations, and where an iteration leaves it. */
typedef struct {
    bool is_vector;
    int wanted, found;
} carriage;

static void locate_outputs(keel_lowering *self, carriage *carried)
{
    const keel_flow *graph = self->schedule.graph;
    for (int i = 0; i < graph->count; i++) {
        if (graph->at[i].op != KEEL_OP_OUTPUT)
            continue;
        const int value = graph->at[i].in[0];
        carriage *own = &carried[graph->at[i].place];
        own->is_vector = keel_is_vector(&graph->at[value]);
        own->found =
            own->is_vector ? self->schedule.fates[value].place : keel_lower_scalar(self, value);
    }
}

static void carry_outputs(keel_lowering *self, carriage *carried, int count)
{
    for (int k = 0; k < count; k++) {
        const carriage own = carried[k];
        if (own.found == own.wanted)
            continue;
        keel_lower_instruction(
            self, own.is_vector ? (keel_instruction){KEEL_DO_SWAP, .a = own.found, .b = own.wanted}
                                : (keel_instruction){KEEL_OP_MOVE, own.wanted, .a = own.found});
        for (int other = k + 1; own.is_vector && other < count; other++)
            if (carried[other].is_vector && carried[other].found == own.wanted)
                carried[other].found = own.found;
    }
}

/* The entry decides where the carried values live. */
static keel_status lower_iteration(const keel_lowering *model, keel_flow *graph, bool is_entry,
                                   carriage *carried, int count)
{
    keel_lowering self = lowering_like(model);
    for (int i = 0; !is_entry && i < count; i++)
        graph->at[i].place = carried[i].wanted;
    lower_graph(&self, graph);
    if (self.status == KEEL_OK) {
        locate_outputs(&self, carried);
        for (int k = 0; is_entry && k < count; k++)
            carried[k].wanted = carried[k].is_vector ? carried[k].found : new_scalar(&self, 0);
        carry_outputs(&self, carried, count);
        self.plan->loop = is_entry ? self.plan->code.count + 1 : self.plan->loop;
        keel_lower_instruction(&self, (keel_instruction){KEEL_DO_REPEAT, .to = self.plan->loop});
    }
    keel_schedule_destroy(&self.schedule);
    return self.status;
}

static void link_steps(keel_plan *plan)
{
    for (int i = 0; i < plan->passes.count; i++) {
        keel_pass *pass = &plan->passes.at[i].pass;
        pass->before.steps = plan->steps.at + plan->passes.at[i].first_step;
        pass->after.steps = pass->before.steps + pass->before.count;
    }
}

static keel_status lower_rotation(const keel_lowering *model, keel_rotation *rotation)
{
    carriage *carried = calloc((size_t)rotation->carried + 1, sizeof(carriage));
    keel_status status = keel_allocated(model->context, carried, "a method's plan");
    if (status == KEEL_OK)
        status = lower_iteration(model, &rotation->entry, true, carried, rotation->carried);
    if (status == KEEL_OK)
        status = lower_iteration(model, &rotation->steady, false, carried, rotation->carried);
    if (status == KEEL_OK)
        link_steps(model->plan);
    free(carried);
    return status;
}

keel_status keel_plan_create(keel_context *context, const keel_recurrence *recurrence,
                             keel_shape shape, keel_plan *plan)
{
    *plan = (keel_plan){.vector_count = KEEL_RESIDUAL + 1};
    const keel_lowering model = {
        .context = context, .plan = plan, .distributed = shape.distributed};
    keel_rotation rotation;
    keel_status status = keel_rotate(context, recurrence, shape, &rotation);
    if (status == KEEL_OK)
        status = lower_rotation(&model, &rotation);
    keel_rotation_destroy(&rotation);
    return status;
}

void keel_plan_destroy(keel_plan *plan)
{
    free(plan->code.at);
    free(plan->passes.at);
    free(plan->steps.at);
    free(plan->factors.at);
    free(plan->scalars.at);
    *plan = (keel_plan){0};
}
