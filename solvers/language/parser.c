/* The parser's tokens, mistakes and variables. */
#include "language/parser.h"

#include "base/numbers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Loops read their text again and again. A token's effort is its bytes, the blanks before it and
 * a look among the variables. */
enum { EFFORT_LIMIT = 50 << 20, QUOTED_BYTES = 40 };

static void stop(keel_parser *parser, keel_status status)
{
    parser->status = status;
    parser->lexer = keel_lexer_begin("");
}

void keel_parser_fail(keel_parser *parser, const char *format, ...)
{
    if (parser->status != KEEL_OK)
        return;
    char text[KEEL_MESSAGE_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    stop(parser, keel_fail(parser->context, KEEL_BAD_INPUT, "%s:%d: %s", parser->origin,
                           parser->line, text));
}

void keel_parser_check_memory(keel_parser *parser, bool succeeded)
{
    if (!succeeded && parser->status == KEEL_OK)
        stop(parser, keel_allocated(parser->context, false, "a method"));
}

void keel_parser_unexpected(keel_parser *parser, const char *wanted)
{
    const keel_token token = parser->lexer.token;
    if (token.kind == KEEL_TOKEN_NONE) {
        keel_parser_fail(parser, "expected %s, but the text ends", wanted);
        return;
    }
    parser->line = token.line;
    if (token.kind == KEEL_TOKEN_BREAK)
        keel_parser_fail(parser, "expected %s, but the statement ends", wanted);
    else if (token.kind == KEEL_TOKEN_FOREIGN)
        keel_parser_fail(parser, "byte 0x%02X: outside comments a method is plain ASCII",
                         (unsigned char)token.text[0]);
    else
        keel_parser_fail(parser, "expected %s, not '%.*s'", wanted,
                         (int)keel_min(token.length, QUOTED_BYTES), token.text);
}

keel_token keel_parser_take(keel_parser *parser)
{
    const keel_token token = parser->lexer.token;
    const char *before = parser->lexer.rest;
    parser->line = token.line;
    keel_lexer_advance(&parser->lexer);
    parser->effort += parser->lexer.rest - before + parser->variables.count;
    if (parser->effort > EFFORT_LIMIT)
        keel_parser_fail(parser, "the method is too long once its loops are unrolled");
    return token;
}

bool keel_parser_accept(keel_parser *parser, int kind)
{
    if (parser->lexer.token.kind != kind)
        return false;
    keel_parser_take(parser);
    return true;
}

keel_token keel_parser_expect(keel_parser *parser, int kind, const char *wanted)
{
    if (parser->lexer.token.kind != kind)
        keel_parser_unexpected(parser, wanted);
    return keel_parser_take(parser);
}

void keel_parser_enter(keel_parser *parser)
{
    if (++parser->depth > KEEL_NESTING_LIMIT)
        keel_parser_fail(parser, "nested more than %d deep", KEEL_NESTING_LIMIT);
}

keel_name keel_parser_name(keel_parser *parser, keel_token word, const int *indices, int count)
{
    keel_name name = {""};
    if (word.length > KEEL_NAME_LIMIT) {
        keel_parser_fail(parser, "a name has at most %d characters", KEEL_NAME_LIMIT);
        return name;
    }
    memcpy(name.text, word.text, (size_t)word.length);
    char *end = name.text + word.length;
    const size_t room = sizeof name.text - (size_t)word.length;
    if (count == 1)
        snprintf(end, room, "[%d]", indices[0]);
    if (count == 2)
        snprintf(end, room, "[%d,%d]", indices[0], indices[1]);
    return name;
}

keel_variable *keel_parser_find(keel_parser *parser, const keel_name *name)
{
    for (int i = parser->variables.count - 1; i >= 0; i--) {
        keel_variable *variable = &parser->variables.at[i];
        if (variable->name != KEEL_NO_NAME &&
            memcmp(&parser->recurrence->names.at[variable->name], name, sizeof *name) == 0)
            return variable;
    }
    return NULL;
}

keel_value keel_parser_read(keel_parser *parser, const keel_name *name)
{
    if (strcmp(name->text, "b") == 0)
        return keel_value_of(
            KEEL_ROW_VECTOR,
            keel_parser_add(parser, keel_leaf(KEEL_OP_GIVEN, KEEL_RIGHT_HAND_SIDE)));
    const keel_variable *variable = keel_parser_find(parser, name);
    if (variable)
        return variable->value;
    keel_parser_fail(parser, "'%s' is used before it is given a value", name->text);
    return keel_value_number(0);
}

static keel_variable *declare(keel_parser *parser, const keel_name *name)
{
    keel_recurrence *recurrence = parser->recurrence;
    if (recurrence->names.count == KEEL_VARIABLE_LIMIT)
        keel_parser_fail(parser, "more than %d variables", KEEL_VARIABLE_LIMIT);
    const keel_variable variable = {.name = recurrence->names.count};
    keel_parser_check_memory(parser, KEEL_APPEND(recurrence->names, *name) &&
                                         KEEL_APPEND(parser->variables, variable));
    return parser->status == KEEL_OK ? &parser->variables.at[parser->variables.count - 1] : NULL;
}

static void check_assignable(keel_parser *parser, const keel_name *name,
                             const keel_variable *variable, keel_type type)
{
    const bool is_given = name->text[1] == '\0' && strchr("AMb", name->text[0]);
    if (is_given || (variable && variable->is_constant))
        keel_parser_fail(parser, "'%s' cannot be changed", name->text);
    else if (variable && variable->value.type != type)
        keel_parser_fail(parser, "'%s' is %s, and cannot become %s", name->text,
                         keel_type_phrase(parser, variable->value.type),
                         keel_type_phrase(parser, type));
}

/* NULL after a mistake. */
keel_variable *keel_parser_assign(keel_parser *parser, const keel_name *name, keel_value value)
{
    if (value.type != KEEL_SCALAR)
        value = keel_value_of(value.type, keel_value_term(parser, value));
    keel_variable *variable = keel_parser_find(parser, name);
    check_assignable(parser, name, variable, value.type);
    if (!variable || variable - parser->variables.at < parser->first_local)
        variable = declare(parser, name);
    if (parser->status != KEEL_OK)
        return NULL;
    variable->value = value;
    if (value.term != KEEL_NO_TERM && parser->graph->at[value.term].name == KEEL_NO_NAME)
        parser->graph->at[value.term].name = variable->name;
    return variable;
}
