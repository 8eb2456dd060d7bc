/* Parses tags. Each rule starts after the tag's name and stops before the end of its last tag. */
#include "common/base/text.h"
#include "states/tree/jinja/builtin.h"
#include "states/tree/jinja/syntax/parser.h"

#define MACRO_MENTIONS (USES_CALLER | USES_VARARGS | USES_KWARGS)

static struct node *parse_nodes(struct parser *parser, const char *end_tag, bool has_branches);

static void expect_kind(struct parser *parser, enum token_kind kind, const char *description)
{
    if (parser->token->kind == kind)
        parser_advance(parser);
    else
        parser_expected(parser, description);
}

/* Stops at the name of the tag that ends the body: `end_tag`, or with `has_branches` also else and elif. */
static struct node *parse_branch(struct parser *parser, const char *end_tag, bool has_branches)
{
    parser_accept(parser, ":");
    expect_kind(parser, TOKEN_TAG_END, "end of statement block");
    parser_descend(parser);
    struct node *body = parse_nodes(parser, end_tag, has_branches);
    parser->nesting--;
    if (parser->token->kind == TOKEN_END && !parser->error->text) {
        parser_fail(parser, "Unexpected end of template: this '%s' has no '%s'", parser->open_tag->word, end_tag);
        parser->error->line = parser->open_tag->line;
    }
    return body;
}

/* A body with a scope of its own. */
static struct node *parse_body(struct parser *parser, const char *end_tag)
{
    parser->at_top = false;
    struct node *body = parse_branch(parser, end_tag, false);
    parser_advance(parser);
    return body;
}

static void check_target(struct parser *parser, const struct node *target)
{
    if (target->kind != NODE_NAME && target->kind != NODE_TUPLE)
        parser_fail(parser, "can only assign to a name, a tuple of names, or an attribute of a namespace");
    for (const struct node *item = target->items; item; item = item->next)
        check_target(parser, item);
}

static struct node *parse_name_target(struct parser *parser)
{
    struct node *target = parser_node(parser, NODE_NAME);
    target->value = parser_expect_name(parser);
    return target;
}

static struct node *parse_target(struct parser *parser)
{
    struct node *target = parse_primary(parser);
    check_target(parser, target);
    return target;
}

static struct node *parse_set_target(struct parser *parser)
{
    struct node *target = parse_target(parser);
    if (target->kind != NODE_NAME || !parser_accept(parser, "."))
        return target;
    struct node *attribute = parser_node(parser, NODE_ATTRIBUTE);
    attribute->subject = target;
    attribute->value = parser_expect_name(parser);
    return attribute;
}

static struct node *parse_more_filters(struct parser *parser, struct node *chain)
{
    while (parser_accept(parser, "|"))
        chain = parse_filter(parser, chain);
    return chain;
}

static void note_binding(struct parser *parser, const struct node *target)
{
    parser->hides_salt |= target->kind == NODE_NAME && value_is_text(target->value, "salt");
}

static void parse_set(struct parser *parser, struct node *node)
{
    node->target = parse_tuple(parser, parse_set_target);
    if (parser_accept(parser, "=")) {
        node->subject = parse_tuple(parser, parse_expression);
        note_binding(parser, node->target);
        return;
    }
    node->kind = NODE_SET_BLOCK;
    node->subject = parse_more_filters(parser, NULL);
    node->body = parse_body(parser, "endset");
}

static void parse_for(struct parser *parser, struct node *node)
{
    node->target = parse_tuple(parser, parse_target);
    parser_expect(parser, "in");
    node->subject = parse_tuple(parser, parse_or);
    if (parser_accept(parser, "if"))
        node->condition = parse_expression(parser);
    else
        node->condition = NULL;
    if (parser_accept(parser, "recursive"))
        node->flags = RECURSIVE | USES_LOOP;
    else
        node->flags = 0;

    unsigned outer_mentions = parser->mentions;
    bool was_in_loop = parser->in_loop;
    parser->mentions = 0;
    parser->in_loop = true;
    parser->at_top = false;
    node->body = parse_branch(parser, "endfor", true);
    node->flags |= parser->mentions & USES_LOOP;
    parser->mentions |= outer_mentions;
    parser->in_loop = was_in_loop && !(node->flags & RECURSIVE);
    if (parser_accept(parser, "else"))
        node->items = parse_branch(parser, "endfor", false);
    parser_expect(parser, "endfor");
}

static void parse_if(struct parser *parser, struct node *node)
{
    struct node **tail = &node->items;
    do {
        struct node *branch = parser_node(parser, NODE_PART);
        branch->condition = parse_tuple(parser, parse_or);
        branch->body = parse_branch(parser, "endif", true);
        tail = node_append(tail, branch);
    } while (parser_accept(parser, "elif"));
    if (parser_accept(parser, "else")) {
        *tail = parser_node(parser, NODE_PART);
        (*tail)->body = parse_branch(parser, "endif", false);
    }
    parser_advance(parser);
}

static void parse_jump(struct parser *parser, struct node *node)
{
    if (!parser->in_loop)
        parser_fail(parser, "'%s' outside a loop", parser->open_tag->word);
}

static void parse_do(struct parser *parser, struct node *node)
{
    node->subject = parse_tuple(parser, parse_expression);
}

static void parse_print(struct parser *parser, struct node *node)
{
    struct node **tail = &node->body;
    for (bool more = parser->token->kind != TOKEN_TAG_END; more; more = parser_accept(parser, ",")) {
        struct node *print = parser_node(parser, NODE_PRINT);
        print->subject = parse_expression(parser);
        tail = node_append(tail, print);
    }
}

static void parse_with(struct parser *parser, struct node *node)
{
    struct node **tail = &node->items;
    for (bool more = parser->token->kind != TOKEN_TAG_END; more; more = parser_accept(parser, ",")) {
        struct node *part = parser_node(parser, NODE_PART);
        part->target = parse_tuple(parser, parse_target);
        parser_expect(parser, "=");
        part->subject = parse_expression(parser);
        tail = node_append(tail, part);
    }
    node->body = parse_body(parser, "endwith");
}

static void parse_autoescape(struct parser *parser, struct node *node)
{
    node->subject = parse_expression(parser);
    node->body = parse_body(parser, "endautoescape");
}

static void parse_filter_block(struct parser *parser, struct node *node)
{
    node->subject = parse_more_filters(parser, parse_filter(parser, NULL));
    node->body = parse_body(parser, "endfilter");
}

static void parse_parameters(struct parser *parser, struct node *node)
{
    struct node **tail = &node->items;
    bool needs_default = false;
    parser_expect(parser, "(");
    for (bool more = !parser_at(parser, ")"); more; more = parser_accept(parser, ",")) {
        struct node *parameter = parser_node(parser, NODE_PART);
        parameter->value = parser_expect_name(parser);
        if (parser_accept(parser, "="))
            parameter->subject = parse_expression(parser);
        else if (needs_default)
            parser_fail(parser, "non-default argument follows default argument");
        needs_default = parameter->subject;
        tail = node_append(tail, parameter);
    }
    parser_expect(parser, ")");
}

static void parse_macro_body(struct parser *parser, struct node *node, const char *end_tag)
{
    unsigned outer_mentions = parser->mentions;
    parser->mentions = 0;
    parser->in_loop = false;
    node->body = parse_body(parser, end_tag);
    node->flags = parser->mentions & MACRO_MENTIONS;
    parser->mentions |= outer_mentions;
    for (const struct node *parameter = node->items; parameter; parameter = parameter->next) {
        node->flags &= value_is_text(parameter->value, "caller") ? ~USES_CALLER : ~0;
        node->flags &= value_is_text(parameter->value, "varargs") ? ~USES_VARARGS : ~0;
        node->flags &= value_is_text(parameter->value, "kwargs") ? ~USES_KWARGS : ~0;
    }
}

static void parse_macro(struct parser *parser, struct node *node)
{
    node->value = parser_expect_name(parser);
    parse_parameters(parser, node);
    parse_macro_body(parser, node, "endmacro");
}

static void parse_call_block(struct parser *parser, struct node *node)
{
    node->value = value_string(parser->arena, "caller");
    if (parser_at(parser, "("))
        parse_parameters(parser, node);
    node->subject = parse_expression(parser);
    if (node->subject->kind != NODE_CALL)
        parser_fail(parser, "expected call");
    parse_macro_body(parser, node, "endcall");
}

static void parse_block(struct parser *parser, struct node *node)
{
    node->value = parser_expect_name(parser);
    node->flags = parser_accept(parser, "scoped") ? SCOPED : 0;
    node->flags |= parser_accept(parser, "required") ? REQUIRED : 0;
    parser->mentions |= node->flags & SCOPED ? USES_LOOP : 0;

    struct node **tail = &parser->tree->blocks;
    for (; *tail; tail = &(*tail)->next) {
        if (value_equal((*tail)->subject->value, node->value))
            parser_fail(parser, "block '%s' defined twice", node->value->text);
    }
    *tail = parser_node(parser, NODE_PART);
    (*tail)->subject = node;

    parser->in_loop = false;
    node->body = parse_body(parser, "endblock");
    if (*node->value->text)
        parser_accept(parser, node->value->text);
}

static void parse_template_name(struct parser *parser, struct node *node)
{
    node->subject = parse_expression(parser);
    parser_note_use(parser, "import", node_text(node->subject), node->line);
}

static void parse_extends(struct parser *parser, struct node *node)
{
    if (!parser->at_top)
        parser_fail(parser, "cannot use extend from a non top-level scope");
    parse_template_name(parser, node);
}

static bool accept_context(struct parser *parser, struct node *node)
{
    if (parser_at_pair(parser, "with", "context"))
        node->flags |= WITH_CONTEXT;
    else if (parser_at_pair(parser, "without", "context"))
        node->flags &= ~WITH_CONTEXT;
    else
        return false;
    parser->token += 2;
    return true;
}

static void parse_include(struct parser *parser, struct node *node)
{
    parse_template_name(parser, node);
    node->flags = WITH_CONTEXT;
    if (parser_at_pair(parser, "ignore", "missing")) {
        parser->token += 2;
        node->flags |= IGNORE_MISSING;
    }
    accept_context(parser, node);
}

static void parse_import(struct parser *parser, struct node *node)
{
    const char *format = text_after(parser->open_tag->word, "import_");
    if (format)
        node->builtin = jinja_find_filter(arena_printf(parser->arena, "load_%s", format));
    parse_template_name(parser, node);
    parser_expect(parser, "as");
    node->target = parse_name_target(parser);
    note_binding(parser, node->target);
    accept_context(parser, node);
}

static void parse_from(struct parser *parser, struct node *node)
{
    struct node **tail = &node->items;
    parse_template_name(parser, node);
    parser_expect(parser, "import");
    while (!accept_context(parser, node)) {
        struct node *part = parser_node(parser, NODE_PART);
        part->target = parse_name_target(parser);
        part->value = part->target->value;
        if (*part->value->text == '_')
            parser_fail(parser, "names starting with an underline can not be imported");
        if (parser_accept(parser, "as"))
            part->target = parse_name_target(parser);
        note_binding(parser, part->target);
        tail = node_append(tail, part);
        if (accept_context(parser, node) || !parser_accept(parser, ","))
            break;
    }
}

/* load_yaml and its kin are a set block with the filter of the same name. */
static void parse_load(struct parser *parser, struct node *node)
{
    node->subject = parser_node(parser, NODE_FILTER);
    node->subject->value = parser->open_tag->value;
    node->subject->builtin = jinja_find_filter(parser->open_tag->word);
    parser_expect(parser, "as");
    node->target = parse_tuple(parser, parse_target);
    parser->in_loop = false;
    node->body = parse_body(parser, "endload");
}

static void parse_profile(struct parser *parser, struct node *node)
{
    parser_expect(parser, "as");
    parse_expression(parser);
    node->body = parse_branch(parser, "endprofile", false);
    parser_advance(parser);
}

static const struct {
    const char *name;
    enum node_kind kind;
    void (*parse)(struct parser *parser, struct node *node);
} tags[] = {
    { "if", NODE_IF, parse_if },
    { "set", NODE_SET, parse_set },
    { "for", NODE_FOR, parse_for },
    { "do", NODE_DO, parse_do },
    { "from", NODE_FROM, parse_from },
    { "import", NODE_IMPORT, parse_import },
    { "include", NODE_INCLUDE, parse_include },
    { "macro", NODE_MACRO, parse_macro },
    { "call", NODE_CALL_BLOCK, parse_call_block },
    { "filter", NODE_FILTER_BLOCK, parse_filter_block },
    { "with", NODE_WITH, parse_with },
    { "break", NODE_BREAK, parse_jump },
    { "continue", NODE_CONTINUE, parse_jump },
    { "block", NODE_BLOCK, parse_block },
    { "extends", NODE_EXTENDS, parse_extends },
    { "print", NODE_GROUP, parse_print },
    { "autoescape", NODE_AUTOESCAPE, parse_autoescape },
    { "import_yaml", NODE_IMPORT, parse_import },
    { "import_json", NODE_IMPORT, parse_import },
    { "import_text", NODE_IMPORT, parse_import },
    { "load_yaml", NODE_SET_BLOCK, parse_load },
    { "load_json", NODE_SET_BLOCK, parse_load },
    { "load_text", NODE_SET_BLOCK, parse_load },
    { "profile", NODE_GROUP, parse_profile },
};

static void fail_on_tag(struct parser *parser, const char *end_tag)
{
    const char *name = parser->token->word;
    if (parser->token->kind != TOKEN_NAME)
        parser_fail(parser, "tag name expected");
    else if (end_tag)
        parser_fail(parser, "Encountered unknown tag '%s' while the '%s' of line %u still needs its '%s'", name,
                    parser->open_tag->word, parser->open_tag->line, end_tag);
    else
        parser_fail(parser, "Encountered unknown tag '%s'", name);
}

static struct node *parse_statement(struct parser *parser, const char *end_tag)
{
    struct node *node = parser_node(parser, NODE_GROUP);
    size_t index = 0;
    while (index < ARRAY_LENGTH(tags) && !parser_at(parser, tags[index].name))
        index++;
    if (index == ARRAY_LENGTH(tags)) {
        fail_on_tag(parser, end_tag);
        return node;
    }
    struct parser outer = *parser;
    node->kind = tags[index].kind;
    parser->open_tag = parser_advance(parser);
    tags[index].parse(parser, node);
    parser->open_tag = outer.open_tag;
    parser->in_loop = outer.in_loop;
    parser->at_top = outer.at_top;
    expect_kind(parser, TOKEN_TAG_END, "end of statement block");
    return node;
}

static struct node *parse_nodes(struct parser *parser, const char *end_tag, bool has_branches)
{
    struct node *first = NULL;
    struct node **tail = &first;
    while (parser->token->kind != TOKEN_END) {
        const struct token *token = parser_advance(parser);
        struct node *node;
        if (token->kind == TOKEN_TEXT) {
            node = parser_node(parser, NODE_TEXT);
            node->value = token->value;
        } else if (token->kind == TOKEN_PRINT_START) {
            node = parser_node(parser, NODE_PRINT);
            node->subject = parse_tuple(parser, parse_expression);
            expect_kind(parser, TOKEN_PRINT_END, "end of print statement");
        } else if ((end_tag && parser_at(parser, end_tag)) ||
                   (has_branches && (parser_at(parser, "else") || parser_at(parser, "elif")))) {
            break;
        } else {
            node = parse_statement(parser, end_tag);
        }
        node->line = token->line;
        tail = node_append(tail, node);
    }
    return first;
}

bool jinja_parse(struct arena *arena, const struct syntax *syntax, const struct value *text, struct value *uses,
                 struct tree *ret, struct syntax_error *error)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    *error = (struct syntax_error){ 0 };
    *ret = (struct tree){ 0 };
    struct parser parser = { .arena = arena, .error = error, .tree = ret, .uses = uses, .at_top = true };
    struct syntax_error unreadable = { 0 };
    parser.token = jinja_tokenize(arena, scratch, syntax, text, &unreadable);
    ret->body = parse_nodes(&parser, NULL, false);
    /* After a tag that was left open, the lexer trips over text far below. So the earlier error counts. */
    if (unreadable.text && (!error->text || parser.ran_out))
        *error = unreadable;
    return !error->text;
}
