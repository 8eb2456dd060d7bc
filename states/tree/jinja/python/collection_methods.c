/* The methods of lists, tuples, dicts and sets. */
#include "common/base/repr.h"
#include "states/tree/jinja/python/object.h"

static bool may_grow(struct jinja *jinja, const struct value *list, size_t more)
{
    return jinja_afford(jinja, list->length + more, sizeof(struct value *));
}

static struct value *method_append(struct jinja *jinja, struct value **arg, int variant)
{
    if (!may_grow(jinja, arg[0], 1))
        return NULL;
    list_add(arg[0], jinja_for_keeping(jinja, arg[0], arg[1]));
    return value_null();
}

static struct value *method_extend(struct jinja *jinja, struct value **arg, int variant)
{
    if (!may_grow(jinja, arg[0], arg[1]->length))
        return NULL;
    list_extend(arg[0], arg[1]);
    return value_null();
}

/* A position as in a slice: from the end when negative, and never outside the list. */
static size_t clamped(const struct value *list, int64_t position)
{
    int64_t length = (int64_t)list->length;
    if (position > length)
        return (size_t)length;
    if (position < -length)
        return 0;
    if (position < 0)
        return (size_t)(position + length);
    return (size_t)position;
}

static struct value *method_insert(struct jinja *jinja, struct value **arg, int variant)
{
    if (!may_grow(jinja, arg[0], 1) || !jinja_items(jinja, arg[0]))
        return NULL;
    list_insert(arg[0], clamped(arg[0], arg[1]->integer), arg[2]);
    return value_null();
}

static struct value *method_list_pop(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *list = arg[0];
    size_t index = (size_t)(arg[1]->integer + (arg[1]->integer < 0 ? (int64_t)list->length : 0));
    struct value *item = list_at(list, index);
    if (!item)
        return jinja_fail(jinja, list->length ? "pop index out of range" : "pop from empty list");
    list_remove(list, index);
    return item;
}

/* The list's length when the item is not there. */
static bool find_index(struct jinja *jinja, const struct value *list, struct value *wanted, size_t start, size_t *ret)
{
    int found = 0;
    for (*ret = start; *ret < list->length; ++*ret) {
        if (!jinja_spend(jinja, 1) || (found = jinja_compare(jinja, OP_EQUAL, list->items[*ret], wanted)) != 0)
            return found > 0;
    }
    return true;
}

enum absence {
    ABSENCE_FAILS,
    ABSENCE_IS_FINE,
};

static struct value *method_remove(struct jinja *jinja, struct value **arg, int absence)
{
    size_t index;
    if (!find_index(jinja, arg[0], arg[1], 0, &index))
        return NULL;
    if (index < arg[0]->length)
        list_remove(arg[0], index);
    else if (absence == ABSENCE_FAILS)
        return jinja_fail(jinja, "%s.remove(x): x not in %s", value_type_name(arg[0]), value_type_name(arg[0]));
    return value_null();
}

static struct value *method_index(struct jinja *jinja, struct value **arg, int variant)
{
    size_t index;
    if (!find_index(jinja, arg[0], arg[1], clamped(arg[0], arg[2]->integer), &index))
        return NULL;
    if (index >= (arg[3] ? clamped(arg[0], arg[3]->integer) : arg[0]->length))
        return jinja_fail(jinja, "%s.index(x): x not in %s", value_type_name(arg[0]), value_type_name(arg[0]));
    return value_int(jinja->arena, (int64_t)index);
}

static struct value *method_count(struct jinja *jinja, struct value **arg, int variant)
{
    int64_t count = 0;
    for (size_t index = 0; find_index(jinja, arg[0], arg[1], index, &index); index++, count++) {
        if (index >= arg[0]->length)
            return value_int(jinja->arena, count);
    }
    return NULL;
}

static struct value *method_sort(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *list = arg[0];
    struct value *items = list_copy(jinja->arena, list, FLAVOR_PLAIN);
    struct value *keys = list_new(jinja->arena);
    LIST_EACH (item, items) {
        struct value *key = item;
        if (!value_is_none(arg[1])) {
            struct arguments arguments = { .positional = list_new(jinja->arena) };
            list_add(arguments.positional, item);
            if (!(key = jinja_call(jinja, arg[1], &arguments)))
                return NULL;
        }
        list_add(keys, key);
    }
    const struct value *sorted = jinja_sorted(jinja, items, keys, arg[2]->boolean);
    if (!sorted)
        return NULL;
    list->length = 0;
    list_extend(list, sorted);
    return value_null();
}

static struct value *method_reverse(struct jinja *jinja, struct value **arg, int variant)
{
    list_reverse(arg[0]);
    return value_null();
}

static struct value *method_copy(struct jinja *jinja, struct value **arg, int variant)
{
    if (!jinja_spend(jinja, arg[0]->length))
        return NULL;
    return value_shallow_copy(jinja->arena, arg[0]);
}

static struct value *method_clear(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->type == V_DICT)
        dict_clear(arg[0]);
    else
        arg[0]->length = 0;
    return value_null();
}

const struct builtin list_methods[] = {
    BUILTIN("append", method_append, "self, item: any"),
    BUILTIN("extend", method_extend, "self, iterable: list"),
    BUILTIN("insert", method_insert, "self, index: int, item: any"),
    BUILTIN("pop", method_list_pop, "self, index: int=-1"),
    VARIANT("remove", method_remove, ABSENCE_FAILS, "self, item"),
    BUILTIN("index", method_index, "self, item, start: int=0, stop: int=..."),
    BUILTIN("count", method_count, "self, item"),
    BUILTIN("sort", method_sort, "self, key=None, reverse: flag=False"),
    BUILTIN("reverse", method_reverse, "self: list"),
    BUILTIN("copy", method_copy, "self"),
    BUILTIN("clear", method_clear, "self"),
    { 0 },
};

const struct builtin tuple_methods[] = {
    BUILTIN("index", method_index, "self, item, start: int=0, stop: int=..."),
    BUILTIN("count", method_count, "self, item"),
    { 0 },
};

static struct value *method_get(struct jinja *jinja, struct value **arg, int variant)
{
    if (!jinja_hashable(jinja, arg[1]))
        return NULL;
    struct value *found = dict_lookup(arg[0], arg[1]);
    return found ? found : arg[2];
}

static struct value *method_view(struct jinja *jinja, struct value **arg, int kind)
{
    return jinja_view(jinja, arg[0], kind);
}

struct value *jinja_update(struct jinja *jinja, struct value *dict, struct value *source)
{
    if (!source || source->type == V_DICT) {
        DICT_EACH (pair, source)
            jinja_store(jinja, dict, pair->key, pair->value);
        return jinja_spend(jinja, dict_length(source)) ? dict : NULL;
    }
    const struct value *pairs = jinja_items(jinja, source);
    LIST_EACH (item, pairs) {
        const struct value *pair = jinja_items(jinja, item);
        if (pair && pair->length != 2)
            return jinja_fail(jinja, "dictionary update sequence element #%zu has length %zu; 2 is required",
                              item_index, pair->length);
        if (!pair || !jinja_hashable(jinja, pair->items[0]))
            return NULL;
        dict_put(dict, pair->items[0], pair->items[1]);
    }
    return pairs ? dict : NULL;
}

static struct value *method_update(struct jinja *jinja, struct value **arg, int variant)
{
    if (jinja_update(jinja, arg[0], arg[1]) && jinja_update(jinja, arg[0], arg[2]))
        return value_null();
    return NULL;
}

static struct value *method_dict_pop(struct jinja *jinja, struct value **arg, int variant)
{
    if (!jinja_hashable(jinja, arg[1]) || !jinja_spend(jinja, arg[0]->length / 8))
        return NULL;
    struct value *removed = dict_delete(arg[0], arg[1]);
    if (removed || arg[2])
        return removed ? removed : arg[2];
    return jinja_fail(jinja, "pop(): the dict has no key '%s'", jinja_conceal(jinja, value_str(jinja->arena, arg[1])));
}

static struct value *method_popitem(struct jinja *jinja, struct value **arg, int variant)
{
    const struct entry *pair = dict_at(arg[0], arg[1]->boolean ? arg[0]->length - 1 : 0);
    if (!pair)
        return jinja_fail(jinja, "popitem(): dictionary is empty");
    struct value *item = tuple_of_two(jinja->arena, pair->key, pair->value);
    dict_delete(arg[0], pair->key);
    return item;
}

static struct value *method_setdefault(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *value = method_get(jinja, arg, variant);
    if (value)
        dict_put(arg[0], arg[1], value);
    return value;
}

static struct value *method_fromkeys(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *dict = dict_new(jinja->arena);
    LIST_EACH (key, arg[1]) {
        if (!jinja_hashable(jinja, key))
            return NULL;
        dict_put(dict, key, arg[2]);
    }
    return dict;
}

static struct value *method_move_to_end(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *dict = arg[0];
    struct value *key = arg[1];
    struct value *value = method_dict_pop(jinja, (struct value *[]){ dict, key, NULL }, variant);
    if (!value)
        return NULL;
    const struct value *rest = NULL;
    if (!arg[2]->boolean)
        rest = value_shallow_copy(jinja->arena, dict);
    if (rest)
        dict_clear(dict);
    dict_put(dict, key, value);
    dict_update(dict, rest);
    return value_null();
}

const struct builtin dict_methods[] = {
    BUILTIN("get", method_get, "self, key, default: any=None"),
    VARIANT("items", method_view, VIEW_ITEMS, "self"),
    VARIANT("keys", method_view, VIEW_KEYS, "self"),
    VARIANT("values", method_view, VIEW_VALUES, "self"),
    BUILTIN("update", method_update, "self, other=..., **kwargs"),
    BUILTIN("pop", method_dict_pop, "self, key, default: any=..."),
    BUILTIN("popitem", method_popitem, "self, last: flag=True"),
    BUILTIN("setdefault", method_setdefault, "self, key, default: any=None"),
    BUILTIN("copy", method_copy, "self"),
    BUILTIN("clear", method_clear, "self"),
    BUILTIN("fromkeys", method_fromkeys, "self, iterable: list, value: any=None"),
    BUILTIN("move_to_end", method_move_to_end, "self, key, last: flag=True"),
    { 0 },
};

/* A dict with the items as its keys. */
static struct value *members_of(struct jinja *jinja, struct value *iterable)
{
    struct value *items = jinja_items(jinja, iterable);
    if (!items)
        return NULL;
    return method_fromkeys(jinja, (struct value *[]){ NULL, items, value_null() }, 0);
}

static struct value *set_of_keys(struct jinja *jinja, const struct value *members)
{
    struct value *set = dict_keys(jinja->arena, members);
    bool all_integers = true;
    LIST_EACH (item, set)
        all_integers = all_integers && item->type == V_INT;
    if (all_integers)
        list_sort(set);
    set->flavor = FLAVOR_SET;
    return set;
}

struct value *jinja_set(struct jinja *jinja, struct value *iterable)
{
    const struct value *members = members_of(jinja, iterable);
    if (!members)
        return NULL;
    return set_of_keys(jinja, members);
}

struct value *jinja_combine_sets(struct jinja *jinja, enum set_operation operation, struct value *left,
                                 struct value *right)
{
    const struct value *first = members_of(jinja, left);
    const struct value *second = first ? members_of(jinja, right) : NULL;
    if (!second)
        return NULL;
    struct value *members = dict_new(jinja->arena);
    DICT_EACH (pair, first) {
        if (operation == SET_UNION || (dict_lookup(second, pair->key) != NULL) == (operation == SET_INTERSECTION))
            dict_put(members, pair->key, pair->value);
    }
    DICT_EACH (pair, second) {
        if ((operation == SET_UNION || operation == SET_SYMMETRIC_DIFFERENCE) && !dict_lookup(first, pair->key))
            dict_put(members, pair->key, pair->value);
    }
    return set_of_keys(jinja, members);
}

static struct value *method_combine(struct jinja *jinja, struct value **arg, int operation)
{
    return jinja_combine_sets(jinja, operation, arg[0], arg[1]);
}

static struct value *method_set_update(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *all = jinja_combine_sets(jinja, SET_UNION, arg[0], arg[1]);
    if (!all)
        return NULL;
    arg[0]->length = 0;
    list_extend(arg[0], all);
    return value_null();
}

static struct value *method_compare_sets(struct jinja *jinja, struct value **arg, int operation)
{
    struct value *other = jinja_set(jinja, arg[1]);
    int holds = other ? jinja_compare(jinja, operation, arg[0], other) : -1;
    if (holds < 0)
        return NULL;
    return value_bool(holds);
}

const struct builtin set_methods[] = {
    BUILTIN("add", method_set_update, "self, *items"),
    BUILTIN("update", method_set_update, "self, other"),
    VARIANT("remove", method_remove, ABSENCE_FAILS, "self, item"),
    VARIANT("discard", method_remove, ABSENCE_IS_FINE, "self, item"),
    BUILTIN("pop", method_list_pop, "self, index: int=0"),
    VARIANT("union", method_combine, SET_UNION, "self, other"),
    VARIANT("intersection", method_combine, SET_INTERSECTION, "self, other"),
    VARIANT("difference", method_combine, SET_DIFFERENCE, "self, other"),
    VARIANT("symmetric_difference", method_combine, SET_SYMMETRIC_DIFFERENCE, "self, other"),
    VARIANT("issubset", method_compare_sets, OP_LESS_EQUAL, "self, other"),
    VARIANT("issuperset", method_compare_sets, OP_GREATER_EQUAL, "self, other"),
    BUILTIN("copy", method_copy, "self"),
    BUILTIN("clear", method_clear, "self"),
    { 0 },
};
