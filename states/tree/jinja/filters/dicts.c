/* Salt's filters for dicts and nested data. */
#include <strings.h>

#include "common/base/text.h"
#include "states/facts/data.h"
#include "states/tree/jinja/filters/filters.h"

static bool check_delimiter(struct jinja *jinja, const struct value *delimiter)
{
    return *delimiter->text || jinja_fail(jinja, "empty separator");
}

static struct value *filter_traverse(struct jinja *jinja, struct value **arg, int variant)
{
    if (!check_delimiter(jinja, arg[3]))
        return NULL;
    struct value *found = data_lookup(jinja->arena, arg[0], arg[1], arg[3]->text);
    return found ? found : arg[2];
}

enum change {
    CHANGE_SET,
    CHANGE_UPDATE,
    CHANGE_APPEND,
    CHANGE_EXTEND,
};

static struct value *new_dict(struct value *holder, bool is_ordered)
{
    struct value *dict = dict_new(holder->arena);
    dict->is_ordered = is_ordered;
    return dict;
}

static struct value *filter_change_key(struct jinja *jinja, struct value **arg, int change)
{
    static const char *const methods[] = { NULL, "update", "append", "extend" };
    if (!check_delimiter(jinja, arg[3]))
        return NULL;
    struct value *holder = arg[0];
    struct value *keys = text_split(jinja->arena, arg[1]->text, arg[3]->text);
    struct value *last = keys->items[--keys->length];
    struct value *target;
    LIST_EACH (key, keys) {
        if (!value_is(dict_lookup(holder, key), V_DICT))
            dict_put(holder, key, new_dict(holder, arg[4]->boolean));
        holder = dict_lookup(holder, key);
    }
    if (change == CHANGE_SET) {
        dict_put(holder, last, arg[2]);
        return arg[0];
    }
    if (value_is_none(target = dict_lookup(holder, last))) {
        if (change == CHANGE_UPDATE)
            target = new_dict(holder, arg[4]->boolean);
        else
            target = list_new(holder->arena);
        dict_put(holder, last, target);
    }
    const struct builtin *method = jinja_method(target, methods[change]);
    if (!method)
        return jinja_fail(jinja, "The last key contains a %s, which cannot %s", value_type_name(target),
                          methods[change]);
    struct arguments arguments = { .positional = list_new(jinja->arena) };
    list_add(arguments.positional, arg[2]);
    if (!jinja_apply(jinja, method, target, &arguments))
        return NULL;
    return arg[0];
}

static struct value *filter_compare_dicts(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *old = arg[0];
    struct value *new = arg[1];
    struct value *all = dict_new(jinja->arena);
    struct value *result = dict_new(jinja->arena);
    dict_update(all, old);
    dict_update(all, new);
    DICT_EACH (pair, all) {
        struct value *before = dict_lookup(old, pair->key);
        struct value *after = dict_lookup(new, pair->key);
        if (before && after && value_equal(before, after))
            continue;
        struct value *change = dict_new(jinja->arena);
        struct value *nothing = value_string(jinja->arena, "");
        if (!after)
            dict_set(change, "new", nothing);
        dict_set(change, "old", before ? before : nothing);
        dict_set(change, "new", after ? after : nothing);
        dict_put(result, pair->key, change);
    }
    return result;
}

static struct value *with_bytes(struct arena *arena, struct value *value)
{
    if (value->type == V_STRING)
        return value_bytes(arena, value->text, value->length);
    if (value->type != V_LIST && value->type != V_DICT)
        return value;
    struct value *copy = value->type == V_LIST ? list_new(arena) : dict_new(arena);
    LIST_EACH (item, value)
        list_add(copy, with_bytes(arena, item));
    DICT_EACH (pair, value)
        dict_put(copy, with_bytes(arena, pair->key), with_bytes(arena, pair->value));
    return copy;
}

static struct value *filter_encode_strings(struct jinja *jinja, struct value **arg, int variant)
{
    return with_bytes(jinja->arena, arg[0]);
}

static void add_entry(struct value *entries, struct value *key, struct value *value)
{
    struct value *entry = dict_new(entries->arena);
    dict_set(entry, "key", key);
    dict_set(entry, "value", value);
    list_add(entries, entry);
}

static struct value *filter_to_entries(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *entries = list_new(jinja->arena);
    if (arg[0]->type != V_DICT && !is_plain_list(arg[0]))
        return jinja_fail(jinja, "to_entries(): Input data must be a dict or list");
    DICT_EACH (pair, arg[0])
        add_entry(entries, pair->key, pair->value);
    LIST_EACH (item, arg[0])
        add_entry(entries, value_int(jinja->arena, (int64_t)item_index), item);
    return entries;
}

static struct value *member_in_any_case(const struct value *dict, const char *name)
{
    struct value *found = value_null();
    DICT_EACH (pair, dict) {
        if (value_text(pair->key) && strcasecmp(pair->key->text, name) == 0)
            found = pair->value;
    }
    return found;
}

static struct value *filter_from_entries(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *dict = dict_new(jinja->arena);
    LIST_EACH (entry, arg[0]) {
        struct value *key = member_in_any_case(entry, "key");
        key = value_truthy(key) ? key : member_in_any_case(entry, "name");
        if (entry->type != V_DICT)
            return jinja_fail(jinja, "from_entries(): an entry must be dict, not %s", value_type_name(entry));
        if (!jinja_hashable(jinja, key))
            return NULL;
        if (value_truthy(key))
            dict_put(dict, key, member_in_any_case(entry, "value"));
    }
    return dict;
}

/* From the lines of a table as the mysql client prints it, to its rows by one column. */
static struct value *filter_mysql_to_dict(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    struct value *rows = dict_new(arena);
    struct value *headings = NULL;
    LIST_EACH (line, arg[0]) {
        if (text_is_empty(value_text(line)) || *line->text == '+')
            continue;
        struct value *cells = text_split(arena, line->text, "|");
        struct value *row = dict_new(arena);
        if (!headings || headings->length <= 1) {
            headings = cells;
            continue;
        }
        for (size_t index = 1; index + 1 < headings->length && index < cells->length; index++) {
            struct value *cell = str_strip(arena, cells->items[index], NULL, SIDE_BOTH);
            if (!(cell = jinja_apply(jinja, jinja_find_filter("to_num"), cell, NULL)))
                return NULL;
            dict_set(row, text_strip(arena, headings->items[index]->text), cell);
        }
        if (!dict_lookup(row, arg[1]))
            return jinja_fail(jinja, "mysql_to_dict(): a row lacks the key column");
        dict_put(rows, dict_lookup(row, arg[1]), row);
    }
    return rows;
}

#define CHANGE "in_dict: dict, keys: str, value: any, delimiter: str=':', ordered_dict: flag=False"

static const struct builtin dict_filters[] = {
    BUILTIN("traverse", filter_traverse, "data, key, default: any=None, delimiter: str=':'"),
    VARIANT("set_dict_key_value", filter_change_key, CHANGE_SET, CHANGE),
    VARIANT("update_dict_key_value", filter_change_key, CHANGE_UPDATE, CHANGE),
    VARIANT("append_dict_key_value", filter_change_key, CHANGE_APPEND, CHANGE),
    VARIANT("extend_dict_key_value", filter_change_key, CHANGE_EXTEND, CHANGE),
    BUILTIN("compare_dicts", filter_compare_dicts, "old: data, new: dict=None"),
    BUILTIN("json_encode_dict", filter_encode_strings, "data: data"),
    BUILTIN("json_decode_dict", filter_encode_strings, "data: data"),
    BUILTIN("json_encode_list", filter_encode_strings, "data: data"),
    BUILTIN("json_decode_list", filter_encode_strings, "data: data"),
    BUILTIN("to_entries", filter_to_entries, "data"),
    BUILTIN("from_entries", filter_from_entries, "entries: list"),
    BUILTIN("mysql_to_dict", filter_mysql_to_dict, "data: list, key: str"),
};
REGISTER_FILTERS(dict_filters);
