#include "language/lexer.h"

#include "base/numbers.h"

#include <string.h>

/* In the order of their kinds. */
static const char *const keywords[] = {
    "method",  "rectangular", "unsymmetric", "start", "repeat",  "const", "check", "finish", "fail",
    "suspect", "if",          "for",         "to",    "overlap", "solve", "end",   "and",    "or",
};

/* The functions of <ctype.h> would follow the application's locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_letter(char c)
{
    return (lower(c) >= 'a' && lower(c) <= 'z') || c == '_';
}

static bool is_foreign(char c)
{
    return c != '\0' && (c < ' ' || c > '~') && !strchr("\t\r\n", c);
}

bool keel_token_is(const keel_token *token, const char *word)
{
    for (int i = 0; i < token->length; i++)
        if (lower(token->text[i]) != word[i])
            return false;
    return word[token->length] == '\0';
}

/* The bytes of a line's end in any of its three spellings, or 0. */
static int line_end(const char *text)
{
    if (text[0] == '\r')
        return text[1] == '\n' ? 2 : 1;
    return text[0] == '\n';
}

static void skip_blanks(keel_lexer *lexer)
{
    for (;;) {
        const char c = *lexer->rest;
        if (c == ' ' || c == '\t') {
            lexer->rest++;
        } else if (c == '#') {
            lexer->rest += strcspn(lexer->rest, "\r\n");
        } else if (lexer->open_brackets > 0 && line_end(lexer->rest)) {
            lexer->rest += line_end(lexer->rest);
            lexer->line++;
        } else {
            return;
        }
    }
}

static void scan_word(keel_token *token)
{
    while (is_letter(token->text[token->length]) || is_digit(token->text[token->length]))
        token->length++;
    token->kind = KEEL_TOKEN_NAME;
    for (int k = 0; token->length > 1 && k < KEEL_LENGTH(keywords); k++)
        if (keel_token_is(token, keywords[k]))
            token->kind = KEEL_TOKEN_METHOD + k;
}

/* Takes letters too, so that "2x" is one bad number rather than two good tokens. */
static void scan_number(keel_token *token)
{
    token->kind = KEEL_TOKEN_NUMBER;
    for (;; token->length++) {
        const char c = token->text[token->length];
        const bool signs_exponent =
            (c == '+' || c == '-') && lower(token->text[token->length - 1]) == 'e';
        if (!is_digit(c) && !is_letter(c) && c != '.' && !signs_exponent)
            return;
    }
}

static void scan_symbol(keel_lexer *lexer, keel_token *token)
{
    static const char comparisons[] = "<>=!";
    const char c = token->text[0];
    const char *comparison = token->text[1] == '=' ? strchr(comparisons, c) : NULL;
    token->kind = c == ';' ? KEEL_TOKEN_BREAK : c;
    if (comparison) {
        token->kind = KEEL_TOKEN_AT_MOST + (int)(comparison - comparisons);
        token->length = 2;
    }
    lexer->open_brackets += (c == '(' || c == '[') - (c == ')' || c == ']');
}

void keel_lexer_advance(keel_lexer *lexer)
{
    skip_blanks(lexer);
    const char *text = lexer->rest;
    keel_token token = {.text = text, .length = 1, .line = lexer->line};
    if (is_letter(text[0])) {
        scan_word(&token);
    } else if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]))) {
        scan_number(&token);
    } else if (line_end(text)) {
        token = (keel_token){KEEL_TOKEN_BREAK, text, line_end(text), lexer->line++};
    } else if (text[0] == '\0') {
        token.length = 0;
    } else if (is_foreign(text[0])) {
        token.kind = KEEL_TOKEN_FOREIGN;
        while (is_foreign(text[token.length]))
            token.length++;
    } else {
        scan_symbol(lexer, &token);
    }
    lexer->token = token;
    lexer->rest = text + token.length;
}

keel_lexer keel_lexer_begin(const char *text)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    keel_lexer lexer = {.rest = text, .line = 1};
    if (strncmp(text, byte_order_mark, sizeof byte_order_mark - 1) == 0)
        lexer.rest += sizeof byte_order_mark - 1;
    keel_lexer_advance(&lexer);
    return lexer;
}
