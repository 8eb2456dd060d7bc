/* Parses expressions, from the tightest binding at the top of the file to the loosest at its end. */
#include "common/base/text.h"
#include "states/tree/jinja/builtin.h"
#include "states/tree/jinja/syntax/parser.h"

static struct node *constant(struct parser *parser, struct value *value)
{
    struct node *node = parser_node(parser, NODE_CONSTANT);
    node->value = value;
    return node;
}

static struct node *wrap(struct parser *parser, enum node_kind kind, struct node *subject)
{
    struct node *node = parser_node(parser, kind);
    node->subject = subject;
    return node;
}

/* Whether another member of a bracketed list follows. Moves past the comma or the closing bracket. */
static bool has_more(struct parser *parser, const char *closer, bool is_first)
{
    if (!is_first && !parser_at(parser, closer))
        parser_expect(parser, ",");
    if (parser->token->kind == TOKEN_END)
        parser_expected(parser, closer);
    return parser->token->kind != TOKEN_END && !parser_accept(parser, closer);
}

static struct node *parse_collection(struct parser *parser, enum node_kind kind, const char *closer)
{
    struct node *node = parser_node(parser, kind);
    struct node **tail = &node->items;
    while (has_more(parser, closer, !node->items)) {
        tail = node_append(tail, parse_expression(parser));
        if (kind == NODE_DICT) {
            parser_expect(parser, ":");
            tail = node_append(tail, parse_expression(parser));
        }
    }
    return node;
}

static struct node *parse_name(struct parser *parser)
{
    static const struct {
        const char *name;
        enum node_flag flag;
    } special[] = {
        { "loop", USES_LOOP }, { "caller", USES_CALLER }, { "varargs", USES_VARARGS }, { "kwargs", USES_KWARGS }
    };
    if (parser_accept(parser, "true") || parser_accept(parser, "True"))
        return constant(parser, value_bool(true));
    if (parser_accept(parser, "false") || parser_accept(parser, "False"))
        return constant(parser, value_bool(false));
    if (parser_accept(parser, "none") || parser_accept(parser, "None"))
        return constant(parser, value_null());
    for (size_t index = 0; index < ARRAY_LENGTH(special); index++) {
        if (parser_at(parser, special[index].name))
            parser->mentions |= special[index].flag;
    }
    struct node *node = parser_node(parser, NODE_NAME);
    node->value = parser_advance(parser)->value;
    return node;
}

/* Strings that stand side by side are one. */
static struct node *parse_strings(struct parser *parser)
{
    struct node *node = constant(parser, parser->token->value);
    if (parser->token[1].kind != TOKEN_STRING) {
        parser_advance(parser);
        return node;
    }
    struct buf joined = { .arena = parser->arena };
    for (; parser->token->kind == TOKEN_STRING; parser_advance(parser))
        buf_add(&joined, parser->token->value->text, parser->token->value->length);
    node->value = buf_value(&joined);
    return node;
}

struct node *parse_primary(struct parser *parser)
{
    if (parser->token->kind == TOKEN_NAME)
        return parse_name(parser);
    if (parser->token->kind == TOKEN_STRING)
        return parse_strings(parser);
    if (parser->token->kind == TOKEN_NUMBER)
        return constant(parser, parser_advance(parser)->value);
    if (parser_accept(parser, "["))
        return parse_collection(parser, NODE_LIST, "]");
    if (parser_accept(parser, "{"))
        return parse_collection(parser, NODE_DICT, "}");
    if (parser_accept(parser, "(")) {
        struct node *node =
            parser_at(parser, ")") ? parser_node(parser, NODE_TUPLE) : parse_tuple(parser, parse_expression);
        parser_expect(parser, ")");
        return node;
    }
    parser_fail(parser, "unexpected '%s'", parser_describe_token(parser));
    return constant(parser, value_null());
}

/* What follows an opening parenthesis. */
static struct node *parse_arguments(struct parser *parser)
{
    struct node *first = NULL;
    struct node **tail = &first;
    bool has_keyword = false;
    bool has_spread = false;
    bool is_closed = false;
    while (has_more(parser, ")", !first)) {
        struct node *argument;
        bool is_misplaced = is_closed;
        if (parser_accept(parser, "*")) {
            argument = wrap(parser, NODE_SPREAD, parse_expression(parser));
            is_misplaced |= has_spread;
            has_spread = true;
        } else if (parser_accept(parser, "**")) {
            argument = wrap(parser, NODE_SPREAD_KEYWORDS, parse_expression(parser));
            is_closed = true;
        } else if (parser->token->kind == TOKEN_NAME && text_equal(parser->token[1].word, "=")) {
            argument = parser_node(parser, NODE_PART);
            argument->value = parser_advance(parser)->value;
            parser_advance(parser);
            argument->subject = parse_expression(parser);
            has_keyword = true;
        } else {
            argument = parse_expression(parser);
            is_misplaced |= has_spread || has_keyword;
        }
        if (is_misplaced)
            parser_fail(parser, "invalid syntax for function call expression");
        tail = node_append(tail, argument);
    }
    return first;
}

static struct node *parse_call(struct parser *parser, struct node *subject)
{
    struct node *node = wrap(parser, NODE_CALL, subject);
    parser_advance(parser);
    node->items = parse_arguments(parser);
    return node;
}

static struct node *parse_bound(struct parser *parser)
{
    if (parser_at(parser, ":") || parser_at(parser, "]"))
        return constant(parser, value_null());
    return parse_expression(parser);
}

/* What follows an opening square bracket. */
static struct node *parse_subscript(struct parser *parser, struct node *subject)
{
    struct node *node = wrap(parser, NODE_ITEM, subject);
    struct node *first;
    if (parser_at(parser, "]"))
        first = parser_node(parser, NODE_TUPLE);
    else
        first = parse_bound(parser);
    if (parser_accept(parser, ":")) {
        node->kind = NODE_SLICE;
        node->items = first;
        first->next = parse_bound(parser);
        if (parser_accept(parser, ":"))
            first->next->next = parse_bound(parser);
        else
            first->next->next = constant(parser, value_null());
    } else if (parser_at(parser, ",")) {
        node->operand = parser_node(parser, NODE_TUPLE);
        for (struct node **tail = node_append(&node->operand->items, first); parser_accept(parser, ",");)
            tail = node_append(tail, parse_expression(parser));
    } else {
        node->operand = first;
    }
    parser_expect(parser, "]");
    return node;
}

static struct node *parse_attribute(struct parser *parser, struct node *subject)
{
    struct node *node = wrap(parser, NODE_ATTRIBUTE, subject);
    if (value_is(parser->token->value, V_INT)) {
        node->kind = NODE_ITEM;
        node->operand = parse_primary(parser);
    } else {
        node->value = parser_expect_name(parser);
    }
    return node;
}

static bool is_salt(const struct node *node)
{
    return node && node->kind == NODE_NAME && value_is_text(node->value, "salt");
}

/* The key of `subject.key` or `subject['key']`; NULL when it is computed. */
static const char *written_key(const struct node *node)
{
    if (node->kind == NODE_ATTRIBUTE)
        return node->value->text;
    if (node->kind != NODE_ITEM)
        return NULL;
    return node_text(node->operand);
}

/* Notes salt['x.y'], salt.x.y and salt['x']['y']. */
static void note_function(struct parser *parser, const struct node *node)
{
    if (parser->hides_salt || (node->kind != NODE_ATTRIBUTE && node->kind != NODE_ITEM))
        return;
    const char *key = written_key(node);
    const char *module = NULL;
    if (is_salt(node->subject->subject))
        module = written_key(node->subject);
    if (is_salt(node->subject) && (!key || strchr(key, '.')))
        parser_note_use(parser, "function", key, node->line);
    else if (module && !strchr(module, '.'))
        parser_note_use(parser, "function", key ? arena_printf(parser->arena, "%s.%s", module, key) : NULL, node->line);
}

static struct node *parse_postfix(struct parser *parser, struct node *node)
{
    for (;;) {
        if (parser_accept(parser, "."))
            node = parse_attribute(parser, node);
        else if (parser_accept(parser, "["))
            node = parse_subscript(parser, node);
        else if (parser_at(parser, "("))
            node = parse_call(parser, node);
        else
            return node;
        if (parser->uses)
            note_function(parser, node);
    }
}

static struct value *parse_dotted_name(struct parser *parser)
{
    struct value *name = parser_expect_name(parser);
    if (!parser_at(parser, "."))
        return name;
    struct buf dotted = { .arena = parser->arena };
    buf_add_text(&dotted, name->text);
    while (parser_accept(parser, "."))
        buf_printf(&dotted, ".%s", parser_expect_name(parser)->text);
    return buf_value(&dotted);
}

/* Some filters take the name of another filter or of a test. */
static void note_named_by_argument(struct parser *parser, const struct node *filter)
{
    const char *name = filter->value->text;
    const char *kind = "test";
    const struct node *argument = filter->items;
    if (text_equal(name, "selectattr") || text_equal(name, "rejectattr"))
        argument = argument ? argument->next : NULL;
    else if (text_equal(name, "map"))
        kind = "filter";
    else if (!text_equal(name, "select") && !text_equal(name, "reject"))
        return;
    if (argument && argument->kind != NODE_PART)
        parser_note_use(parser, kind, node_text(argument), argument->line);
}

struct node *parse_filter(struct parser *parser, struct node *subject)
{
    struct node *node = wrap(parser, NODE_FILTER, subject);
    node->value = parse_dotted_name(parser);
    node->builtin = jinja_find_filter(node->value->text);
    parser_note_use(parser, "filter", node->value->text, node->line);
    if (parser_accept(parser, "("))
        node->items = parse_arguments(parser);
    if (parser->uses)
        note_named_by_argument(parser, node);
    return node;
}

/* As in "is divisibleby 3". */
static bool at_bare_argument(const struct parser *parser)
{
    enum token_kind kind = parser->token->kind;
    if (kind == TOKEN_NAME)
        return !parser_at(parser, "else") && !parser_at(parser, "or") && !parser_at(parser, "and");
    return kind == TOKEN_STRING || kind == TOKEN_NUMBER || parser_at(parser, "[") || parser_at(parser, "{");
}

static struct node *parse_test(struct parser *parser, struct node *subject)
{
    struct node *node = wrap(parser, NODE_TEST, subject);
    bool is_negated = parser_accept(parser, "not");
    node->value = parse_dotted_name(parser);
    node->builtin = jinja_find_test(node->value->text);
    parser_note_use(parser, "test", node->value->text, node->line);
    if (parser_accept(parser, "("))
        node->items = parse_arguments(parser);
    else if (parser_at(parser, "is"))
        parser_fail(parser, "You cannot chain multiple tests with is");
    else if (at_bare_argument(parser))
        node->items = parse_postfix(parser, parse_primary(parser));
    return is_negated ? wrap(parser, NODE_NOT, node) : node;
}

static bool accept_operation(struct parser *parser, enum operation first, enum operation last, uint8_t *ret)
{
    for (enum operation operation = first; operation <= last; operation++) {
        if (parser_accept(parser, operation_symbol(operation))) {
            *ret = operation;
            return true;
        }
    }
    return false;
}

static struct node *parse_signed(struct parser *parser)
{
    uint8_t operation;
    if (!accept_operation(parser, OP_ADD, OP_SUBTRACT, &operation))
        return parse_postfix(parser, parse_primary(parser));
    parser_descend(parser);
    struct node *node = wrap(parser, NODE_SIGN, parse_signed(parser));
    parser->nesting--;
    node->operation = operation;
    return node;
}

static struct node *parse_filtered(struct parser *parser)
{
    struct node *node = parse_signed(parser);
    for (;;) {
        if (parser_accept(parser, "|"))
            node = parse_filter(parser, node);
        else if (parser_accept(parser, "is"))
            node = parse_test(parser, node);
        else if (parser_at(parser, "("))
            node = parse_call(parser, node);
        else
            return node;
    }
}

static struct node *parse_binary(struct parser *parser, enum operation first, enum operation last,
                                 struct node *(*parse_operand)(struct parser *))
{
    struct node *node = parse_operand(parser);
    for (uint8_t operation; accept_operation(parser, first, last, &operation);) {
        node = wrap(parser, NODE_BINARY, node);
        node->operation = operation;
        node->operand = parse_operand(parser);
    }
    return node;
}

static struct node *parse_power(struct parser *parser)
{
    return parse_binary(parser, OP_POWER, OP_POWER, parse_filtered);
}

static struct node *parse_product(struct parser *parser)
{
    return parse_binary(parser, OP_MULTIPLY, OP_MODULO, parse_power);
}

static struct node *parse_concat(struct parser *parser)
{
    struct node *first = parse_product(parser);
    if (!parser_at(parser, "~"))
        return first;
    struct node *node = parser_node(parser, NODE_CONCAT);
    for (struct node **tail = node_append(&node->items, first); parser_accept(parser, "~");)
        tail = node_append(tail, parse_product(parser));
    return node;
}

static struct node *parse_sum(struct parser *parser)
{
    return parse_binary(parser, OP_ADD, OP_SUBTRACT, parse_concat);
}

static struct node *parse_comparison(struct parser *parser)
{
    struct node *first = parse_sum(parser);
    struct node *parts = NULL;
    struct node **tail = &parts;
    for (;;) {
        uint8_t operation = OP_NOT_IN;
        if (parser_at_pair(parser, "not", "in"))
            parser->token += 2;
        else if (!accept_operation(parser, OP_EQUAL, OP_IN, &operation))
            break;
        struct node *part = parser_node(parser, NODE_PART);
        part->operation = operation;
        part->operand = parse_sum(parser);
        tail = node_append(tail, part);
    }
    if (!parts)
        return first;
    struct node *node = wrap(parser, NODE_COMPARE, first);
    node->line = parts->line;
    node->items = parts;
    return node;
}

static struct node *parse_not(struct parser *parser)
{
    if (!parser_accept(parser, "not"))
        return parse_comparison(parser);
    parser_descend(parser);
    struct node *node = wrap(parser, NODE_NOT, parse_not(parser));
    parser->nesting--;
    return node;
}

static struct node *parse_and(struct parser *parser)
{
    struct node *node = parse_not(parser);
    while (parser_accept(parser, "and")) {
        node = wrap(parser, NODE_AND, node);
        node->operand = parse_not(parser);
    }
    return node;
}

struct node *parse_or(struct parser *parser)
{
    struct node *node = parse_and(parser);
    while (parser_accept(parser, "or")) {
        node = wrap(parser, NODE_OR, node);
        node->operand = parse_and(parser);
    }
    return node;
}

struct node *parse_expression(struct parser *parser)
{
    parser_descend(parser);
    struct node *node = parse_or(parser);
    while (parser_accept(parser, "if")) {
        node = wrap(parser, NODE_CHOICE, node);
        node->condition = parse_or(parser);
        if (parser_accept(parser, "else"))
            node->operand = parse_expression(parser);
        else
            node->operand = NULL;
    }
    parser->nesting--;
    return node;
}

static bool at_tuple_end(const struct parser *parser)
{
    enum token_kind kind = parser->token->kind;
    return kind == TOKEN_PRINT_END || kind == TOKEN_TAG_END || kind == TOKEN_END || parser_at(parser, ")");
}

struct node *parse_tuple(struct parser *parser, struct node *(*member)(struct parser *))
{
    if (at_tuple_end(parser))
        parser_fail(parser, "Expected an expression, got '%s'", parser_describe_token(parser));
    struct node *first = member(parser);
    if (!parser_at(parser, ","))
        return first;
    struct node *node = parser_node(parser, NODE_TUPLE);
    struct node **tail = node_append(&node->items, first);
    while (parser_accept(parser, ",") && !at_tuple_end(parser))
        tail = node_append(tail, member(parser));
    return node;
}
