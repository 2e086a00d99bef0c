#include "language/flow.h"

keel_status keel_flow_create(keel_context *context, int room, keel_flow *graph)
{
    *graph = (keel_flow){.at = malloc((size_t)room * sizeof(keel_term)), .room = room};
    return keel_allocated(context, graph->at, "a method's plan");
}

int keel_flow_add_input(keel_flow *graph, const keel_term *model, int place)
{
    keel_term input =
        keel_leaf(keel_is_vector(model) ? KEEL_OP_VECTOR_INPUT : KEEL_OP_SCALAR_INPUT, place);
    input.name = model->name;
    return keel_flow_add(graph, input);
}

void keel_flow_add_output(keel_flow *graph, int value, int place)
{
    keel_term output = keel_leaf(KEEL_OP_OUTPUT, place);
    output.in[0] = value;
    keel_flow_add(graph, output);
}

int keel_flow_source(const keel_flow *graph, int index)
{
    return graph->at[index].recomputed ? graph->at[index].in[0] : index;
}

void keel_flow_unmark(keel_flow *graph)
{
    for (int i = 0; i < graph->count; i++) {
        graph->at[i].marked = false;
        graph->at[i].image = KEEL_NO_TERM;
    }
}

static bool awaits_copy(const keel_term *term)
{
    return term->marked && term->image == KEEL_NO_TERM;
}

void keel_flow_mark_operands(keel_flow *graph)
{
    for (int i = graph->count - 1; i >= 0; i--)
        if (awaits_copy(&graph->at[i]))
            EACH_OPERAND (operand, &graph->at[i])
                graph->at[operand].marked = true;
}

void keel_flow_copy_marked(keel_flow *from, keel_flow *to)
{
    keel_flow_mark_operands(from);
    for (int i = 0; i < from->count; i++) {
        if (!awaits_copy(&from->at[i]))
            continue;
        keel_term copy = from->at[i];
        for (int k = 0; k < KEEL_OPERANDS; k++) {
            if (copy.in[k] == KEEL_NO_TERM)
                continue;
            const int image = from->at[copy.in[k]].image;
            copy.in[k] = to->at[image].recomputed ? keel_flow_add(to, to->at[image]) : image;
        }
        from->at[i].image = keel_flow_add(to, copy);
    }
}
