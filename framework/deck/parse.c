/* Builds a document's tree from libyaml's events, refusing what libyaml lets pass. */
#include "deck/document.h"

#include <string.h>
#include <yaml.h>

typedef struct anchor {
    const char *name;
    const keel_node *node;
    const struct anchor *previous;
} anchor;

typedef struct {
    keel_context *context;
    keel_document *document;
    const keel_source *source;
    const char *text;
    yaml_parser_t yaml;
    yaml_event_t event;
    const anchor *anchors; /* of finished nodes only, so that none can contain itself */
} parser;

static keel_place place_of(const parser *self, yaml_mark_t mark)
{
    return (keel_place){self->source, (int)mark.line + 1};
}

/* libyaml gives only a byte offset for bad characters. */
static keel_status fail_on_character(const parser *self)
{
    keel_place place = {self->source, 1};
    for (size_t at = 0; at < self->yaml.problem_offset && self->text[at]; at++)
        place.line += self->text[at] == '\n';
    return keel_fail_at(self->context, place, "%s; the text must be UTF-8", self->yaml.problem);
}

static keel_status fail_on_syntax(const parser *self)
{
    const yaml_parser_t *yaml = &self->yaml;
    const keel_place place = place_of(self, yaml->problem_mark);
    if (yaml->buffer.pointer && *yaml->buffer.pointer == '\t')
        return keel_fail_at(self->context, place, "bad YAML: a tab; indent with spaces");
    if (yaml->context && self->source->text && yaml->context_mark.line != yaml->problem_mark.line)
        return keel_fail_at(self->context, place, "bad YAML: %s %s from line %d", yaml->problem,
                            yaml->context, place_of(self, yaml->context_mark).line);
    return keel_fail_at(self->context, place, "bad YAML: %s", yaml->problem);
}

static keel_status advance(parser *self)
{
    yaml_event_delete(&self->event);
    if (yaml_parser_parse(&self->yaml, &self->event))
        return KEEL_OK;
    KEEL_TRY(keel_allocated(self->context, self->yaml.error != YAML_MEMORY_ERROR, "a deck"));
    return self->yaml.error == YAML_READER_ERROR ? fail_on_character(self) : fail_on_syntax(self);
}

static keel_status check_depth(const parser *self, int depth)
{
    if (depth <= KEEL_DOCUMENT_DEPTH)
        return KEEL_OK;
    return keel_fail_at(self->context, place_of(self, self->event.start_mark),
                        "nested deeper than the limit of %d levels", KEEL_DOCUMENT_DEPTH);
}

/* An alias is a copy, so that an override changes only the place that it names. */
static keel_status copy_tree(parser *self, const keel_node *model, int depth, keel_node **node)
{
    KEEL_TRY(check_depth(self, depth));
    const keel_node copy = {.kind = model->kind,
                            .key = model->key,
                            .text = model->text,
                            .place = place_of(self, self->event.start_mark)};
    KEEL_TRY(keel_node_create(self->context, self->document, copy, node));
    keel_node **link = &(*node)->first;
    for (const keel_node *child = model->first; child; child = child->next) {
        KEEL_TRY(copy_tree(self, child, depth + 1, link));
        link = &(*link)->next;
    }
    return KEEL_OK;
}

static keel_status parse_alias(parser *self, int depth, keel_node **node)
{
    const char *name = (const char *)self->event.data.alias.anchor;
    for (const anchor *known = self->anchors; known; known = known->previous)
        if (strcmp(known->name, name) == 0)
            return copy_tree(self, known->node, depth, node);
    return keel_fail_at(self->context, place_of(self, self->event.start_mark),
                        "the alias *%.200s names no complete value before it", name);
}

static bool spells_null(const char *text)
{
    return !*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static keel_status parse_scalar(parser *self, keel_node *node)
{
    const char *text = (const char *)self->event.data.scalar.value;
    if (strlen(text) != self->event.data.scalar.length)
        return keel_fail_at(self->context, node->place, "a value holds a NUL character");
    if (strlen(text) > KEEL_VALUE_BYTES)
        return keel_fail_at(self->context, node->place,
                            "a value is longer than the limit of %d bytes", KEEL_VALUE_BYTES);
    const bool plain = self->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    node->kind = plain && spells_null(text) ? KEEL_NODE_NULL : KEEL_NODE_SCALAR;
    node->text = keel_pool_print(&self->document->pool, "%s", text);
    return keel_allocated(self->context, node->text != NULL, "a deck");
}

static keel_status parse_node(parser *self, int depth, keel_node **node);

static keel_status parse_list(parser *self, int depth, keel_node *list)
{
    list->kind = KEEL_NODE_LIST;
    for (keel_node **link = &list->first;; link = &(*link)->next) {
        KEEL_TRY(advance(self));
        if (self->event.type == YAML_SEQUENCE_END_EVENT)
            return KEEL_OK;
        KEEL_TRY(parse_node(self, depth + 1, link));
    }
}

/* Within braces, `u: max(x, y)` is the pair `u: max(x` and then a key `y)`. */
static bool cut_at_comma(const keel_node *value)
{
    int open = 0;
    for (const char *at = value->text; at && *at; at++)
        open += (*at == '(') - (*at == ')');
    return open > 0;
}

static keel_status parse_pair(parser *self, int depth, const keel_node *map, keel_node **value)
{
    keel_node *key = NULL;
    KEEL_TRY(parse_node(self, depth, &key));
    if (!key->text)
        return keel_fail_at(self->context, key->place, "a key must be a name");
    const keel_node *earlier = keel_node_find(map, key->text);
    if (earlier && self->source->text)
        return keel_fail_at(self->context, key->place, "the key '%.200s' is repeated from line %d",
                            key->text, earlier->place.line);
    if (earlier)
        return keel_fail_at(self->context, key->place, "the key '%.200s' is repeated", key->text);
    KEEL_TRY(advance(self));
    KEEL_TRY(parse_node(self, depth, value));
    (*value)->key = key->text;
    (*value)->place = key->place;
    return KEEL_OK;
}

static keel_status parse_map(parser *self, int depth, keel_node *map)
{
    const bool braced = self->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    map->kind = KEEL_NODE_MAP;
    for (keel_node *previous = NULL, *value = NULL;; previous = value) {
        KEEL_TRY(advance(self));
        if (self->event.type == YAML_MAPPING_END_EVENT)
            return KEEL_OK;
        KEEL_TRY(parse_pair(self, depth + 1, map, &value));
        *(previous ? &previous->next : &map->first) = value;
        if (braced && previous && cut_at_comma(previous) && value->kind == KEEL_NODE_NULL)
            return keel_fail_at(self->context, previous->place,
                                "%s: within braces, '%.200s' ends at the comma; put the value in "
                                "quotes",
                                previous->key, previous->text);
    }
}

static keel_status parse_content(parser *self, int depth, keel_node *node)
{
    if (self->event.type == YAML_SCALAR_EVENT)
        return parse_scalar(self, node);
    if (self->event.type == YAML_SEQUENCE_START_EVENT)
        return parse_list(self, depth, node);
    return parse_map(self, depth, node);
}

static keel_status parse_anchored(parser *self, int depth, const yaml_char_t *name, keel_node *node)
{
    anchor *added = keel_pool_take(&self->document->pool, sizeof *added);
    const char *copy = keel_pool_print(&self->document->pool, "%s", (const char *)name);
    KEEL_TRY(keel_allocated(self->context, added && copy, "a deck"));
    KEEL_TRY(parse_content(self, depth, node));
    *added = (anchor){copy, node, self->anchors};
    self->anchors = added;
    return KEEL_OK;
}

/* Takes the events from the present one to the node's last. */
static keel_status parse_node(parser *self, int depth, keel_node **node)
{
    KEEL_TRY(check_depth(self, depth));
    if (self->event.type == YAML_ALIAS_EVENT)
        return parse_alias(self, depth, node);
    /* Scalars, lists and mappings begin with the same two members, so one name reads all. */
    const yaml_char_t *name = self->event.data.scalar.anchor, *tag = self->event.data.scalar.tag;
    const keel_node model = {.place = place_of(self, self->event.start_mark)};
    if (tag)
        return keel_fail_at(self->context, model.place, "the tag '%.200s' has no meaning here",
                            (const char *)tag);
    KEEL_TRY(keel_node_create(self->context, self->document, model, node));
    return name ? parse_anchored(self, depth, name, *node) : parse_content(self, depth, *node);
}

static keel_status parse_stream(parser *self, keel_node **root)
{
    KEEL_TRY(advance(self)); /* to the start of the stream */
    KEEL_TRY(advance(self)); /* to the start of a document, if there is one */
    if (self->event.type == YAML_STREAM_END_EVENT)
        return keel_node_create(self->context, self->document,
                                (keel_node){.place = {self->source, 1}}, root);
    KEEL_TRY(advance(self));
    KEEL_TRY(parse_node(self, 0, root));
    KEEL_TRY(advance(self)); /* to the end of the document */
    KEEL_TRY(advance(self));
    if (self->event.type != YAML_STREAM_END_EVENT)
        return keel_fail_at(self->context, place_of(self, self->event.start_mark),
                            "a second YAML document begins here; only one is allowed");
    return KEEL_OK;
}

keel_status keel_document_parse(keel_context *context, keel_document *document,
                                const keel_source *source, const char *text, keel_node **node)
{
    parser self = {.context = context, .document = document, .source = source, .text = text};
    KEEL_TRY(keel_allocated(context, yaml_parser_initialize(&self.yaml), "a deck"));
    yaml_parser_set_input_string(&self.yaml, (const unsigned char *)text, strlen(text));
    const keel_status status = parse_stream(&self, node);
    yaml_event_delete(&self.event);
    yaml_parser_delete(&self.yaml);
    return status;
}
