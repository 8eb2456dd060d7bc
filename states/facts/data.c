/* Looking up, merging and choosing among nested data, by Salt's rules. */
#include "states/facts/data.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/yaml.h"
#include "common/text/glob.h"

static const char *delimiter_or_colon(const char *delimiter)
{
    return text_is_empty(delimiter) ? ":" : delimiter;
}

static struct value *step_into_list(const struct value *list, const struct value *part)
{
    int64_t index = part->type == V_INT ? part->integer : 0;
    bool is_index = part->type == V_INT || (part->type == V_STRING && text_to_int(part->text, 10, &index));
    const struct value number = { .type = V_INT, .integer = index };
    LIST_EACH (item, list) {
        struct value *found = dict_lookup(item, is_index ? &number : part);
        if (found)
            return found;
    }
    if (index < 0)
        index += (int64_t)list->length;
    return is_index && index >= 0 && index < (int64_t)list->length ? list->items[index] : NULL;
}

/* The part "80" also finds the key 80, and "true" the key True. */
static struct value *step_into_dict(struct arena *arena, const struct value *dict, const struct value *part)
{
    struct value *found = dict_lookup(dict, part);
    if (found || part->type != V_STRING || !*part->text || !strchr("0123456789+-.~tTfFyYnNoO", *part->text))
        return found;
    if (text_equal(part->text, "None"))
        return dict_lookup(dict, value_null());
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct err err = { .arena = scratch };
    struct value *typed;
    if (yaml_decode(scratch, part->text, part->length, "a key", &typed, &err) < 0 || typed->type > V_FLOAT)
        return NULL;
    return dict_lookup(dict, typed);
}

static struct value *follow(struct arena *arena, const struct value *data, const struct value *parts)
{
    struct value *found = (struct value *)data;
    LIST_EACH (part, parts) {
        if (value_is(found, V_LIST))
            found = step_into_list(found, part);
        else if (value_is(found, V_DICT))
            found = step_into_dict(arena, found, part);
        else
            return NULL;
    }
    return found;
}

struct value *data_get(struct arena *arena, const struct value *data, const char *key, const char *delimiter)
{
    return follow(arena, data, text_split(arena, key, delimiter_or_colon(delimiter)));
}

struct value *data_lookup(struct arena *arena, const struct value *data, const struct value *key, const char *delimiter)
{
    if (value_is(key, V_LIST))
        return follow(arena, data, key);
    return data_get(arena, data, value_str(arena, key), delimiter);
}

void data_set(struct value *dict, const char *key, const char *delimiter, struct value *value)
{
    const struct value *parts = text_split(dict->arena, key, delimiter_or_colon(delimiter));
    for (size_t index = 0; index + 1 < parts->length; index++)
        dict = dict_child(dict, parts->items[index]->text);
    dict_put(dict, parts->items[parts->length - 1], value);
}

/* A new list: `list`, then the items of `more` that it lacks. Scalars are looked up by hash. */
static struct value *joined_lists(struct arena *arena, const struct value *list, const struct value *more)
{
    struct value *joined = value_copy(arena, list);
    struct value *scalars = dict_new(arena);
    LIST_EACH (item, list) {
        if (item->type < V_LIST)
            dict_put(scalars, item, item);
    }
    LIST_EACH (item, more) {
        if (item->type < V_LIST ? !dict_lookup(scalars, item) : !list_contains(list, item))
            list_add(joined, item);
    }
    return joined;
}

static void update_below(struct value *dict, const struct value *more, bool merge_lists, unsigned depth)
{
    DICT_EACH (pair, more) {
        struct value *old = dict_lookup(dict, pair->key);
        if (old == pair->value)
            continue;
        if (value_is(old, V_DICT) && value_is(pair->value, V_DICT) && depth < VALUE_DEPTH_MAX)
            update_below(old, pair->value, merge_lists, depth + 1);
        else if (merge_lists && value_is(old, V_LIST) && value_is(pair->value, V_LIST))
            dict_put(dict, pair->key, joined_lists(dict->arena, old, pair->value));
        else
            dict_put(dict, pair->key, pair->value);
    }
}

void data_update(struct value *dict, const struct value *more, bool merge_lists)
{
    update_below(dict, more, merge_lists, 0);
}

static void pair_up(struct value *dict, const struct value *more)
{
    DICT_EACH (pair, dict) {
        struct value *other = dict_lookup(more, pair->key);
        if (!other)
            continue;
        struct value *both = list_new(dict->arena);
        list_add(both, pair->value);
        list_add(both, other);
        dict_put(dict, pair->key, both);
    }
}

int data_merge_into(struct value *dict, const struct value *more, const char *strategy, bool merge_lists,
                    struct err *err)
{
    if (!value_is(dict, V_DICT) || !value_is(more, V_DICT))
        return err_set(err, "cannot merge %s with %s: both must be dicts", value_type_name(dict),
                       value_type_name(more));
    if (text_equal(strategy, "smart") || text_equal(strategy, "recurse") || text_equal(strategy, "none"))
        data_update(dict, more, merge_lists && !text_equal(strategy, "none"));
    else if (text_equal(strategy, "overwrite") || text_equal(strategy, "aggregate"))
        dict_update(dict, more);
    else if (text_equal(strategy, "list"))
        pair_up(dict, more);
    else
        return err_set(err, "no such merging strategy: %s (there are smart, recurse, aggregate, overwrite and list)",
                       strategy);
    return 0;
}

int data_merge(struct arena *arena, const struct value *a, const struct value *b, const char *strategy,
               bool merge_lists, struct value **ret, struct err *err)
{
    struct value *merged = value_copy(arena, a);
    if (data_merge_into(merged, b, strategy, merge_lists, err) < 0)
        return -1;
    *ret = merged;
    return 0;
}

static struct value *first_match(struct arena *arena, const struct value *choices, const struct value *wanted)
{
    const char *text = value_str(arena, wanted);
    DICT_EACH (pair, choices) {
        if (glob_match(value_str(arena, pair->key), text))
            return pair->value;
    }
    return NULL;
}

int data_filter_by(struct arena *arena, const struct data_filter *filter, const struct value *wanted,
                   struct value **ret, struct err *err)
{
    if (filter->choices->type != V_DICT)
        return err_set(err, "filter_by needs a dict to choose from, not %s", value_type_name(filter->choices));
    struct value *chosen = wanted && wanted->type != V_LIST ? first_match(arena, filter->choices, wanted) : NULL;
    LIST_EACH (item, wanted)
        chosen = value_is_none(chosen) ? first_match(arena, filter->choices, item) : chosen;
    if (value_is_none(chosen))
        chosen = dict_lookup(filter->choices, filter->fallback);

    struct value *base = value_truthy(filter->base) ? dict_lookup(filter->choices, filter->base) : NULL;
    if (base && value_is_none(chosen))
        chosen = base;
    else if (value_is(base, V_DICT) && data_merge(arena, base, chosen, "recurse", false, &chosen, err) < 0)
        return err_set(err, "filter_by default and look-up values must both be dictionaries.");

    if (value_truthy(filter->merge)) {
        if (filter->merge->type != V_DICT)
            return err_set(err, "filter_by merge argument must be a dictionary.");
        if (value_is_none(chosen))
            chosen = filter->merge;
        else if (data_merge_into(chosen, value_copy(arena, filter->merge), "recurse", false, err) < 0)
            return -1;
    }
    *ret = chosen ? chosen : value_null();
    return 0;
}
