/* Salt's filters for lists as sets, and those that it takes from Python's itertools. */
#include "states/tree/jinja/filters/filters.h"

/* Salt treats what Python can hash, such as a string or a tuple, as a set, and keeps the order of anything else. */
static bool becomes_set(const struct value *value)
{
    return value_text(value) || value->flavor == FLAVOR_TUPLE ||
           (value->type == V_OBJECT && (!class_of(value)->contains || !strcmp(value_type_name(value), "dict_values")));
}

/* A dict with the items as keys, which for this one purpose may be lists and dicts. */
static struct value *index_of(struct jinja *jinja, struct value *iterable)
{
    const struct value *items = jinja_items(jinja, iterable);
    if (!items || !jinja_weigh(jinja, items))
        return NULL;
    struct value *index = dict_new(jinja->arena);
    struct value *undefined = jinja_find_undefined(items);
    if (undefined)
        return jinja_defined(jinja, undefined);
    LIST_EACH (item, items) {
        if (item->type == V_DICT && !jinja_spend(jinja, index->length))
            return NULL;
        dict_put(index, item, item);
    }
    return index;
}

static struct value *filter_unique(struct jinja *jinja, struct value **arg, int variant)
{
    if (becomes_set(arg[0]))
        return jinja_set(jinja, arg[0]);
    const struct value *index = index_of(jinja, arg[0]);
    if (!index)
        return NULL;
    return dict_keys(jinja->arena, index);
}

static struct value *filter_combine(struct jinja *jinja, struct value **arg, int operation)
{
    if (becomes_set(arg[0]) && becomes_set(arg[1]))
        return jinja_combine_sets(jinja, operation, arg[0], arg[1]);
    const struct value *first = index_of(jinja, arg[0]);
    const struct value *second = first ? index_of(jinja, arg[1]) : NULL;
    struct value *result = list_new(jinja->arena);
    DICT_EACH (pair, first) {
        if (operation == SET_UNION || (dict_lookup(second, pair->key) != NULL) == (operation == SET_INTERSECTION))
            list_add(result, pair->key);
    }
    DICT_EACH (pair, second) {
        if ((operation == SET_UNION || operation == SET_SYMMETRIC_DIFFERENCE) && !dict_lookup(first, pair->key))
            list_add(result, pair->key);
    }
    return second ? result : NULL;
}

static struct value *filter_compare_lists(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *result = dict_new(jinja->arena);
    for (int side = 1; side >= 0; side--) {
        const struct value *other = index_of(jinja, arg[!side]);
        if (!other)
            return NULL;
        LIST_EACH (item, arg[side]) {
            if (!dict_lookup(other, item))
                list_add(dict_child_list(result, side ? "new" : "old"), item);
        }
    }
    return result;
}

static struct value *filter_sequence(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->type == V_LIST || arg[0]->type == V_DICT)
        return arg[0];
    struct value *list = list_new(jinja->arena);
    list_add(list, arg[0]);
    return list;
}

static struct value *filter_is_list(struct jinja *jinja, struct value **arg, int variant)
{
    return value_bool(is_plain_list(arg[0]));
}

static struct value *filter_is_iter(struct jinja *jinja, struct value **arg, int variant)
{
    return value_bool(arg[0]->type != V_STRING && is_iterable(arg[0]));
}

static struct value *filter_exactly_n_true(struct jinja *jinja, struct value **arg, int variant)
{
    int64_t count = 0;
    LIST_EACH (item, arg[0]) {
        int truth = jinja_truth(jinja, item);
        if (truth < 0)
            return NULL;
        count += truth;
    }
    return value_bool(count == arg[1]->integer);
}

static struct value *filter_substring_in_list(struct jinja *jinja, struct value **arg, int variant)
{
    int found = 0;
    for (size_t index = 0; found == 0 && index < arg[1]->length; index++)
        found = jinja_compare(jinja, OP_IN, arg[0], arg[1]->items[index]);
    return truth_value(found);
}

static bool flatten(struct jinja *jinja, struct value *flat, struct value *nested, int64_t levels, bool keeps_nulls)
{
    const struct value *items = NULL;
    if (jinja_push(jinja))
        items = jinja_items(jinja, nested);
    bool succeeded = items;
    for (size_t index = 0; succeeded && index < items->length; index++) {
        struct value *item = items->items[index];
        if (!keeps_nulls && (value_is_none(item) || value_is_text(item, "None") || value_is_text(item, "null")))
            continue;
        if (levels > 0 && item->type != V_STRING && is_iterable(item))
            succeeded = flatten(jinja, flat, item, levels - 1, keeps_nulls);
        else if ((succeeded = jinja_afford(jinja, flat->length, sizeof item)))
            list_add(flat, item);
    }
    jinja->shared->stack--;
    return succeeded;
}

static struct value *filter_flatten(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *flat = list_new(jinja->arena);
    if (!flatten(jinja, flat, arg[0], value_is_none(arg[1]) ? INT64_MAX : arg[1]->integer, arg[2]->boolean))
        return NULL;
    return flat;
}

/* A list of lists, one for each iterable. */
static struct value *columns_of(struct jinja *jinja, const struct value *iterables)
{
    struct value *columns = list_new(jinja->arena);
    LIST_EACH (iterable, iterables) {
        struct value *items = jinja_items(jinja, iterable);
        if (!items)
            return NULL;
        list_add(columns, items);
    }
    return columns;
}

static struct value *filter_zip(struct jinja *jinja, struct value **arg, int to_longest)
{
    struct value *columns = columns_of(jinja, arg[0]);
    struct value *rows = list_new(jinja->arena);
    while (columns && jinja_spend(jinja, columns->length)) {
        struct value *row = list_copy(jinja->arena, NULL, FLAVOR_TUPLE);
        size_t present = 0;
        LIST_EACH (column, columns) {
            struct value *item = list_at(column, rows->length);
            present += item != NULL;
            list_add(row, item ? item : arg[1]);
        }
        if (present == 0 || (present < columns->length && !to_longest))
            return jinja_generator(jinja, rows, NULL, NULL);
        list_add(rows, row);
    }
    return NULL;
}

static struct value *filter_compress(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *kept = list_new(jinja->arena);
    for (size_t index = 0; index < arg[0]->length && index < arg[1]->length; index++) {
        int truth = jinja_truth(jinja, arg[1]->items[index]);
        if (truth < 0)
            return NULL;
        if (truth)
            list_add(kept, arg[0]->items[index]);
    }
    return jinja_generator(jinja, kept, NULL, NULL);
}

enum choosing {
    ANY_POSITIONS,
    DISTINCT_POSITIONS,
    RISING_POSITIONS,
    NOT_FALLING_POSITIONS,
};

/* Every way to take one item from each column in turn, starting over at the first column as often as needed. */
struct chooser {
    struct jinja *jinja;
    enum choosing rule;
    const struct value *columns;
    size_t length;
    size_t *positions;
    struct value *rows;
};

static const struct value *column_at(const struct chooser *chooser, size_t place)
{
    return chooser->columns->items[place % chooser->columns->length];
}

static bool choose_from(struct chooser *chooser, size_t place)
{
    struct jinja *jinja = chooser->jinja;
    size_t *positions = chooser->positions;
    size_t first = 0;
    if (place == chooser->length) {
        struct value *row = list_copy(jinja->arena, NULL, FLAVOR_TUPLE);
        for (size_t index = 0; index < place; index++)
            list_add(row, column_at(chooser, index)->items[positions[index]]);
        list_add(chooser->rows, row);
        return jinja_afford(jinja, chooser->rows->length, (place + 4) * sizeof row);
    }
    if (place > 0 && chooser->rule >= RISING_POSITIONS)
        first = positions[place - 1] + (chooser->rule == RISING_POSITIONS);
    for (positions[place] = first; positions[place] < column_at(chooser, place)->length; positions[place]++) {
        bool is_taken = false;
        for (size_t index = 0; chooser->rule == DISTINCT_POSITIONS && index < place; index++)
            is_taken |= positions[index] == positions[place];
        if (!jinja_spend(jinja, 1 + place) || (!is_taken && !choose_from(chooser, place + 1)))
            return false;
    }
    return true;
}

static struct value *choose(struct jinja *jinja, enum choosing rule, const struct value *columns, int64_t rounds)
{
    if (rounds < 0 || rounds > JINJA_STACK_MAX || (size_t)rounds * columns->length > JINJA_STACK_MAX)
        return jinja_fail(jinja, "the length of each choice must be from 0 to %d", JINJA_STACK_MAX);
    struct chooser chooser = { jinja, rule, columns, (size_t)rounds * columns->length, .rows = list_new(jinja->arena) };
    chooser.positions = arena_array(jinja->arena, chooser.length, sizeof *chooser.positions);
    if (!choose_from(&chooser, 0))
        return NULL;
    return jinja_generator(jinja, chooser.rows, NULL, NULL);
}

static struct value *filter_product(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *columns = columns_of(jinja, arg[0]);
    if (!columns)
        return NULL;
    return choose(jinja, ANY_POSITIONS, columns, arg[1]->integer);
}

static struct value *filter_choices(struct jinja *jinja, struct value **arg, int rule)
{
    struct value *columns = list_new(jinja->arena);
    list_add(columns, arg[0]);
    return choose(jinja, rule, columns, value_is_none(arg[1]) ? (int64_t)arg[0]->length : arg[1]->integer);
}

static const struct builtin list_filters[] = {
    BUILTIN("unique", filter_unique, "values"),
    VARIANT("union", filter_combine, SET_UNION, "lst1, lst2"),
    VARIANT("intersect", filter_combine, SET_INTERSECTION, "lst1, lst2"),
    VARIANT("difference", filter_combine, SET_DIFFERENCE, "lst1, lst2"),
    VARIANT("symmetric_difference", filter_combine, SET_SYMMETRIC_DIFFERENCE, "lst1, lst2"),
    BUILTIN("compare_lists", filter_compare_lists, "old: list, new: list"),
    BUILTIN("sequence", filter_sequence, "data: any"),
    BUILTIN("is_list", filter_is_list, "value: any"),
    BUILTIN("is_iter", filter_is_iter, "thing"),
    BUILTIN("exactly_n_true", filter_exactly_n_true, "iterable: list, amount: int=1"),
    BUILTIN("exactly_one_true", filter_exactly_n_true, "iterable: list, amount: int=1"),
    BUILTIN("substring_in_list", filter_substring_in_list, "string_to_search_for, list_to_search: list"),
    BUILTIN("flatten", filter_flatten, "data, levels: int=None, preserve_nulls: flag=False"),
    VARIANT("zip", filter_zip, false, "*iterables, fillvalue=None"),
    VARIANT("zip_longest", filter_zip, true, "*iterables, fillvalue=None"),
    BUILTIN("compress", filter_compress, "data: list, selectors: list"),
    BUILTIN("product", filter_product, "*iterables, repeat: int=1"),
    VARIANT("permutations", filter_choices, DISTINCT_POSITIONS, "iterable: list, r: int=None"),
    VARIANT("combinations", filter_choices, RISING_POSITIONS, "iterable: list, r: int"),
    VARIANT("combinations_with_replacement", filter_choices, NOT_FALLING_POSITIONS, "iterable: list, r: int"),
};
REGISTER_FILTERS(list_filters);
