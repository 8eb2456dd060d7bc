/*
 * What the two halves of the parser share. The first error is kept, and moves the parser to the end of the tokens.
 * From there every rule returns at once with a placeholder, so no caller checks for failure.
 */
#pragma once

#include "common/base/buf.h"
#include "states/tree/jinja/syntax/lexer.h"

struct parser {
    struct arena *arena;
    const struct token *token; /* the current one */
    struct syntax_error *error;
    struct tree *tree;
    struct value *uses;
    bool ran_out;    /* the error is that the tokens ended */
    bool hides_salt; /* the template has given the name `salt` to something else */
    unsigned nesting;
    unsigned mentions;            /* the USES_ flags of the names in the current body */
    bool in_loop;                 /* where `break` may stand */
    bool at_top;                  /* where `extends` may stand */
    const struct token *open_tag; /* the name of the innermost tag that needs its end, or NULL */
};

PRINTF_LIKE(2, 3) void parser_fail(struct parser *parser, const char *format, ...);
/* Fails with "expected `wanted`, got ...". */
void parser_expected(struct parser *parser, const char *wanted);
const char *parser_describe_token(const struct parser *parser);

/* Returns the token that it moves past. */
const struct token *parser_advance(struct parser *parser);
/* `word` is a name or a symbol. */
bool parser_at(const struct parser *parser, const char *word);
bool parser_at_pair(const struct parser *parser, const char *word, const char *next_word);
bool parser_accept(struct parser *parser, const char *word);
void parser_expect(struct parser *parser, const char *word);
struct value *parser_expect_name(struct parser *parser);

/* Fails past JINJA_NESTING_MAX. The caller lowers `nesting` again. */
void parser_descend(struct parser *parser);
struct node *parser_node(struct parser *parser, enum node_kind kind);
/* Puts `node` at `*tail`, and gives the new tail. */
struct node **node_append(struct node **tail, struct node *node);

/* `name` is NULL when it is computed. */
void parser_note_use(struct parser *parser, const char *kind, const char *name, unsigned line);
/* The text of a string constant, or NULL. */
const char *node_text(const struct node *node);

struct node *parse_expression(struct parser *parser);
/* Without an inline if. */
struct node *parse_or(struct parser *parser);
struct node *parse_primary(struct parser *parser);
/* One `member`, or with commas a tuple of them. */
struct node *parse_tuple(struct parser *parser, struct node *(*member)(struct parser *));
/* The name of a filter and its arguments. `subject` may be NULL. */
struct node *parse_filter(struct parser *parser, struct node *subject);
