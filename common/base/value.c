/* Making values, and the operations on scalars and lists. Dicts are in dict.c. */
#include "common/base/value.h"

#include <string.h>

#define FIRST_CAPACITY_LOG2 2

/* Only the few values that have a spelling pay for it. */
struct spelled_value {
    struct value value;
    char spelling[];
};

static struct value null_value = { .type = V_NULL };
static struct value false_value = { .type = V_BOOL, .boolean = false };
static struct value true_value = { .type = V_BOOL, .boolean = true };

static struct value *value_new(struct arena *arena, enum value_type type)
{
    struct value *value = ARENA_NEW(arena, struct value);
    value->type = type;
    value->arena = arena;
    return value;
}

struct value *value_null(void)
{
    return &null_value;
}

struct value *value_bool(bool boolean)
{
    return boolean ? &true_value : &false_value;
}

struct value *value_int(struct arena *arena, int64_t integer)
{
    struct value *value = value_new(arena, V_INT);
    value->integer = integer;
    return value;
}

struct value *value_float(struct arena *arena, double real)
{
    struct value *value = value_new(arena, V_FLOAT);
    value->real = real;
    return value;
}

struct value *value_string_borrowed(struct arena *arena, const char *text, size_t length)
{
    struct value *value = value_new(arena, V_STRING);
    value->text = text;
    value->length = length;
    return value;
}

struct value *value_string_n(struct arena *arena, const char *text, size_t length)
{
    return value_string_borrowed(arena, arena_copy(arena, text, length), length);
}

struct value *value_string(struct arena *arena, const char *text)
{
    return value_string_n(arena, text, strlen(text));
}

struct value *value_string_or_null(struct arena *arena, const char *text)
{
    if (text)
        return value_string(arena, text);
    return value_null();
}

struct value *value_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return value_string_borrowed(arena, text, strlen(text));
}

struct value *value_bytes(struct arena *arena, const void *bytes, size_t length)
{
    struct value *value = value_string_n(arena, bytes, length);
    value->type = V_BYTES;
    return value;
}

struct value *value_object(struct arena *arena, const struct object_class *object_class, void *object)
{
    struct value *value = value_new(arena, V_OBJECT);
    value->object = object;
    value->object_class = object_class;
    return value;
}

struct value *value_with_spelling(struct arena *arena, const struct value *scalar, const char *spelling)
{
    size_t size = strlen(spelling) + 1;
    struct spelled_value *spelled = arena_zero(arena, sizeof *spelled + size);
    spelled->value = *scalar;
    spelled->value.arena = arena;
    spelled->value.has_spelling = true;
    /* See stand_in.h. */
    if (value_text(scalar))
        spelled->value.text = arena_copy(arena, scalar->text, scalar->length);
    memcpy(spelled->spelling, spelling, size);
    return &spelled->value;
}

const char *value_spelling(const struct value *value)
{
    if (!value || !value->has_spelling)
        return NULL;
    return ((const struct spelled_value *)value)->spelling;
}

struct value *list_new(struct arena *arena)
{
    return value_new(arena, V_LIST);
}

struct value *dict_new(struct arena *arena)
{
    return value_new(arena, V_DICT);
}

bool value_is_text(const struct value *value, const char *text)
{
    return value_text(value) && value->length == strlen(text) && memcmp(value->text, text, value->length) == 0;
}

bool value_truthy(const struct value *value)
{
    double number;
    if (value_is_none(value))
        return false;
    if (value_number(value, &number))
        return number != 0;
    return value->type == V_OBJECT || value->length > 0;
}

bool value_number(const struct value *value, double *ret)
{
    if (value_is(value, V_BOOL))
        *ret = value->boolean;
    else if (value_is(value, V_INT))
        *ret = (double)value->integer;
    else if (value_is(value, V_FLOAT))
        *ret = value->real;
    else
        return false;
    return true;
}

const char *value_type_name(const struct value *value)
{
    static const char *const by_type[] = { "NoneType", "bool", "int", "float", "str", "bytes", "list", "dict" };
    static const char *const by_flavor[] = { NULL, "tuple", "set", "Markup" };
    if (!value)
        return by_type[V_NULL];
    if (value->type == V_OBJECT)
        return value->object_class->name;
    if (value->flavor == FLAVOR_PLAIN)
        return by_type[value->type];
    return by_flavor[value->flavor];
}

static struct value *copy_to_depth(struct arena *arena, const struct value *value, unsigned levels)
{
    if (!value || !value->arena || value->type == V_OBJECT || levels == 0)
        return (struct value *)value;
    if (value->has_spelling)
        return value_with_spelling(arena, value, value_spelling(value));

    struct value *copy = value_new(arena, value->type);
    copy->flavor = value->flavor;
    copy->is_ordered = value->is_ordered;
    copy->line = value->line;
    if (value->type == V_LIST) {
        LIST_EACH (item, value)
            list_add(copy, copy_to_depth(arena, item, levels - 1));
    } else if (value->type == V_DICT) {
        DICT_EACH (pair, value)
            dict_put(copy, copy_to_depth(arena, pair->key, levels - 1), copy_to_depth(arena, pair->value, levels - 1));
    } else {
        *copy = *value;
        copy->arena = arena;
        if (value_text(value))
            copy->text = arena_copy(arena, value->text, value->length);
    }
    return copy;
}

struct value *value_copy(struct arena *arena, const struct value *value)
{
    return copy_to_depth(arena, value, VALUE_DEPTH_MAX + 1);
}

struct value *value_shallow_copy(struct arena *arena, const struct value *value)
{
    return copy_to_depth(arena, value, 1);
}

struct value *list_of_strings(struct arena *arena, ...)
{
    struct value *list = list_new(arena);
    va_list arguments;
    va_start(arguments, arena);
    for (const char *text = va_arg(arguments, const char *); text; text = va_arg(arguments, const char *))
        list_add_string(list, text);
    va_end(arguments);
    return list;
}

void list_set(struct value *list, size_t index, struct value *item)
{
    if (item->arena != list->arena)
        arena_pin(item->arena, list->arena);
    list->items[index] = item;
}

void list_add(struct value *list, struct value *item)
{
    size_t capacity = list->items ? (size_t)1 << list->capacity_log2 : 0;
    if (!list->items || list->length == capacity) {
        list->capacity_log2 = list->items ? list->capacity_log2 + 1 : FIRST_CAPACITY_LOG2;
        list->items = arena_grow(list->arena, list->items, capacity * sizeof(struct value *),
                                 sizeof(struct value *) << list->capacity_log2);
    }
    list_set(list, list->length++, item);
}

void list_add_string(struct value *list, const char *text)
{
    list_add(list, value_string(list->arena, text));
}

void list_extend(struct value *list, const struct value *more)
{
    /* The count is taken first, since `more` may be `list`. */
    for (size_t index = 0, count = list_length(more); index < count; index++)
        list_add(list, more->items[index]);
}

void list_insert(struct value *list, size_t index, struct value *item)
{
    list_add(list, item);
    memmove(list->items + index + 1, list->items + index, (list->length - 1 - index) * sizeof(struct value *));
    list->items[index] = item;
}

void list_remove(struct value *list, size_t index)
{
    list->length--;
    memmove(list->items + index, list->items + index + 1, (list->length - index) * sizeof(struct value *));
}

void list_reverse(struct value *list)
{
    for (size_t index = 0; index < list->length / 2; index++) {
        struct value *item = list->items[index];
        list->items[index] = list->items[list->length - 1 - index];
        list->items[list->length - 1 - index] = item;
    }
}

bool list_contains(const struct value *list, const struct value *item)
{
    LIST_EACH (member, list) {
        if (value_equal(member, item))
            return true;
    }
    return false;
}

bool list_contains_text(const struct value *list, const char *text)
{
    LIST_EACH (member, list) {
        if (value_is_text(member, text))
            return true;
    }
    return false;
}
