/* Arithmetic, comparison and sorting. */
#include <math.h>

#include "states/tree/jinja/python/object.h"

static struct value *fail_on_overflow(struct jinja *jinja)
{
    return jinja_fail(jinja, "the integer needs more than 64 bits");
}

struct value *jinja_truncate_float(struct jinja *jinja, double real)
{
    if (!isfinite(real))
        return jinja_fail(jinja, "cannot convert float %s to integer", isnan(real) ? "NaN" : "infinity");
    if (real >= -0x1p63 && real < 0x1p63)
        return value_int(jinja->arena, (int64_t)real);
    return fail_on_overflow(jinja);
}

struct value *jinja_sign(struct jinja *jinja, enum operation operation, struct value *value)
{
    int64_t integer;
    if (!jinja_defined(jinja, value))
        return NULL;
    if (value->type == V_FLOAT) {
        if (operation == OP_ADD)
            return value;
        return value_float(jinja->arena, -value->real);
    }
    if (!value_integer(value, &integer))
        return jinja_fail(jinja, "bad operand type for unary %s: '%s'", operation_symbol(operation),
                          value_type_name(value));
    return jinja_arithmetic(jinja, operation, value_bool(false), value);
}

/* Rounds down, and gives the remainder the sign of the divisor. */
static double divide_floats(enum operation operation, double left, double right)
{
    double remainder = fmod(left, right);
    double quotient = (left - remainder) / right;
    if (remainder != 0 && (right < 0) != (remainder < 0)) {
        remainder += right;
        quotient -= 1;
    }
    if (operation == OP_MODULO)
        return remainder == 0 ? copysign(0, right) : remainder;
    if (quotient == 0)
        return copysign(0, left / right);
    return round(quotient);
}

static struct value *on_floats(struct jinja *jinja, enum operation operation, double left, double right)
{
    double result;
    if (operation == OP_ADD || operation == OP_SUBTRACT || operation == OP_MULTIPLY) {
        if (operation == OP_ADD)
            result = left + right;
        else if (operation == OP_SUBTRACT)
            result = left - right;
        else
            result = left * right;
    } else if (operation == OP_POWER) {
        result = pow(left, right);
        if (!isfinite(result) && isfinite(left) && isfinite(right))
            return jinja_fail(jinja, "the power is no real number that a float can hold");
    } else if (right == 0) {
        return jinja_fail(jinja, "division by zero");
    } else {
        if (operation == OP_DIVIDE)
            result = left / right;
        else
            result = divide_floats(operation, left, right);
    }
    return value_float(jinja->arena, result);
}

static bool power_overflows(int64_t base, int64_t exponent, int64_t *ret)
{
    *ret = 1;
    for (; exponent > 0; exponent /= 2) {
        if ((exponent % 2 && __builtin_mul_overflow(*ret, base, ret)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return true;
    }
    return false;
}

static struct value *on_integers(struct jinja *jinja, enum operation operation, int64_t left, int64_t right)
{
    int64_t result = 0;
    bool overflows = false;
    if (operation == OP_DIVIDE || (operation == OP_POWER && right < 0))
        return on_floats(jinja, operation, (double)left, (double)right);
    if (operation == OP_ADD)
        overflows = __builtin_add_overflow(left, right, &result);
    else if (operation == OP_SUBTRACT)
        overflows = __builtin_sub_overflow(left, right, &result);
    else if (operation == OP_MULTIPLY)
        overflows = __builtin_mul_overflow(left, right, &result);
    else if (operation == OP_POWER)
        overflows = power_overflows(left, right, &result);
    else if (right == 0)
        return jinja_fail(jinja, "integer division or modulo by zero");
    else if (right == -1)
        overflows = operation == OP_FLOOR_DIVIDE && __builtin_sub_overflow(0, left, &result);
    else if (left % right != 0 && (left < 0) != (right < 0))
        result = operation == OP_MODULO ? left % right + right : left / right - 1;
    else
        result = operation == OP_MODULO ? left % right : left / right;
    if (overflows)
        return fail_on_overflow(jinja);
    return value_int(jinja->arena, result);
}

static bool is_sequence(const struct value *value)
{
    return value_text(value) || (value->type == V_LIST && value->flavor != FLAVOR_SET);
}

/* `first`, and then `count` times `second`, which is of the same type. */
static struct value *chain(struct jinja *jinja, const struct value *first, const struct value *second, int64_t count)
{
    size_t size = second->type == V_LIST ? sizeof(struct value *) : 1;
    count = second->length == 0 || count < 0 ? 0 : count;
    if (!jinja_afford(jinja, (uint64_t)count, second->length * size))
        return NULL;
    size_t length = (first ? first->length : 0) + (size_t)count * second->length;
    if (!jinja_afford(jinja, length, size) || !jinja_spend(jinja, length * size / JINJA_COPIED_PER_STEP))
        return NULL;
    if (second->type == V_LIST) {
        struct value *list = list_copy(jinja->arena, first, second->flavor);
        while (count-- > 0)
            list_extend(list, second);
        return list;
    }
    struct buf out = { .arena = jinja->arena };
    buf_reserve(&out, length);
    if (first)
        buf_add(&out, first->text, first->length);
    size_t start = out.length;
    buf_add(&out, second->text, count > 0 ? second->length : 0);
    /* The room is reserved, so the text can be doubled from where it lies. */
    while (out.length < length) {
        size_t made = out.length - start;
        size_t missing = length - out.length;
        buf_add(&out, out.data + start, made < missing ? made : missing);
    }
    return str_like(second, &out);
}

static bool is_set_like(const struct value *value)
{
    return value->flavor == FLAVOR_SET ||
           (class_of(value)->contains && class_of(value)->items && !class_of(value)->is_indexed);
}

struct value *jinja_arithmetic(struct jinja *jinja, enum operation operation, struct value *left, struct value *right)
{
    int64_t left_integer, right_integer;
    double left_real, right_real;
    if (value_integer(left, &left_integer) && value_integer(right, &right_integer))
        return on_integers(jinja, operation, left_integer, right_integer);
    if (value_number(left, &left_real) && value_number(right, &right_real))
        return on_floats(jinja, operation, left_real, right_real);
    if (operation == OP_MODULO && value_is(left, V_STRING))
        return jinja_format_percent(jinja, left, right);
    if (!jinja_defined(jinja, left) || !jinja_defined(jinja, right))
        return NULL;

    if (operation == OP_ADD && is_sequence(left) && left->type == right->type) {
        if (left->flavor == right->flavor)
            return chain(jinja, left, right, 1);
        if (left->type == V_STRING)
            return chain(jinja, jinja_escape(jinja, left), jinja_escape(jinja, right), 1);
    }
    if (operation == OP_MULTIPLY && is_sequence(left) && value_integer(right, &right_integer))
        return chain(jinja, NULL, left, right_integer);
    if (operation == OP_MULTIPLY && is_sequence(right) && value_integer(left, &left_integer))
        return chain(jinja, NULL, right, left_integer);
    if (operation == OP_SUBTRACT && (is_set_like(left) || is_set_like(right)))
        return jinja_combine_sets(jinja, SET_DIFFERENCE, left, right);
    return jinja_fail(jinja, "unsupported operand type(s) for %s: '%s' and '%s'", operation_symbol(operation),
                      value_type_name(left), value_type_name(right));
}

static int equal(struct jinja *jinja, struct value *left, struct value *right)
{
    if (!jinja_readable(jinja, left) || !jinja_readable(jinja, right))
        return -1;
    if (is_undefined(left) || is_undefined(right))
        return is_undefined(left) && is_undefined(right);
    if (is_set_like(left) && is_set_like(right) && (left->type == V_OBJECT || right->type == V_OBJECT)) {
        const struct value *odd = jinja_combine_sets(jinja, SET_SYMMETRIC_DIFFERENCE, left, right);
        return odd ? odd->length == 0 : -1;
    }
    if (class_of(left)->is_indexed && class_of(right)->is_indexed)
        return equal(jinja, jinja_items(jinja, left), jinja_items(jinja, right));
    bool looks_inside = left->type == right->type && left->type != V_OBJECT && left->length == right->length;
    if (looks_inside && left != right && !jinja_weigh(jinja, left))
        return -1;
    return value_equal(left, right);
}

static int contains(struct jinja *jinja, struct value *container, struct value *wanted)
{
    if (!jinja_readable(jinja, container))
        return -1;
    if (class_of(container)->contains)
        return class_of(container)->contains(jinja, container, wanted);
    if (container->type == V_DICT) {
        if (!jinja_hashable(jinja, wanted))
            return -1;
        return dict_lookup(container, wanted) != NULL;
    }
    if (container->type == V_STRING || (container->type == V_BYTES && wanted->type == V_BYTES)) {
        if (wanted->type == container->type) {
            if (!jinja_weigh(jinja, container))
                return -1;
            return str_find(container, wanted, 0, container->length, SIDE_LEFT) >= 0;
        }
        if (jinja_defined(jinja, wanted))
            jinja_fail(jinja, "'in <string>' requires string as left operand, not %s", value_type_name(wanted));
        return -1;
    }
    const struct value *items = jinja_items(jinja, container);
    int found = items ? 0 : -1;
    for (size_t index = 0; found == 0 && index < items->length; index++) {
        struct value *item = items->items[index];
        if (value_text(item) && value_text(wanted))
            found = value_equal(item, wanted);
        else
            found = equal(jinja, item, wanted);
    }
    return found;
}

static bool order(struct jinja *jinja, enum operation operation, struct value *left, struct value *right, int *ret)
{
    if (!jinja_defined(jinja, left) || !jinja_defined(jinja, right) || !jinja_weigh(jinja, left))
        return false;
    if (value_order(left, right, ret))
        return true;
    /* Name the members that have no order, which is what the reader must find. */
    for (size_t index = 0; left->flavor == right->flavor && index < list_length(left) && index < list_length(right);
         index++) {
        if (!value_equal(left->items[index], right->items[index]))
            return order(jinja, operation, left->items[index], right->items[index], ret);
    }
    return jinja_fail(jinja, "'%s' not supported between instances of '%s' and '%s'", operation_symbol(operation),
                      value_type_name(left), value_type_name(right));
}

static int compare_sets(struct jinja *jinja, enum operation operation, struct value *left, struct value *right)
{
    bool is_reversed = operation == OP_GREATER || operation == OP_GREATER_EQUAL;
    const struct value *extra;
    if (is_reversed)
        extra = jinja_combine_sets(jinja, SET_DIFFERENCE, right, left);
    else
        extra = jinja_combine_sets(jinja, SET_DIFFERENCE, left, right);
    bool is_proper = jinja_length(jinja, left) != jinja_length(jinja, right);
    if (!extra)
        return -1;
    return extra->length == 0 && (is_proper || operation == OP_LESS_EQUAL || operation == OP_GREATER_EQUAL);
}

static bool is_nan(const struct value *value)
{
    return value->type == V_FLOAT && isnan(value->real);
}

int jinja_compare(struct jinja *jinja, enum operation operation, struct value *left, struct value *right)
{
    int result;
    if (operation == OP_EQUAL || operation == OP_NOT_EQUAL || operation == OP_IN || operation == OP_NOT_IN) {
        if (operation >= OP_IN)
            result = contains(jinja, right, left);
        else
            result = equal(jinja, left, right);
        if (result < 0)
            return -1;
        return result == (operation == OP_EQUAL || operation == OP_IN);
    }
    if (is_set_like(left) && is_set_like(right))
        return compare_sets(jinja, operation, left, right);
    if (!order(jinja, operation, left, right, &result))
        return -1;
    if (result == 0)
        return (operation == OP_LESS_EQUAL || operation == OP_GREATER_EQUAL) && !is_nan(left) && !is_nan(right);
    return (result < 0) == (operation == OP_LESS || operation == OP_LESS_EQUAL);
}

struct sorting {
    struct jinja *jinja;
    const struct value *keys;
    bool reverse, failed;
};

static int compare_positions(const void *left, const void *right, void *context)
{
    struct sorting *sorting = context;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    int result = 0;
    if (!sorting->failed)
        sorting->failed = !order(sorting->jinja, OP_LESS, sorting->keys->items[a], sorting->keys->items[b], &result);
    if (result == 0)
        return (a > b) - (a < b);
    return sorting->reverse ? -result : result;
}

struct value *jinja_sorted(struct jinja *jinja, const struct value *items, const struct value *keys, bool reverse)
{
    struct sorting sorting = { jinja, keys, reverse, false };
    size_t *positions = arena_array(jinja->arena, keys->length, sizeof *positions);
    for (size_t index = 0; index < keys->length; index++)
        positions[index] = index;
    qsort_r(positions, keys->length, sizeof *positions, compare_positions, &sorting);
    struct value *sorted = list_new(jinja->arena);
    for (size_t index = 0; index < keys->length; index++)
        list_add(sorted, items->items[positions[index]]);
    return sorting.failed ? NULL : sorted;
}
