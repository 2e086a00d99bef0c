/* A YAML document as a tree that remembers where each value was written. Only keel_document_read
 * is collective. */
#ifndef KEEL_DECK_DOCUMENT_H
#define KEEL_DECK_DOCUMENT_H

#include "context/context.h"
#include "deck/pool.h"

enum {
    KEEL_DOCUMENT_DEPTH = 32,
    KEEL_DOCUMENT_VALUES = 20000, /* with aliases expanded */
    KEEL_VALUE_BYTES = 65536,
};

/* A deck, an override or a caller's options. */
typedef struct {
    const char *name;
    const char *folder; /* what relative input paths start from: empty, or ending in a slash */
    const char *text;   /* of a deck, whose places have lines; else NULL */
} keel_source;

typedef struct {
    const keel_source *source;
    int line;
} keel_place;

typedef enum { KEEL_NODE_NULL, KEEL_NODE_SCALAR, KEEL_NODE_LIST, KEEL_NODE_MAP } keel_node_kind;

typedef struct keel_node {
    keel_node_kind kind;
    const char *key; /* within a mapping */
    const char *text;
    keel_place place;
    bool was_scalar; /* an override went through `x: name`, and made it `x: {type: name}` */
    struct keel_node *first, *next;
} keel_node;

/* Starts zeroed, and is to be destroyed after a failure too. */
typedef struct {
    keel_pool pool;
    keel_node *root;
    int values;
} keel_document;

/* Collective. */
keel_status keel_document_read(keel_context *context, const char *path, keel_document *document);

/* From a caller's options, where a mapping's outer braces may be left out. NULL is as "". */
keel_status keel_document_from_options(keel_context *context, const char *text,
                                       keel_document *document);

/* Applies "key.path=value", whose value is YAML and replaces all that stood at the path. */
keel_status keel_document_override(keel_context *context, keel_document *document,
                                   const char *assignment);

void keel_document_destroy(keel_document *document);

/* A tree in the document's memory, from text and a source that outlives the document. */
keel_status keel_document_parse(keel_context *context, keel_document *document,
                                const keel_source *source, const char *text, keel_node **node);

/* A copy of `model` in the document's memory, counted against its limit. */
keel_status keel_node_create(keel_context *context, keel_document *document, keel_node model,
                             keel_node **node);

/* NULL if the node is not a mapping or lacks the key. */
keel_node *keel_node_find(const keel_node *node, const char *key);

/* Puts the place before the context's message. */
void keel_blame(keel_context *context, keel_place place);

#define keel_fail_at(context, place, ...)                                                          \
    (keel_set_message(context, __VA_ARGS__), keel_blame(context, place), KEEL_BAD_INPUT)

#endif
