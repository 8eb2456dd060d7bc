/* Truth, text, iteration, attributes, items and slices of values. */
#include "states/tree/jinja/python/object.h"

#include <math.h>

#include "common/base/repr.h"
#include "common/base/stand_in.h"
#include "states/tree/jinja/filters/date.h"

/* Copying a pointer is cheap next to evaluating a node. */
#define ITEMS_PER_STEP 8

const struct jinja_class *class_of(const struct value *value)
{
    static const struct jinja_class incapable;
    if (value_is(value, V_OBJECT))
        return (const struct jinja_class *)value->object_class;
    return &incapable;
}

void *object_of(const struct value *value, const struct jinja_class *wanted)
{
    return class_of(value) == wanted ? value->object : NULL;
}

bool value_integer(const struct value *value, int64_t *ret)
{
    if (!value_is(value, V_INT) && !value_is(value, V_BOOL))
        return false;
    *ret = value->type == V_INT ? value->integer : value->boolean;
    return true;
}

bool is_plain_list(const struct value *value)
{
    return value_is(value, V_LIST) && value->flavor == FLAVOR_PLAIN;
}

struct value *list_copy(struct arena *arena, const struct value *items, enum value_flavor flavor)
{
    struct value *list = list_new(arena);
    list->flavor = flavor;
    list_extend(list, items);
    return list;
}

struct value *tuple_of_two(struct arena *arena, struct value *first, struct value *second)
{
    struct value *tuple = list_copy(arena, NULL, FLAVOR_TUPLE);
    list_add(tuple, first);
    list_add(tuple, second);
    return tuple;
}

int jinja_truth(struct jinja *jinja, struct value *value)
{
    if (!jinja_readable(jinja, value))
        return -1;
    if (class_of(value)->length)
        return class_of(value)->length(value) > 0;
    return !is_undefined(value) && value_truthy(value);
}

struct value *jinja_text(struct jinja *jinja, struct value *value)
{
    if (value_is_big_integer(value) || value_is_time(value))
        return value_string(jinja->arena, value->text);
    if (value_is(value, V_STRING) || !jinja_readable(jinja, value))
        return value_is(value, V_STRING) ? value : NULL;
    if (class_of(value)->text)
        return class_of(value)->text(value);
    struct buf out = { .arena = jinja->arena };
    if (!jinja_weigh(jinja, value))
        return NULL;
    if (!is_undefined(value))
        buf_add_repr(&out, value);
    return buf_value(&out);
}

struct value *jinja_escape(struct jinja *jinja, struct value *value)
{
    struct value *text = jinja_text(jinja, value);
    if (!text || text->flavor == FLAVOR_MARKUP)
        return text;
    if (class_of(value)->text)
        return str_with_flavor(jinja->arena, text, FLAVOR_MARKUP);
    return str_escape(jinja->arena, text);
}

bool is_iterable(const struct value *value)
{
    return value_text(value) || value->type == V_LIST || value->type == V_DICT || class_of(value)->items ||
           is_undefined(value);
}

struct value *jinja_items(struct jinja *jinja, struct value *value)
{
    if (!jinja_readable(jinja, value))
        return NULL;
    if (!is_iterable(value))
        return jinja_fail(jinja, "'%s' object is not iterable", value_type_name(value));
    struct value *items = value;
    if (value_text(value))
        items = jinja_afford(jinja, value->length, sizeof(struct value *)) ? str_characters(jinja->arena, value) : NULL;
    else if (value->type == V_DICT)
        items = dict_keys(jinja->arena, value);
    else if (value->type == V_OBJECT)
        items = is_undefined(value) ? list_new(jinja->arena) : class_of(value)->items(jinja, value);
    if (items && jinja_spend(jinja, items->length / ITEMS_PER_STEP))
        return items;
    return NULL;
}

int64_t jinja_length(struct jinja *jinja, struct value *value)
{
    if (!jinja_readable(jinja, value))
        return -1;
    if (value_text(value))
        return (int64_t)str_length(value);
    if (value->type == V_LIST || value->type == V_DICT)
        return (int64_t)value->length;
    if (class_of(value)->length)
        return (int64_t)class_of(value)->length(value);
    if (is_undefined(value))
        return 0;
    jinja_fail(jinja, "object of type '%s' has no len()", value_type_name(value));
    return -1;
}

static const struct value *find_unhashable(const struct value *value)
{
    if (value->type == V_DICT || (value->type == V_LIST && value->flavor != FLAVOR_TUPLE))
        return value;
    const struct value *found = NULL;
    for (size_t index = 0; !found && index < list_length(value); index++)
        found = find_unhashable(value->items[index]);
    return found;
}

struct value *jinja_hashable(struct jinja *jinja, struct value *value)
{
    if (!jinja_readable(jinja, value) || (value->flavor == FLAVOR_TUPLE && !jinja_weigh(jinja, value)))
        return NULL;
    const struct value *culprit = find_unhashable(value);
    if (culprit)
        return jinja_fail(jinja, "unhashable type: '%s'", value_type_name(culprit));
    return value;
}

static struct value *float_is_integer(struct jinja *jinja, struct value **arg, int variant)
{
    return value_bool(isfinite(arg[0]->real) && floor(arg[0]->real) == arg[0]->real);
}

static struct value *int_bit_length(struct jinja *jinja, struct value **arg, int variant)
{
    int64_t bits = 0;
    for (int64_t rest = arg[0]->integer; rest != 0; rest /= 2)
        bits++;
    return value_int(jinja->arena, bits);
}

const struct builtin *jinja_method(const struct value *subject, const char *name)
{
    static const struct builtin float_methods[] = { BUILTIN("is_integer", float_is_integer, "self"), { 0 } };
    static const struct builtin int_methods[] = { BUILTIN("bit_length", int_bit_length, "self"), { 0 } };
    static const struct builtin *const by_type[V_OBJECT] = {
        [V_INT] = int_methods,   [V_FLOAT] = float_methods, [V_STRING] = str_methods,
        [V_BYTES] = str_methods, [V_LIST] = list_methods,   [V_DICT] = dict_methods,
    };
    if (subject->flavor == FLAVOR_TUPLE || subject->flavor == FLAVOR_SET)
        return builtin_find(subject->flavor == FLAVOR_TUPLE ? tuple_methods : set_methods, name);
    if (value_is_time(subject))
        return builtin_find(time_methods, name);
    if (subject->type == V_BYTES && builtin_find(bytes_methods, name))
        return builtin_find(bytes_methods, name);
    return builtin_find(subject->type == V_OBJECT ? class_of(subject)->methods : by_type[subject->type], name);
}

/* Each of these two leaves `*ret` NULL when there is nothing of the name. */
static bool find_attribute(struct jinja *jinja, struct value *subject, struct value *name, struct value **ret)
{
    const struct builtin *method = jinja_method(subject, name->text);
    *ret = method ? jinja_callable(jinja, method, subject) : NULL;
    if (value_is_time(subject) && !method)
        *ret = time_field(jinja->arena, subject, name->text);
    /* The groups of `groupby` name their two members. */
    if (subject->flavor == FLAVOR_TUPLE && subject->length == 2 && is_plain_list(subject->items[1]) && !method) {
        /* The pairs that the groupby filter makes have names for their two parts. */
        *ret = NULL;
        if (value_is_text(name, "grouper"))
            *ret = subject->items[0];
        else if (value_is_text(name, "list"))
            *ret = subject->items[1];
    }
    return method || !class_of(subject)->attribute || class_of(subject)->attribute(jinja, subject, name, ret);
}

static bool find_item(struct jinja *jinja, struct value *subject, struct value *key, struct value **ret)
{
    int64_t index;
    *ret = NULL;
    if (subject->type == V_DICT) {
        if (!jinja_readable(jinja, key) || (key->type == V_LIST && !jinja_weigh(jinja, key)))
            return false;
        *ret = dict_lookup(subject, key);
        return true;
    }
    if (!value_integer(key, &index) || subject->flavor == FLAVOR_SET)
        return true;
    if (class_of(subject)->is_indexed && !(subject = jinja_items(jinja, subject)))
        return false;
    if (subject->type == V_LIST) {
        *ret = list_at(subject, (size_t)(index < 0 ? index + (int64_t)subject->length : index));
    } else if (value_text(subject)) {
        index += index < 0 ? (int64_t)str_length(subject) : 0;
        size_t start = str_offset(subject, (size_t)index);
        size_t end = start;
        if (start < subject->length) {
            uint32_t character = str_next(subject, &end);
            if (subject->type == V_BYTES)
                *ret = value_int(jinja->arena, character);
            else
                *ret = str_part(jinja->arena, subject, start, end);
        }
        return jinja_weigh(jinja, subject);
    }
    return true;
}

struct value *jinja_python_attribute(struct jinja *jinja, struct value *subject, struct value *name)
{
    struct value *found;
    if (!jinja_defined(jinja, subject) || !find_attribute(jinja, subject, name, &found))
        return NULL;
    return found ? found : jinja_missing(jinja, subject, name);
}

struct value *jinja_attribute(struct jinja *jinja, struct value *subject, struct value *name)
{
    struct value *found;
    if (!jinja_defined(jinja, subject) || !find_attribute(jinja, subject, name, &found))
        return NULL;
    found = found ? found : dict_lookup(subject, name);
    return found ? found : jinja_missing(jinja, subject, name);
}

struct value *jinja_item(struct jinja *jinja, struct value *subject, struct value *key)
{
    struct value *found;
    if (!jinja_defined(jinja, subject) || !find_item(jinja, subject, key, &found))
        return NULL;
    if (!found && key->type == V_STRING && !find_attribute(jinja, subject, key, &found))
        return NULL;
    if (!found && is_strictly_undefined(key))
        return key; /* it names the cause */
    return found ? found : jinja_missing(jinja, subject, key);
}

static int64_t slice_bound(const struct value *bound, int64_t length, int64_t step, int64_t fallback)
{
    int64_t index;
    int64_t lowest = step < 0 ? -1 : 0;
    if (!value_integer(bound, &index))
        return fallback;
    index += index < 0 ? length : 0;
    if (index < lowest)
        return lowest;
    if (index > length + lowest)
        return length + lowest;
    return index;
}

static struct value *join_characters(struct arena *arena, const struct value *model, const struct value *characters)
{
    struct buf out = { .arena = arena };
    LIST_EACH (character, characters) {
        if (character->type == V_INT)
            buf_add_char(&out, (char)character->integer);
        else
            buf_add(&out, character->text, character->length);
    }
    return str_like(model, &out);
}

struct value *jinja_slice(struct jinja *jinja, struct value *subject, struct value *const bounds[3])
{
    int64_t step = 1;
    int64_t ignored;
    if (!jinja_defined(jinja, subject))
        return NULL;
    if (!value_text(subject) && !class_of(subject)->is_indexed &&
        (subject->type != V_LIST || subject->flavor == FLAVOR_SET))
        return jinja_fail(jinja, "'%s' object cannot be sliced", value_type_name(subject));
    for (size_t index = 0; index < 3; index++) {
        if (!value_is_none(bounds[index]) && !value_integer(bounds[index], &ignored)) {
            if (jinja_defined(jinja, bounds[index]))
                return jinja_fail(jinja, "slice indices must be integers or None");
            return NULL;
        }
    }
    if (value_integer(bounds[2], &step) && step == 0)
        return jinja_fail(jinja, "slice step cannot be zero");
    int64_t length = jinja_length(jinja, subject);
    int64_t start = slice_bound(bounds[0], length, step, step < 0 ? length - 1 : 0);
    int64_t stop = slice_bound(bounds[1], length, step, step < 0 ? -1 : length);
    if (value_text(subject) && step == 1) {
        size_t from = str_offset(subject, (size_t)start);
        size_t to = stop > start ? str_offset(subject, (size_t)stop) : from;
        if (!jinja_weigh(jinja, subject))
            return NULL;
        return str_part(jinja->arena, subject, from, to);
    }
    const struct value *items = subject;
    if (subject->type != V_LIST)
        items = jinja_items(jinja, subject);
    if (!items)
        return NULL;
    struct value *chosen = list_copy(jinja->arena, NULL, items->flavor);
    if (step > length)
        step = length + 1;
    else if (step < -length)
        step = -length - 1;

    for (int64_t index = start; step > 0 ? index < stop : index > stop; index += step)
        list_add(chosen, items->items[index]);
    if (!jinja_spend(jinja, chosen->length / ITEMS_PER_STEP))
        return NULL;
    if (value_text(subject))
        return join_characters(jinja->arena, subject, chosen);
    return chosen;
}

struct value *jinja_call(struct jinja *jinja, struct value *callee, const struct arguments *arguments)
{
    if (!jinja_defined(jinja, callee))
        return NULL;
    if (!class_of(callee)->call)
        return jinja_fail(jinja, "'%s' object is not callable", value_type_name(callee));
    return class_of(callee)->call(jinja, callee, arguments);
}
