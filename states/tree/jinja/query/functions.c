/* JMESPath's functions. Most are a filter or a method under another name. */
#include <math.h>

#include "common/base/text.h"
#include "common/codec/json.h"
#include "states/tree/jinja/query/query.h"

static struct value *function_rounded(struct jinja *jinja, struct value **arg, int upwards)
{
    if (arg[0]->type == V_INT)
        return arg[0];
    return jinja_truncate_float(jinja, upwards ? ceil(arg[0]->real) : floor(arg[0]->real));
}

static struct value *function_contains(struct jinja *jinja, struct value **arg, int variant)
{
    int found = jinja_compare(jinja, OP_IN, arg[1], arg[0]);
    if (found < 0)
        return NULL;
    return value_bool(found);
}

static struct value *function_view(struct jinja *jinja, struct value **arg, int kind)
{
    return jinja_items(jinja, jinja_view(jinja, arg[0], kind));
}

static struct value *function_merge(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *merged = dict_new(jinja->arena);
    LIST_EACH (dict, arg[0]) {
        if (!jinja_update(jinja, merged, dict))
            return NULL;
    }
    return merged;
}

static struct value *function_not_null(struct jinja *jinja, struct value **arg, int variant)
{
    LIST_EACH (value, arg[0]) {
        if (value->type != V_NULL)
            return value;
    }
    return value_null();
}

static struct value *function_reverse(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_slice(jinja, arg[0], (struct value *[]){ value_null(), value_null(), value_int(jinja->arena, -1) });
}

static struct value *function_to_array(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *list = list_new(jinja->arena);
    list_add(list, arg[0]);
    return is_plain_list(arg[0]) ? arg[0] : list;
}

static struct value *function_to_string(struct jinja *jinja, struct value **arg, int variant)
{
    static const struct json_format format = { .ascii_only = true, .item_separator = ",", .key_separator = ":" };
    struct buf out = { .arena = jinja->arena };
    if (arg[0]->type == V_STRING)
        return arg[0];
    if (json_encode(&out, arg[0], &format, &jinja->cause) < 0)
        return jinja_fail_on_cause(jinja);
    return buf_value(&out);
}

static struct value *function_to_number(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *number =
        arg[0]->type == V_STRING ? jinja_apply(jinja, jinja_find_filter("to_num"), arg[0], NULL) : arg[0];
    if (!number || number->type == V_INT || number->type == V_FLOAT)
        return number;
    return value_null();
}

static struct value *function_type(struct jinja *jinja, struct value **arg, int variant)
{
    static const char *const names[] = { "null",   "boolean", "number", "number", "string",
                                         "string", "array",   "object", "object" };
    return value_string(jinja->arena, names[arg[0]->type]);
}

enum ranking {
    RANK_ALL,
    RANK_LEAST,
    RANK_GREATEST,
};

static struct value *function_rank(struct jinja *jinja, struct value **arg, int ranking)
{
    struct value *sorted = jinja_sorted(jinja, arg[0], arg[1] ? arg[1] : arg[0], ranking == RANK_GREATEST);
    if (!sorted || ranking == RANK_ALL)
        return sorted;
    if (sorted->length > 0)
        return sorted->items[0];
    return value_null();
}

static struct value *function_map(struct jinja *jinja, struct value **arg, int variant)
{
    return arg[0];
}

static struct value *function_avg(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->length > 0)
        return jinja_apply(jinja, jinja_find_filter("avg"), arg[0], NULL);
    return value_null();
}

/* In place of an &expression, each gets the list of its results for the items of the other argument. */
static const struct builtin functions[] = {
    VARIANT("ceil", function_rounded, true, "value: number"),
    VARIANT("floor", function_rounded, false, "value: number"),
    BUILTIN("avg", function_avg, "elements: list"),
    BUILTIN("contains", function_contains, "subject, search"),
    VARIANT("keys", function_view, VIEW_KEYS, "obj: dict"),
    VARIANT("values", function_view, VIEW_VALUES, "obj: dict"),
    BUILTIN("merge", function_merge, "*objects"),
    BUILTIN("not_null", function_not_null, "*values"),
    BUILTIN("reverse", function_reverse, "value"),
    BUILTIN("to_array", function_to_array, "value"),
    BUILTIN("to_string", function_to_string, "value: data"),
    BUILTIN("to_number", function_to_number, "value"),
    BUILTIN("type", function_type, "value"),
    BUILTIN("map", function_map, "results: list, elements: list"),
    VARIANT("sort", function_rank, RANK_ALL, "elements: list, keys: list=..."),
    VARIANT("sort_by", function_rank, RANK_ALL, "elements: list, keys: list"),
    VARIANT("min", function_rank, RANK_LEAST, "elements: list, keys: list=..."),
    VARIANT("min_by", function_rank, RANK_LEAST, "elements: list, keys: list"),
    VARIANT("max", function_rank, RANK_GREATEST, "elements: list, keys: list=..."),
    VARIANT("max_by", function_rank, RANK_GREATEST, "elements: list, keys: list"),
    { 0 },
};

static const struct builtin *find_function(const char *name, const struct value *first)
{
    if (text_equal(name, "abs") || text_equal(name, "length") || text_equal(name, "sum"))
        return jinja_find_filter(name);
    const char *method = NULL;
    if (text_equal(name, "starts_with"))
        method = "startswith";
    else if (text_equal(name, "ends_with"))
        method = "endswith";
    else if (text_equal(name, "join"))
        method = name;
    if (method) {
        if (!value_is(first, V_STRING))
            return NULL;
        return builtin_find(str_methods, method);
    }
    return builtin_find(functions, name);
}

struct value *query_call(struct jinja *jinja, const struct query *call, struct value *data)
{
    const char *name = call->value->text;
    struct value *values = list_new(jinja->arena);
    const struct query *reference = NULL;
    bool takes_reference = text_ends_with(name, "_by") || text_equal(name, "map");
    size_t place = text_ends_with(name, "_by");
    for (const struct query *item = call->items; item; item = item->next) {
        bool is_reference = takes_reference && values->length == place && item->kind == QUERY_REFERENCE;
        struct value *value = is_reference ? value_null() : query_run(jinja, item, data);
        if (!value)
            return NULL;
        reference = is_reference ? item->left : reference;
        list_add(values, value);
    }
    const struct builtin *function = find_function(name, list_at(values, 0));
    bool is_unfit;
    if (takes_reference)
        is_unfit = !reference || !is_plain_list(list_at(values, !place));
    else
        is_unfit = function && function->run == function_rank && values->length > 1;
    if (!function || is_unfit)
        return jinja_fail(jinja, "json_query(): there is no function %s() for these arguments",
                          jinja_conceal(jinja, name));
    if (reference && !(values->items[place] = query_run_on_each(jinja, reference, values->items[!place])))
        return NULL;
    return jinja_apply(jinja, function, NULL, &(struct arguments){ .positional = values });
}
