/* Running a parsed JMESPath query on data, for the json_query filter. */
#include "states/tree/jinja/query/query.h"

/* Unlike in Python, zero is true. */
static bool is_true(const struct value *value)
{
    return value->type == V_INT || value->type == V_FLOAT || value_truthy(value);
}

static struct value *or_null(struct value *value)
{
    return value ? value : value_null();
}

struct value *query_run_on_each(struct jinja *jinja, const struct query *query, const struct value *items)
{
    struct value *results = list_new(jinja->arena);
    LIST_EACH (item, items) {
        struct value *result = query_run(jinja, query, item);
        if (!result)
            return NULL;
        list_add(results, result);
    }
    return results;
}

static struct value *project(struct jinja *jinja, const struct query *query, const struct value *items)
{
    struct value *results = list_new(jinja->arena);
    LIST_EACH (item, items) {
        struct value *passes;
        if (query->condition)
            passes = query_run(jinja, query->condition, item);
        else
            passes = value_bool(true);
        struct value *result = NULL;
        if (passes)
            result = is_true(passes) ? query_run(jinja, query->right, item) : value_null();
        if (!result)
            return NULL;
        if (result->type != V_NULL)
            list_add(results, result);
    }
    return results;
}

static struct value *flatten(struct jinja *jinja, const struct value *items)
{
    struct value *flat = list_new(jinja->arena);
    LIST_EACH (item, items) {
        if (!jinja_afford(jinja, flat->length + list_length(item), sizeof item))
            return NULL;
        if (is_plain_list(item))
            list_extend(flat, item);
        else
            list_add(flat, item);
    }
    return flat;
}

/* A boolean is no number here, and only numbers and strings have an order. */
static struct value *compare(struct jinja *jinja, enum operation operation, struct value *left, struct value *right)
{
    bool is_equality = operation == OP_EQUAL || operation == OP_NOT_EQUAL;
    if (is_equality && (left->type == V_BOOL) != (right->type == V_BOOL))
        return value_bool(operation == OP_NOT_EQUAL);
    if (!is_equality && (left->type < V_INT || left->type > V_STRING || right->type < V_INT || right->type > V_STRING))
        return value_null();
    int holds = jinja_compare(jinja, operation, left, right);
    if (holds < 0)
        return NULL;
    return value_bool(holds);
}

static struct value *select_items(struct jinja *jinja, const struct query *query, struct value *data)
{
    struct value *selected;
    if (query->kind == QUERY_LIST)
        selected = list_new(jinja->arena);
    else
        selected = dict_new(jinja->arena);
    size_t index = 0;
    for (const struct query *item = query->items; item; item = item->next) {
        struct value *result = query_run(jinja, item, data);
        if (!result)
            return NULL;
        if (query->kind == QUERY_LIST)
            list_add(selected, result);
        else
            dict_put(selected, query->value->items[index++], result);
    }
    return selected;
}

static struct value *pick(struct jinja *jinja, struct value *list, const struct value *index)
{
    if (!is_plain_list(list))
        return value_null();
    if (index->type == V_LIST)
        return jinja_slice(jinja, list, index->items);
    return or_null(list_at(list, (size_t)(index->integer + (index->integer < 0 ? (int64_t)list->length : 0))));
}

/* `left` is the result of query->left, for the kinds that have one. */
static struct value *finish(struct jinja *jinja, const struct query *query, struct value *data, struct value *left)
{
    struct value *right;
    switch (query->kind) {
    case QUERY_LITERAL:
        return query->value;
    case QUERY_FIELD:
        return or_null(dict_lookup(data, query->value));
    case QUERY_INDEX:
        return pick(jinja, data, query->value);
    case QUERY_PIPE:
        return query_run(jinja, query->right, left);
    case QUERY_VALUES:
        if (left->type == V_DICT)
            return jinja_items(jinja, jinja_view(jinja, left, VIEW_VALUES));
        return value_null();
    case QUERY_FLATTEN:
        if (is_plain_list(left))
            return flatten(jinja, left);
        return value_null();
    case QUERY_EACH:
        if (is_plain_list(left))
            return project(jinja, query, left);
        return value_null();
    case QUERY_OR:
    case QUERY_AND:
        if (is_true(left) == (query->kind == QUERY_OR))
            return left;
        return query_run(jinja, query->right, data);
    case QUERY_NOT:
        return value_bool(!is_true(left));
    case QUERY_COMPARE:
        right = query_run(jinja, query->right, data);
        if (!right)
            return NULL;
        return compare(jinja, query->operation, left, right);
    case QUERY_LIST:
    case QUERY_DICT:
        if (data->type == V_NULL)
            return data;
        return select_items(jinja, query, data);
    case QUERY_FUNCTION:
        return query_call(jinja, query, data);
    case QUERY_REFERENCE:
        return jinja_fail(jinja, "json_query(): an &expression stands where no function takes one");
    default:
        return data;
    }
}

struct value *query_run(struct jinja *jinja, const struct query *query, struct value *data)
{
    struct value *left = NULL;
    if (jinja_push(jinja))
        left = query->left ? query_run(jinja, query->left, data) : data;
    struct value *result = left ? finish(jinja, query, data, left) : NULL;
    jinja->shared->stack--;
    return result;
}

static struct value *filter_json_query(struct jinja *jinja, struct value **arg, int variant)
{
    const struct query *query = query_parse(jinja, arg[1]->text);
    if (!query)
        return NULL;
    return query_run(jinja, query, arg[0]);
}

static const struct builtin query_filters[] = {
    BUILTIN("json_query", filter_json_query, "data, expr: str"),
};
REGISTER_FILTERS(query_filters);
