/* Parses by precedence climbing. A fault moves to the end of the text, from where every rule returns at once. */
#include <ctype.h>

#include "common/base/text.h"
#include "common/codec/json.h"
#include "states/tree/jinja/query/query.h"

/* How tightly an operator binds. What binds less than BINDS_PROJECTED ends a projection. */
enum binding {
    BINDS_NOTHING,
    BINDS_PIPE,
    BINDS_OR,
    BINDS_AND,
    BINDS_COMPARE,
    BINDS_FLATTEN,
    BINDS_PROJECTED,
    BINDS_FILTER,
    BINDS_DOT,
    BINDS_NOT,
    BINDS_BRACKET,
};

struct reader {
    struct arena *arena;
    const char *at, *fault; /* the place of the first fault, or NULL */
    unsigned depth;
};

static struct query *parse(struct reader *reader, enum binding least);

static struct query *new_query(struct reader *reader, enum query_kind kind, struct query *left)
{
    struct query *query = ARENA_NEW(reader->arena, struct query);
    *query = (struct query){ .kind = kind, .left = left };
    return query;
}

static struct query *fail(struct reader *reader)
{
    reader->fault = reader->fault ? reader->fault : reader->at;
    reader->at += strlen(reader->at);
    return new_query(reader, QUERY_CURRENT, NULL);
}

static bool is_at(struct reader *reader, const char *symbol)
{
    reader->at += strspn(reader->at, TEXT_WHITESPACE);
    return text_starts_with(reader->at, symbol);
}

static bool take(struct reader *reader, const char *symbol)
{
    if (!is_at(reader, symbol))
        return false;
    reader->at += strlen(symbol);
    return true;
}

static void expect(struct reader *reader, const char *symbol)
{
    if (!take(reader, symbol))
        fail(reader);
}

/* The text between the quotes, where only the quote itself is unescaped. */
static const char *read_quoted(struct reader *reader)
{
    struct buf out = { .arena = reader->arena };
    char quote = *reader->at++;
    while (*reader->at && *reader->at != quote) {
        size_t length = reader->at[0] == '\\' && reader->at[1] ? 2 : 1;
        bool is_quote = length == 2 && reader->at[1] == quote && quote != '"';
        buf_add(&out, reader->at + is_quote, length - is_quote);
        reader->at += length;
    }
    expect(reader, (char[]){ quote, '\0' });
    return buf_text(&out);
}

/* With `may_be_bare`, text that is no JSON is a string without its quotes. */
static struct value *read_json(struct reader *reader, const char *text, bool may_be_bare)
{
    struct err ignored = { .arena = reader->arena };
    struct value *value;
    if (json_decode(reader->arena, text, strlen(text), "", &value, &ignored) == 0)
        return value;
    if (may_be_bare)
        return read_json(reader, arena_printf(reader->arena, "\"%s\"", text + strspn(text, TEXT_WHITESPACE)), false);
    fail(reader);
    return value_null();
}

static struct value *read_name(struct reader *reader)
{
    if (is_at(reader, "\""))
        return read_json(reader, arena_printf(reader->arena, "\"%s\"", read_quoted(reader)), false);
    const char *start = reader->at;
    while (*reader->at == '_' || isalnum((unsigned char)*reader->at))
        reader->at++;
    struct value *name = value_string_n(reader->arena, start, (size_t)(reader->at - start));
    if (name->length == 0 || isdigit((unsigned char)*start))
        fail(reader);
    return name;
}

/* The items of a list, a dict or a call, after the opening bracket. */
static struct query *parse_items(struct reader *reader, enum query_kind kind, const char *closer)
{
    struct query *query = new_query(reader, kind, NULL);
    struct query **tail = &query->items;
    query->value = list_new(reader->arena);
    for (bool more = kind != QUERY_FUNCTION || !is_at(reader, closer); more; more = take(reader, ",")) {
        if (kind == QUERY_DICT) {
            list_add(query->value, read_name(reader));
            expect(reader, ":");
        }
        *tail = parse(reader, BINDS_NOTHING);
        tail = &(*tail)->next;
    }
    expect(reader, closer);
    return query;
}

static struct query *parse_after_dot(struct reader *reader, enum binding least)
{
    if (take(reader, "["))
        return parse_items(reader, QUERY_LIST, "]");
    if (take(reader, "{"))
        return parse_items(reader, QUERY_DICT, "}");
    if (strchr("*\"_", *reader->at) || isalpha((unsigned char)*reader->at))
        return parse(reader, least);
    return fail(reader);
}

/* What follows is applied to each item of `items`. */
static struct query *project(struct reader *reader, struct query *items, enum binding least)
{
    struct query *query = new_query(reader, QUERY_EACH, items);
    if (is_at(reader, "[") && !is_at(reader, "[]"))
        query->right = parse(reader, least);
    else
        query->right = take(reader, ".") ? parse_after_dot(reader, least) : new_query(reader, QUERY_CURRENT, NULL);
    return query;
}

static struct query *pipe_into(struct reader *reader, struct query *left, struct query *right)
{
    struct query *query = new_query(reader, QUERY_PIPE, left);
    query->right = right;
    return query;
}

static struct query *parse_index(struct reader *reader, struct query *left)
{
    struct query *index = new_query(reader, QUERY_INDEX, NULL);
    struct value *bounds = list_new(reader->arena);
    do {
        char *end;
        int64_t number = strtoll(reader->at, &end, 10);
        list_add(bounds, end > reader->at ? value_int(reader->arena, number) : value_null());
        reader->at = end;
    } while (bounds->length < 3 && take(reader, ":"));
    expect(reader, "]");
    index->value = bounds->length == 1 ? bounds->items[0] : bounds;
    if (bounds->length == 1) {
        if (value_is_none(index->value))
            return fail(reader);
        return pipe_into(reader, left, index);
    }
    list_add(bounds, value_null());
    return project(reader, pipe_into(reader, left, index), BINDS_PROJECTED);
}

/* `left` is NULL at the start of an expression, where a bracket may also open a list. */
static struct query *parse_bracket(struct reader *reader, struct query *left)
{
    struct query *subject = left;
    if (!left)
        subject = new_query(reader, QUERY_CURRENT, NULL);
    if (take(reader, "[]"))
        return project(reader, new_query(reader, QUERY_FLATTEN, subject), BINDS_FLATTEN);
    if (take(reader, "[?")) {
        struct query *condition = parse(reader, BINDS_NOTHING);
        expect(reader, "]");
        struct query *query = project(reader, subject, BINDS_FILTER);
        query->condition = condition;
        return query;
    }
    expect(reader, "[");
    const char *inside = reader->at;
    if (take(reader, "*") && take(reader, "]"))
        return project(reader, subject, BINDS_PROJECTED);
    reader->at = inside;
    if (is_at(reader, ":") || is_at(reader, "-") || isdigit((unsigned char)*reader->at))
        return parse_index(reader, subject);
    if (left)
        return fail(reader);
    return parse_items(reader, QUERY_LIST, "]");
}

static struct query *parse_start(struct reader *reader)
{
    struct query *query = new_query(reader, QUERY_CURRENT, NULL);
    if (take(reader, "@"))
        return query;
    if (is_at(reader, "["))
        return parse_bracket(reader, NULL);
    if (take(reader, "{"))
        return parse_items(reader, QUERY_DICT, "}");
    if (take(reader, "*"))
        return project(reader, new_query(reader, QUERY_VALUES, query), BINDS_PROJECTED);
    if (take(reader, "!"))
        return new_query(reader, QUERY_NOT, parse(reader, BINDS_NOT));
    if (take(reader, "&"))
        return new_query(reader, QUERY_REFERENCE, parse(reader, BINDS_NOTHING));
    if (take(reader, "(")) {
        query = parse(reader, BINDS_NOTHING);
        expect(reader, ")");
    } else if (is_at(reader, "'") || is_at(reader, "`")) {
        query->kind = QUERY_LITERAL;
        if (*reader->at == '`')
            query->value = read_json(reader, read_quoted(reader), true);
        else
            query->value = value_string(reader->arena, read_quoted(reader));
    } else {
        struct value *name = read_name(reader);
        if (take(reader, "("))
            query = parse_items(reader, QUERY_FUNCTION, ")");
        else
            query = new_query(reader, QUERY_FIELD, NULL);
        query->value = name;
    }
    return query;
}

/* NULL when no operator follows that binds more tightly than `least`. */
static struct query *parse_operator(struct reader *reader, struct query *left, enum binding least)
{
    static const struct {
        const char *symbol;
        enum binding binding;
        enum query_kind kind;
        enum operation operation;
    } binary[] = {
        { "||", BINDS_OR, QUERY_OR, 0 },
        { "|", BINDS_PIPE, QUERY_PIPE, 0 },
        { "&&", BINDS_AND, QUERY_AND, 0 },
        { "==", BINDS_COMPARE, QUERY_COMPARE, OP_EQUAL },
        { "!=", BINDS_COMPARE, QUERY_COMPARE, OP_NOT_EQUAL },
        { "<=", BINDS_COMPARE, QUERY_COMPARE, OP_LESS_EQUAL },
        { ">=", BINDS_COMPARE, QUERY_COMPARE, OP_GREATER_EQUAL },
        { "<", BINDS_COMPARE, QUERY_COMPARE, OP_LESS },
        { ">", BINDS_COMPARE, QUERY_COMPARE, OP_GREATER },
    };
    if (is_at(reader, "[")) {
        enum binding binding = BINDS_BRACKET;
        if (is_at(reader, "[]"))
            binding = BINDS_FLATTEN;
        else if (is_at(reader, "[?"))
            binding = BINDS_FILTER;
        if (binding > least)
            return parse_bracket(reader, left);
        return NULL;
    }
    if (BINDS_DOT > least && take(reader, ".")) {
        if (take(reader, "*"))
            return project(reader, new_query(reader, QUERY_VALUES, left), BINDS_DOT);
        return pipe_into(reader, left, parse_after_dot(reader, BINDS_DOT));
    }
    for (size_t index = 0; index < ARRAY_LENGTH(binary); index++) {
        if (binary[index].binding <= least || !take(reader, binary[index].symbol))
            continue;
        struct query *query = new_query(reader, binary[index].kind, left);
        query->operation = binary[index].operation;
        query->right = parse(reader, binary[index].binding);
        return query;
    }
    return NULL;
}

static struct query *parse(struct reader *reader, enum binding least)
{
    struct query *query = ++reader->depth > JINJA_NESTING_MAX ? fail(reader) : parse_start(reader);
    for (struct query *longer; (longer = parse_operator(reader, query, least));)
        query = longer;
    reader->depth--;
    return query;
}

const struct query *query_parse(struct jinja *jinja, const char *text)
{
    struct reader reader = { .arena = jinja->arena, .at = text };
    const struct query *query = parse(&reader, BINDS_NOTHING);
    if (*reader.at)
        fail(&reader);
    if (!reader.fault)
        return query;
    jinja_fail(jinja, "json_query(): the expression is malformed at column %td", reader.fault - text + 1);
    return NULL;
}
