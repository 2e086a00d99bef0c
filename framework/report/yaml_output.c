#include "report/yaml_output.h"

#include "context/context.h"
#include "deck/scalars.h"
#include "report/json.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* The functions that add a node return its number in the document, or 0 if memory runs out. */

static int add_scalar(yaml_document_t *yaml, const char *text, yaml_scalar_style_t style)
{
    return yaml_document_add_scalar(yaml, NULL, (const yaml_char_t *)text, -1, style);
}

/* libyaml quotes what would break the syntax, but not what would read as another type. */
static int add_text(yaml_document_t *yaml, const char *text)
{
    bool truth = false;
    const bool plain = (isalpha((unsigned char)*text) || *text == '/') &&
                       !keel_text_to_boolean(text, &truth) && strcasecmp(text, "null") != 0;
    return add_scalar(yaml, text, plain ? YAML_ANY_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

/* The fewest digits that give the number back. YAML 1.1 takes a real without a point for text. */
static int add_real(yaml_document_t *yaml, double number)
{
    char digits[32], text[40];
    for (int count = 15; count <= 17; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    const int mantissa = (int)strcspn(digits, "e");
    snprintf(text, sizeof text, "%.*s%s%s", mantissa, digits, strchr(digits, '.') ? "" : ".0",
             digits + mantissa);
    return add_scalar(yaml, text, YAML_PLAIN_SCALAR_STYLE);
}

static int add_value(yaml_document_t *yaml, json_t *value);

static int add_list(yaml_document_t *yaml, const json_t *array)
{
    const int list = yaml_document_add_sequence(yaml, NULL, YAML_FLOW_SEQUENCE_STYLE);
    for (size_t index = 0; list && index < json_array_size(array); index++) {
        const int item = add_value(yaml, json_array_get(array, index));
        if (!item || !yaml_document_append_sequence_item(yaml, list, item))
            return 0;
    }
    return list;
}

static int add_map(yaml_document_t *yaml, json_t *object)
{
    const int map = yaml_document_add_mapping(yaml, NULL, YAML_BLOCK_MAPPING_STYLE);
    for (void *at = json_object_iter(object); map && at; at = json_object_iter_next(object, at)) {
        const int key = add_text(yaml, json_object_iter_key(at));
        const int value = add_value(yaml, json_object_iter_value(at));
        if (!key || !value || !yaml_document_append_mapping_pair(yaml, map, key, value))
            return 0;
    }
    return map;
}

static int add_value(yaml_document_t *yaml, json_t *value)
{
    char text[32];
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return add_map(yaml, value);
    case JSON_ARRAY:
        return add_list(yaml, value);
    case JSON_STRING:
        return add_text(yaml, json_string_value(value));
    case JSON_REAL:
        return add_real(yaml, json_real_value(value));
    default:
        text[json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY)] = '\0';
        return add_scalar(yaml, text, YAML_PLAIN_SCALAR_STYLE);
    }
}

static keel_status emit(keel_context *context, yaml_emitter_t *emitter, json_t *deck)
{
    yaml_document_t yaml;
    KEEL_TRY(
        keel_allocated(context, yaml_document_initialize(&yaml, NULL, NULL, NULL, 1, 1), "a deck"));
    if (!deck || !add_value(&yaml, deck)) {
        yaml_document_delete(&yaml);
        return keel_allocated(context, false, "a deck");
    }
    if (!yaml_emitter_dump(emitter, &yaml)) /* which frees the document */
        return keel_fail(context, KEEL_FAILED, "cannot write the deck");
    return KEEL_OK;
}

keel_status keel_write_deck(keel_context *context, const keel_settings *settings, FILE *stream)
{
    yaml_emitter_t emitter;
    KEEL_TRY(keel_allocated(context, yaml_emitter_initialize(&emitter), "a deck"));
    yaml_emitter_set_output_file(&emitter, stream);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    json_t *deck = keel_json_settings(settings);
    const keel_status status = emit(context, &emitter, deck);
    json_decref(deck);
    yaml_emitter_delete(&emitter);
    return status;
}
