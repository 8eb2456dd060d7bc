/* Stepping through tokens, making nodes, and reporting syntax errors. */
#include "states/tree/jinja/syntax/parser.h"

#include "common/base/text.h"

void parser_fail(struct parser *parser, const char *format, ...)
{
    if (!parser->error->text) {
        va_list arguments;
        va_start(arguments, format);
        *parser->error = (struct syntax_error){ arena_vprintf(parser->arena, format, arguments), parser->token->line };
        va_end(arguments);
        parser->ran_out = parser->token->kind == TOKEN_END;
    }
    while (parser->token->kind != TOKEN_END)
        parser->token++;
}

const char *parser_describe_token(const struct parser *parser)
{
    static const char *const descriptions[] = {
        [TOKEN_END] = "end of template",
        [TOKEN_TEXT] = "text",
        [TOKEN_PRINT_START] = "begin of print statement",
        [TOKEN_PRINT_END] = "end of print statement",
        [TOKEN_TAG_START] = "begin of statement block",
        [TOKEN_TAG_END] = "end of statement block",
        [TOKEN_STRING] = "string",
        [TOKEN_NUMBER] = "number",
    };
    if (*parser->token->word)
        return parser->token->word;
    return descriptions[parser->token->kind];
}

void parser_expected(struct parser *parser, const char *wanted)
{
    if (parser->token->kind == TOKEN_END)
        parser_fail(parser, "unexpected end of template, expected '%s'", wanted);
    else
        parser_fail(parser, "expected token '%s', got '%s'", wanted, parser_describe_token(parser));
}

const struct token *parser_advance(struct parser *parser)
{
    if (parser->token->kind == TOKEN_END)
        return parser->token;
    return parser->token++;
}

bool parser_at(const struct parser *parser, const char *word)
{
    return *parser->token->word == *word && strcmp(parser->token->word, word) == 0;
}

bool parser_at_pair(const struct parser *parser, const char *word, const char *next_word)
{
    return parser_at(parser, word) && text_equal(parser->token[1].word, next_word);
}

bool parser_accept(struct parser *parser, const char *word)
{
    if (!parser_at(parser, word))
        return false;
    parser->token++;
    return true;
}

void parser_expect(struct parser *parser, const char *word)
{
    if (!parser_accept(parser, word))
        parser_expected(parser, word);
}

struct value *parser_expect_name(struct parser *parser)
{
    if (parser->token->kind == TOKEN_NAME)
        return parser_advance(parser)->value;
    parser_expected(parser, "name");
    return value_string(parser->arena, "");
}

void parser_descend(struct parser *parser)
{
    if (++parser->nesting > JINJA_NESTING_MAX)
        parser_fail(parser, "tags and brackets are nested more than %d deep", JINJA_NESTING_MAX);
}

struct node *parser_node(struct parser *parser, enum node_kind kind)
{
    struct node *node = ARENA_NEW(parser->arena, struct node);
    node->kind = kind;
    node->line = parser->token->line;
    return node;
}

struct node **node_append(struct node **tail, struct node *node)
{
    *tail = node;
    return &node->next;
}

void parser_note_use(struct parser *parser, const char *kind, const char *name, unsigned line)
{
    if (!parser->uses)
        return;
    struct value *use = dict_new(parser->arena);
    dict_set_string(use, "kind", kind);
    dict_set_string(use, "name", name);
    dict_set_int(use, "line", line);
    list_add(parser->uses, use);
}

const char *node_text(const struct node *node)
{
    if (node->kind != NODE_CONSTANT)
        return NULL;
    return value_text(node->value);
}

const char *operation_symbol(enum operation operation)
{
    static const char *const symbols[] = { "+",  "-", "*",  "/", "//", "%",  "**",    "==",
                                           "!=", "<", "<=", ">", ">=", "in", "not in" };
    return symbols[operation];
}
