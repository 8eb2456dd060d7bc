/* Equality and order of values. */
#include <math.h>
#include <string.h>

#include "common/base/value.h"

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

static bool is_number(const struct value *value)
{
    return value->type == V_BOOL || value->type == V_INT || value->type == V_FLOAT;
}

static bool is_nan(const struct value *value)
{
    return value->type == V_FLOAT && isnan(value->real);
}

static int64_t whole_number(const struct value *value)
{
    return value->type == V_BOOL ? value->boolean : value->integer;
}

/* Exact, where converting the integer to a double would round it. */
static int order_integer_and_real(int64_t integer, double real)
{
    if (!(real < 0x1p63))
        return -1;
    if (real < -0x1p63)
        return 1;
    int64_t whole = (int64_t)real;
    if (integer != whole)
        return THREE_WAY(integer, whole);
    return THREE_WAY((double)whole, real);
}

static int order_numbers(const struct value *a, const struct value *b)
{
    if (a->type == V_FLOAT && b->type == V_FLOAT)
        return THREE_WAY(a->real, b->real);
    if (a->type == V_FLOAT)
        return -order_integer_and_real(whole_number(b), a->real);
    if (b->type == V_FLOAT)
        return order_integer_and_real(whole_number(a), b->real);
    return THREE_WAY(whole_number(a), whole_number(b));
}

static bool equal(const struct value *a, const struct value *b, unsigned depth);

static bool has_member(const struct value *set, const struct value *wanted, unsigned depth)
{
    LIST_EACH (member, set) {
        if (equal(member, wanted, depth))
            return true;
    }
    return false;
}

static bool members_equal(const struct value *a, const struct value *b, unsigned depth)
{
    if (a->length != b->length || a->flavor != b->flavor || depth > VALUE_DEPTH_MAX)
        return false;
    LIST_EACH (item, a) {
        if (a->flavor == FLAVOR_SET ? !has_member(b, item, depth) : !equal(item, b->items[item_index], depth))
            return false;
    }
    DICT_EACH (pair, a) {
        const struct value *other = dict_lookup(b, pair->key);
        if (!other || !equal(pair->value, other, depth))
            return false;
    }
    return true;
}

static bool equal(const struct value *a, const struct value *b, unsigned depth)
{
    if (value_text(a) && value_is(b, a->type))
        return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
    if (value_is_none(a) || value_is_none(b))
        return value_is_none(a) && value_is_none(b);
    if (is_number(a) && is_number(b))
        return !is_nan(a) && !is_nan(b) && order_numbers(a, b) == 0;
    if (a->type != b->type)
        return false;
    if (a->type == V_OBJECT)
        return a->object_class == b->object_class && a->object == b->object;
    return a == b || members_equal(a, b, depth + 1);
}

bool value_equal(const struct value *a, const struct value *b)
{
    return equal(a, b, 0);
}

static bool order(const struct value *a, const struct value *b, unsigned depth, int *ret)
{
    if (!a || !b || depth > VALUE_DEPTH_MAX)
        return false;
    if (is_number(a) && is_number(b)) {
        *ret = order_numbers(a, b);
        return true;
    }
    if (a->type != b->type || !(value_text(a) || (a->type == V_LIST && a->flavor == b->flavor)))
        return false;

    size_t shared = a->length < b->length ? a->length : b->length;
    if (a->type == V_LIST) {
        for (size_t index = 0; index < shared; index++) {
            if (!equal(a->items[index], b->items[index], depth))
                return order(a->items[index], b->items[index], depth + 1, ret);
        }
    }
    /* UTF-8 sorts by code point when it is compared as bytes. */
    int difference = a->type == V_LIST ? 0 : memcmp(a->text, b->text, shared);
    if (difference)
        *ret = THREE_WAY(difference, 0);
    else
        *ret = THREE_WAY(a->length, b->length);
    return true;
}

bool value_order(const struct value *a, const struct value *b, int *ret)
{
    return order(a, b, 0, ret);
}

struct ranked {
    struct value *value;
    size_t position;
};

static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    int result;
    if (!value_order(a->value, b->value, &result))
        result = THREE_WAY(a->value->type, b->value->type);
    return result ? result : THREE_WAY(a->position, b->position);
}

void list_sort(struct value *list)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(list->arena);
    struct ranked *ranks = arena_array(scratch, list->length, sizeof *ranks);
    LIST_EACH (item, list)
        ranks[item_index] = (struct ranked){ item, item_index };
    qsort(ranks, list->length, sizeof *ranks, compare_ranked);
    for (size_t index = 0; index < list->length; index++)
        list->items[index] = ranks[index].value;
}
