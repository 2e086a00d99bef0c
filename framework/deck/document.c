/* Documents from decks, options and overrides. */
#include "deck/document.h"

#include "deck/text_file.h"

#include <stdlib.h>
#include <string.h>

/* Text that is pasted from a web page has these, and no editor shows them. YAML may stumble only
 * on the line after one. */
static bool has_hidden_space(keel_place place)
{
    int line = 1;
    for (const char *at = place.source->text; *at && line <= place.line; line += *at++ == '\n')
        if (line >= place.line - 1 && strncmp(at, "\xC2\xA0", 2) == 0)
            return true;
    return false;
}

void keel_blame(keel_context *context, keel_place place)
{
    if (place.source->text)
        keel_set_message(context, "%s:%d: %s%s", place.source->name, place.line, context->message,
                         has_hidden_space(place) ? " (there is a non-breaking space here)" : "");
    else
        keel_set_message(context, "%s: %s", place.source->name, context->message);
}

keel_status keel_node_create(keel_context *context, keel_document *document, keel_node model,
                             keel_node **node)
{
    if (++document->values > KEEL_DOCUMENT_VALUES)
        return keel_fail_at(context, model.place, "more than the limit of %d keys and values",
                            KEEL_DOCUMENT_VALUES);
    *node = keel_pool_take(&document->pool, sizeof **node);
    KEEL_TRY(keel_allocated(context, *node != NULL, "a deck"));
    **node = model;
    return KEEL_OK;
}

keel_node *keel_node_find(const keel_node *node, const char *key)
{
    if (node->kind != KEEL_NODE_MAP)
        return NULL;
    keel_node *child = node->first;
    while (child && strcmp(child->key, key) != 0)
        child = child->next;
    return child;
}

/* The length of the folder in a deck's path. A deck that comes through a pipe has none. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    const bool piped = strcmp(path, "/dev/stdin") == 0 || strstr(path, "/dev/fd/") == path;
    return slash && !piped ? (int)(slash - path) + 1 : 0;
}

static keel_status parse_deck(keel_context *context, const char *path, const char *text,
                              keel_document *document)
{
    keel_source *source = keel_pool_take(&document->pool, sizeof *source);
    const char *name = keel_pool_print(&document->pool, "%s", path);
    const char *folder = keel_pool_print(&document->pool, "%.*s", folder_length(path), path);
    const char *copy = keel_pool_print(&document->pool, "%s", text);
    KEEL_TRY(keel_allocated(context, source && name && folder && copy, "a deck"));
    *source = (keel_source){.name = name, .folder = folder, .text = copy};
    KEEL_TRY(keel_document_parse(context, document, source, text, &document->root));
    if (document->root->kind == KEEL_NODE_NULL)
        document->root->kind = KEEL_NODE_MAP; /* overrides may fill it */
    if (document->root->kind != KEEL_NODE_MAP)
        return keel_fail_at(context, document->root->place,
                            "not a deck: expected lines of 'key: value', such as 'app: NAME'");
    return KEEL_OK;
}

keel_status keel_document_read(keel_context *context, const char *path, keel_document *document)
{
    char *text = NULL;
    KEEL_TRY(keel_read_text(context, path, &text));
    const keel_status status = parse_deck(context, path, text, document);
    free(text);
    return keel_agree(context, status);
}

keel_status keel_document_from_options(keel_context *context, const char *text,
                                       keel_document *document)
{
    static const keel_source source = {.name = "options", .folder = ""};
    const keel_status status =
        keel_document_parse(context, document, &source, text ? text : "", &document->root);
    if (status == KEEL_OK && document->root->kind == KEEL_NODE_NULL)
        document->root->kind = KEEL_NODE_MAP;
    if (status != KEEL_BAD_INPUT || !text || !strchr(text, ',') || text[0] == '{')
        return status;
    /* "a: 1, b: 2" is YAML only within braces. The line break ends a comment. */
    const char *braced = keel_pool_print(&document->pool, "{%s\n}", text);
    KEEL_TRY(keel_allocated(context, braced != NULL, "options"));
    return keel_document_parse(context, document, &source, braced, &document->root);
}

/* Makes room for keys below a node. Whether its schema allows that is for validation to say. */
static keel_status open_as_mapping(keel_context *context, keel_document *document, keel_node *node,
                                   keel_place place)
{
    if (node->kind == KEEL_NODE_LIST)
        return keel_fail_at(context, place, "a list has no keys; give the whole list");
    if (node->kind == KEEL_NODE_SCALAR) {
        const keel_node type = {
            .kind = KEEL_NODE_SCALAR, .key = "type", .text = node->text, .place = node->place};
        KEEL_TRY(keel_node_create(context, document, type, &node->first));
        node->was_scalar = true;
    }
    node->kind = KEEL_NODE_MAP;
    return KEEL_OK;
}

/* Moves to a mapping's value for a key, which is added if it is absent. */
static keel_status descend(keel_context *context, keel_document *document, const char *key,
                           keel_place place, keel_node **node)
{
    if (!*key)
        return keel_fail_at(context, place, "a key in the path is empty");
    KEEL_TRY(open_as_mapping(context, document, *node, place));
    keel_node **link = &(*node)->first;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    if (!*link)
        KEEL_TRY(
            keel_node_create(context, document, (keel_node){.key = key, .place = place}, link));
    *node = *link;
    return KEEL_OK;
}

/* Nobody comments an override, so the # of "run #2.h5" is part of a name. */
static bool hides_behind_comment(const char *value)
{
    const size_t before = strcspn(value, "'\"\n");
    return *value == '#' || memmem(value, before, " #", 2);
}

keel_status keel_document_override(keel_context *context, keel_document *document,
                                   const char *assignment)
{
    keel_source *source = keel_pool_take(&document->pool, sizeof *source);
    const char *name = keel_pool_print(&document->pool, "override '%.200s'", assignment);
    char *text = keel_pool_print(&document->pool, "%s", assignment);
    KEEL_TRY(keel_allocated(context, source && name && text, "an override"));
    *source = (keel_source){.name = name, .folder = ""};
    const keel_place place = {.source = source};
    char *path = strsep(&text, "=");
    if (!text || !*text) /* an empty value is most often an unset shell variable */
        return keel_fail_at(context, place, "expected key.path=value");
    if (hides_behind_comment(text))
        return keel_fail_at(context, place, "YAML takes # for a comment; put the value in quotes");
    keel_node *value = NULL, *target = document->root;
    KEEL_TRY(keel_document_parse(context, document, source, text, &value));
    while (path)
        KEEL_TRY(descend(context, document, strsep(&path, "."), place, &target));
    value->key = target->key;
    value->next = target->next;
    *target = *value;
    return KEEL_OK;
}

void keel_document_destroy(keel_document *document)
{
    keel_pool_free(document->pool);
    *document = (keel_document){0};
}
