/* The tokens of a template. */
#pragma once

#include "states/tree/jinja/syntax/tree.h"

enum token_kind {
    TOKEN_END,
    TOKEN_TEXT,
    TOKEN_PRINT_START,
    TOKEN_PRINT_END,
    TOKEN_TAG_START,
    TOKEN_TAG_END,
    TOKEN_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,
};

struct token {
    enum token_kind kind;
    unsigned line;
    const char *word;    /* of a name or symbol; "" for the others */
    struct value *value; /* of text, a name, a string or a number */
};

/* An array in `scratch` that ends with TOKEN_END, with values in `arena`. It stops short at an error. */
const struct token *jinja_tokenize(struct arena *arena, struct arena *scratch, const struct syntax *syntax,
                                   const struct value *text, struct syntax_error *error);

/* Each reads the literal at `*text` and moves past it. On failure they give NULL and set `*problem`. */
struct value *literal_number(struct arena *arena, const char **text, bool after_dot, const char **problem);
struct value *literal_string(struct arena *arena, const char **text, const char *end, const char *newline,
                             const char **problem);
