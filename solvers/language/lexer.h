/* Cuts a method's text into tokens. */
#ifndef KEEL_LANGUAGE_LEXER_H
#define KEEL_LANGUAGE_LEXER_H

#include <stdbool.h>

/* A token of one character has that character as its kind. */
enum {
    KEEL_TOKEN_NONE,        /* the end of the text */
    KEEL_TOKEN_BREAK = 256, /* a semicolon, or a line's end outside brackets */
    KEEL_TOKEN_NAME,
    KEEL_TOKEN_NUMBER,
    KEEL_TOKEN_AT_MOST,
    KEEL_TOKEN_AT_LEAST,
    KEEL_TOKEN_EQUAL,
    KEEL_TOKEN_UNEQUAL,
    KEEL_TOKEN_FOREIGN, /* a run of bytes that are not printable ASCII */
    /* Keywords, which may be in any letter case. */
    KEEL_TOKEN_METHOD,
    KEEL_TOKEN_RECTANGULAR,
    KEEL_TOKEN_UNSYMMETRIC,
    KEEL_TOKEN_START,
    KEEL_TOKEN_REPEAT,
    KEEL_TOKEN_CONST,
    KEEL_TOKEN_CHECK,
    KEEL_TOKEN_FINISH,
    KEEL_TOKEN_FAIL,
    KEEL_TOKEN_SUSPECT,
    KEEL_TOKEN_IF,
    KEEL_TOKEN_FOR,
    KEEL_TOKEN_TO,
    KEEL_TOKEN_OVERLAP,
    KEEL_TOKEN_SOLVE,
    KEEL_TOKEN_END,
    KEEL_TOKEN_AND,
    KEEL_TOKEN_OR,
};

typedef struct {
    int kind;
    const char *text;
    int length;
    int line;
} keel_token;

/* A copy of a lexer is a place to come back to. */
typedef struct {
    keel_token token; /* the next one to be parsed */
    const char *rest;
    int line;
    int open_brackets;
} keel_lexer;

keel_lexer keel_lexer_begin(const char *text);
void keel_lexer_advance(keel_lexer *lexer);

/* Whether a token spells this lower-case word, in any letter case. */
bool keel_token_is(const keel_token *token, const char *word);

#endif
