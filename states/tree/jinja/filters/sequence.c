/* Filters that measure, order, group and reduce sequences. */
#include "common/base/text.h"
#include "common/crypto/random.h"
#include "states/tree/jinja/filters/filters.h"

struct value *jinja_follow(struct jinja *jinja, struct value *item, struct value *attribute, struct value *fallback)
{
    if (value_is_none(attribute))
        return item;
    bool is_path = attribute->type == V_STRING && strchr(attribute->text, '.');
    const struct value *parts = NULL;
    if (is_path)
        parts = text_split(jinja->arena, attribute->text, ".");
    for (size_t index = 0; item && index < (is_path ? parts->length : 1); index++) {
        struct value *key = is_path ? parts->items[index] : attribute;
        int64_t position;
        if (value_text(key) && character_is_digit((unsigned char)*key->text) && text_to_int(key->text, 10, &position))
            key = value_int(jinja->arena, position);
        item = jinja_item(jinja, item, key);
        if (is_undefined(item) && !value_is_none(fallback))
            item = fallback;
    }
    return item;
}

/* What each item is sorted or grouped by. */
static struct value *keys_of(struct jinja *jinja, const struct value *items, struct value *attribute,
                             struct value *fallback, bool case_sensitive)
{
    struct value *keys = list_new(jinja->arena);
    LIST_EACH (item, items) {
        struct value *key = jinja_follow(jinja, item, attribute, fallback);
        if (!key || (key->type == V_STRING && !jinja_weigh(jinja, key)) || !jinja_spend(jinja, 1))
            return NULL;
        list_add(keys, !case_sensitive && key->type == V_STRING ? str_recase(jinja->arena, key, CASE_LOWER) : key);
    }
    return keys;
}

static struct value *filter_length(struct jinja *jinja, struct value **arg, int variant)
{
    int64_t length = jinja_length(jinja, arg[0]);
    if (length < 0)
        return NULL;
    return value_int(jinja->arena, length);
}

static struct value *filter_list(struct jinja *jinja, struct value **arg, int variant)
{
    return list_copy(jinja->arena, arg[0], FLAVOR_PLAIN);
}

static struct value *filter_first(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *first = NULL;
    int found = jinja_first(jinja, arg[0], &first);
    if (found < 0)
        return NULL;
    if (found)
        return first;
    return jinja_undefined(jinja, "No first item, sequence was empty");
}

static struct value *filter_last(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *last = list_at(arg[0], arg[0]->length - 1);
    if (last)
        return last;
    return jinja_undefined(jinja, "No last item, sequence was empty");
}

static struct value *filter_random(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->length == 0)
        return jinja_undefined(jinja, "No random item, sequence was empty");
    return arg[0]->items[random_below(NULL, arg[0]->length)];
}

static struct value *filter_reverse(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->type == V_STRING)
        return jinja_slice(jinja, arg[0],
                           (struct value *[]){ value_null(), value_null(), value_int(jinja->arena, -1) });
    const struct value *items = jinja_items(jinja, arg[0]);
    if (!items)
        return NULL;
    struct value *reversed = list_copy(jinja->arena, items, FLAVOR_PLAIN);
    list_reverse(reversed);
    /* Python reverses what has a length lazily, and anything else into a list. */
    bool is_lazy;
    if (arg[0]->type == V_OBJECT)
        is_lazy = class_of(arg[0])->length != NULL;
    else
        is_lazy = arg[0]->flavor != FLAVOR_SET;
    if (is_lazy)
        return jinja_generator(jinja, reversed, NULL, NULL);
    return reversed;
}

static struct value *filter_items(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->type != V_DICT && !is_undefined(arg[0]))
        return jinja_fail(jinja, "Can only get item pairs from a mapping");
    return jinja_generator(jinja, dict_pairs(jinja->arena, arg[0]), NULL, NULL);
}

static struct value *filter_join(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *separator = arg[1];
    struct value *texts = list_new(jinja->arena);
    bool as_markup = jinja->autoescape && separator->flavor == FLAVOR_MARKUP;
    LIST_EACH (item, arg[0]) {
        struct value *text = jinja_text(jinja, jinja_follow(jinja, item, arg[2], NULL));
        if (!text)
            return NULL;
        as_markup |= jinja->autoescape && text->flavor == FLAVOR_MARKUP;
        list_add(texts, text);
    }
    if (as_markup)
        separator = jinja_escape(jinja, separator);
    else
        separator = str_with_flavor(jinja->arena, separator, FLAVOR_PLAIN);
    return jinja_join(jinja, separator, texts);
}

/* Each key is a list, with one member for each of the attributes between commas. */
static struct value *filter_sort(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    struct value *items = list_copy(arena, arg[0], FLAVOR_PLAIN);
    struct value *keys = list_new(arena);
    struct value *attributes = list_new(arena);
    if (arg[3]->type == V_STRING)
        attributes = text_split(arena, arg[3]->text, ",");
    else
        list_add(attributes, arg[3]);
    while (keys->length < items->length)
        list_add(keys, list_new(arena));
    LIST_EACH (attribute, attributes) {
        const struct value *column = keys_of(jinja, items, attribute, NULL, arg[2]->boolean);
        if (!column)
            return NULL;
        LIST_EACH (key, column)
            list_add(keys->items[key_index], key);
    }
    return jinja_sorted(jinja, items, keys, arg[1]->boolean);
}

static struct value *filter_dictsort(struct jinja *jinja, struct value **arg, int variant)
{
    bool by_value = value_is_text(arg[2], "value");
    if (!by_value && !value_is_text(arg[2], "key"))
        return jinja_fail(jinja, "You can only sort by either \"key\" or \"value\"");
    const struct value *pairs = dict_pairs(jinja->arena, arg[0]);
    const struct value *keys = keys_of(jinja, pairs, value_bool(by_value), NULL, arg[1]->boolean);
    if (!keys)
        return NULL;
    return jinja_sorted(jinja, pairs, keys, arg[3]->boolean);
}

static struct value *filter_sorted_ignorecase(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *keys = keys_of(jinja, arg[0], NULL, NULL, false);
    if (!keys)
        return NULL;
    return jinja_sorted(jinja, arg[0], keys, false);
}

static struct value *filter_groupby(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *attribute = arg[1];
    struct value *fallback = arg[2];
    struct value *groups = list_new(jinja->arena);
    struct value *members = NULL;
    const struct value *keys = keys_of(jinja, arg[0], attribute, fallback, arg[3]->boolean);
    const struct value *items = NULL;
    if (keys)
        items = jinja_sorted(jinja, arg[0], keys, false);
    if (!items || !(keys = jinja_sorted(jinja, keys, keys, false)))
        return NULL;
    LIST_EACH (item, items) {
        if (item_index == 0 || !value_equal(keys->items[item_index], keys->items[item_index - 1])) {
            struct value *grouper = jinja_follow(jinja, item, attribute, fallback);
            if (!grouper)
                return NULL;
            list_add(groups, tuple_of_two(jinja->arena, grouper, members = list_new(jinja->arena)));
        }
        list_add(members, item);
    }
    return groups;
}

/* Salt's min and max compare as Python does, where Jinja's ignore case and take an attribute. */
static struct value *filter_extreme(struct jinja *jinja, struct value **arg, int operation)
{
    const struct value *keys = keys_of(jinja, arg[0], arg[2], NULL, arg[1]->boolean);
    size_t best = 0;
    for (size_t index = 1; keys && index < keys->length; index++) {
        int is_better = jinja_compare(jinja, operation, keys->items[index], keys->items[best]);
        if (is_better < 0)
            return NULL;
        best = is_better ? index : best;
    }
    if (keys && keys->length == 0)
        return jinja_fail(jinja, "%s() arg is an empty sequence", operation == OP_LESS ? "min" : "max");
    return keys ? arg[0]->items[best] : NULL;
}

static struct value *filter_sum(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *total = arg[2];
    if (value_text(total))
        return jinja_fail(jinja, "sum() can't sum strings: use join");
    if (is_plain_list(total))
        total = list_copy(jinja->arena, total, FLAVOR_PLAIN);
    for (size_t index = 0; total && index < arg[0]->length; index++) {
        struct value *item = jinja_follow(jinja, arg[0]->items[index], arg[1], NULL);
        if (!is_plain_list(total) || !is_plain_list(item))
            total = item ? jinja_arithmetic(jinja, OP_ADD, total, item) : NULL;
        else if (jinja_afford(jinja, total->length + item->length, sizeof(struct value *)))
            list_extend(total, item);
        else
            return NULL;
    }
    return total;
}

static struct value *filter_avg(struct jinja *jinja, struct value **arg, int variant)
{
    double real;
    if (arg[0]->type != V_LIST) {
        int is_number = jinja_to_float(jinja, arg[0], &real);
        if (is_number == 0)
            return jinja_fail(jinja, "avg(): 'lst' must be a list or a number, not %s", value_type_name(arg[0]));
        if (is_number < 0)
            return NULL;
        return value_float(jinja->arena, real);
    }
    struct value *total = filter_sum(jinja, (struct value *[]){ arg[0], NULL, value_int(jinja->arena, 0) }, 0);
    if (!total)
        return NULL;
    return jinja_arithmetic(jinja, OP_DIVIDE, total, value_int(jinja->arena, (int64_t)arg[0]->length));
}

static struct value *filter_batch(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *batches = list_new(jinja->arena);
    struct value *batch = list_new(jinja->arena);
    struct value *fill = arg[2];
    int64_t size = arg[1]->integer;
    LIST_EACH (item, arg[0]) {
        if ((int64_t)batch->length == size) {
            list_add(batches, batch);
            batch = list_new(jinja->arena);
        }
        list_add(batch, item);
    }
    if (batch->length > 0)
        list_add(batches, batch);
    if (!value_is_none(fill) && size > 0 && !jinja_afford(jinja, (uint64_t)size, sizeof fill))
        return NULL;
    while (batch->length > 0 && !value_is_none(fill) && (int64_t)batch->length < size)
        list_add(batch, fill);
    return jinja_generator(jinja, batches, NULL, NULL);
}

static struct value *filter_slice(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *items = arg[0];
    struct value *slices = list_new(jinja->arena);
    struct value *fill = arg[2];
    if (arg[1]->integer == 0)
        return jinja_fail(jinja, "slice(): the number of slices cannot be zero");
    uint64_t count = arg[1]->integer < 0 ? 0 : (uint64_t)arg[1]->integer;
    if (!jinja_afford(jinja, count, sizeof *slices))
        return NULL;
    for (size_t number = 0, taken = 0; number < count; number++) {
        struct value *slice = list_new(jinja->arena);
        bool is_long = number < items->length % count;
        while (slice->length < items->length / count + is_long)
            list_add(slice, items->items[taken++]);
        if (!is_long && !value_is_none(fill))
            list_add(slice, fill);
        list_add(slices, slice);
    }
    return jinja_generator(jinja, slices, NULL, NULL);
}

static struct value *filter_random_sample(struct jinja *jinja, struct value **arg, int is_shuffle)
{
    struct value *items = arg[0];
    struct value *seed = arg[is_shuffle ? 1 : 2];
    int64_t count = is_shuffle ? (int64_t)items->length : arg[1]->integer;
    struct value *sample;
    if (random_sample(jinja->arena, items, count, seed, &sample, &jinja->cause) < 0)
        return jinja_fail_on_cause(jinja);
    return sample;
}

#define EXTREME "value: list, case_sensitive: flag=True, attribute=None"

static const struct builtin sequence_filters[] = {
    BUILTIN("length", filter_length, "obj"),
    BUILTIN("count", filter_length, "obj"),
    BUILTIN("list", filter_list, "value: list"),
    BUILTIN("first", filter_first, "seq"),
    BUILTIN("last", filter_last, "seq: list"),
    BUILTIN("random", filter_random, "seq: list"),
    BUILTIN("reverse", filter_reverse, "value"),
    BUILTIN("items", filter_items, "value: any"),
    BUILTIN("join", filter_join, "value: list, d: text='', attribute=None"),
    BUILTIN("sort", filter_sort, "value: list, reverse: flag=False, case_sensitive: flag=False, attribute=None"),
    BUILTIN("dictsort", filter_dictsort, "value: dict, case_sensitive: flag=False, by='key', reverse: flag=False"),
    BUILTIN("sorted_ignorecase", filter_sorted_ignorecase, "to_sort: list"),
    BUILTIN("groupby", filter_groupby, "value: list, attribute, default=None, case_sensitive: flag=False"),
    VARIANT("min", filter_extreme, OP_LESS, EXTREME),
    VARIANT("max", filter_extreme, OP_GREATER, EXTREME),
    BUILTIN("sum", filter_sum, "iterable: list, attribute=None, start=0"),
    BUILTIN("avg", filter_avg, "lst"),
    BUILTIN("batch", filter_batch, "value: list, linecount: int, fill_with=None"),
    BUILTIN("slice", filter_slice, "value: list, slices: int, fill_with=None"),
    VARIANT("random_sample", filter_random_sample, false, "value: list, size: int, seed: str=None"),
    VARIANT("random_shuffle", filter_random_sample, true, "value: list, seed: str=None"),
};
REGISTER_FILTERS(sequence_filters);
