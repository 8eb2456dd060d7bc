/* What follows `is`. */
#include "common/base/stand_in.h"
#include "states/tree/jinja/filters/filters.h"

enum kind {
    IS_DEFINED,
    IS_UNDEFINED,
    IS_NONE,
    IS_BOOLEAN,
    IS_TRUE,
    IS_FALSE,
    IS_INTEGER,
    IS_FLOAT,
    IS_NUMBER,
    IS_STRING,
    IS_MAPPING,
    IS_LIST,
    IS_SEQUENCE,
    IS_CALLABLE,
    IS_ESCAPED,
};

static bool is_of_kind(const struct value *value, enum kind kind)
{
    switch (kind) {
    case IS_DEFINED:
    case IS_UNDEFINED:
        return is_undefined(value) == (kind == IS_UNDEFINED);
    case IS_NONE:
        return value->type == V_NULL;
    case IS_BOOLEAN:
        return value->type == V_BOOL;
    case IS_TRUE:
    case IS_FALSE:
        return value->type == V_BOOL && value->boolean == (kind == IS_TRUE);
    case IS_INTEGER:
        return value->type == V_INT || value_is_big_integer(value);
    case IS_FLOAT:
        return value->type == V_FLOAT;
    case IS_NUMBER:
        return value->type == V_INT || value->type == V_FLOAT || value->type == V_BOOL || value_is_big_integer(value);
    case IS_STRING:
        return value->type == V_STRING && !value_is_big_integer(value) && !value_is_time(value);
    case IS_MAPPING:
        return value->type == V_DICT;
    case IS_LIST:
        return is_plain_list(value);
    case IS_SEQUENCE:
        if (value->type == V_OBJECT)
            return class_of(value)->is_indexed || (is_undefined(value) && !is_strictly_undefined(value));
        return is_iterable(value) && value->flavor != FLAVOR_SET;
    case IS_CALLABLE:
        return class_of(value)->call || is_undefined(value);
    default:
        return value->flavor == FLAVOR_MARKUP || class_of(value)->text;
    }
}

static struct value *test_kind(struct jinja *jinja, struct value **arg, int kind)
{
    return value_bool(is_of_kind(arg[0], kind));
}

static struct value *test_iterable(struct jinja *jinja, struct value **arg, int variant)
{
    return value_bool(is_iterable(arg[0]));
}

static struct value *test_case(struct jinja *jinja, struct value **arg, int wanted)
{
    return value_bool(str_has_case(arg[0], wanted));
}

static struct value *leaves_remainder(struct jinja *jinja, struct value *value, struct value *divisor, bool wanted)
{
    const struct value *remainder = jinja_arithmetic(jinja, OP_MODULO, value, divisor);
    if (!remainder)
        return NULL;
    return value_bool(value_equal(remainder, value_bool(wanted)));
}

static struct value *test_parity(struct jinja *jinja, struct value **arg, int is_odd)
{
    return leaves_remainder(jinja, arg[0], value_int(jinja->arena, 2), is_odd);
}

static struct value *test_divisibleby(struct jinja *jinja, struct value **arg, int variant)
{
    return leaves_remainder(jinja, arg[0], arg[1], false);
}

static struct value *test_compare(struct jinja *jinja, struct value **arg, int operation)
{
    return truth_value(jinja_compare(jinja, operation, arg[0], arg[1]));
}

/* Python shares small integers and most equal strings. */
static struct value *test_sameas(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *a = arg[0];
    const struct value *b = arg[1];
    bool is_shared = a->type != V_LIST && a->type != V_DICT && a->type != V_FLOAT;
    return value_bool(a == b || (is_shared && a->type == b->type && value_equal(a, b)));
}

static struct value *test_exists(struct jinja *jinja, struct value **arg, int is_test)
{
    const char *name = value_text(arg[0]);
    return value_bool(name && (is_test ? jinja_find_test(name) : jinja_find_filter(name)));
}

static const struct builtin stock_tests[] = {
    VARIANT("defined", test_kind, IS_DEFINED, "value: any"),
    VARIANT("undefined", test_kind, IS_UNDEFINED, "value: any"),
    VARIANT("none", test_kind, IS_NONE, "value: any"),
    VARIANT("string", test_kind, IS_STRING, "value: any"),
    VARIANT("mapping", test_kind, IS_MAPPING, "value: any"),
    VARIANT("boolean", test_kind, IS_BOOLEAN, "value: any"),
    VARIANT("true", test_kind, IS_TRUE, "value: any"),
    VARIANT("false", test_kind, IS_FALSE, "value: any"),
    VARIANT("integer", test_kind, IS_INTEGER, "value: any"),
    VARIANT("float", test_kind, IS_FLOAT, "value: any"),
    VARIANT("number", test_kind, IS_NUMBER, "value: any"),
    VARIANT("list", test_kind, IS_LIST, "value: any"),
    VARIANT("sequence", test_kind, IS_SEQUENCE, "value: any"),
    VARIANT("callable", test_kind, IS_CALLABLE, "value: any"),
    VARIANT("escaped", test_kind, IS_ESCAPED, "value: any"),
    BUILTIN("iterable", test_iterable, "value"),
    VARIANT("lower", test_case, CASE_LOWER, "value: text"),
    VARIANT("upper", test_case, CASE_UPPER, "value: text"),
    VARIANT("odd", test_parity, true, "value"),
    VARIANT("even", test_parity, false, "value"),
    BUILTIN("divisibleby", test_divisibleby, "value, num"),
    BUILTIN("sameas", test_sameas, "value: any, other: any"),
    VARIANT("filter", test_exists, false, "value"),
    VARIANT("test", test_exists, true, "value"),
    VARIANT("in", test_compare, OP_IN, "value: any, seq"),
    VARIANT("equalto", test_compare, OP_EQUAL, "value, other"),
    VARIANT("eq", test_compare, OP_EQUAL, "a, b"),
    VARIANT("==", test_compare, OP_EQUAL, "a, b"),
    VARIANT("ne", test_compare, OP_NOT_EQUAL, "a, b"),
    VARIANT("!=", test_compare, OP_NOT_EQUAL, "a, b"),
    VARIANT("lt", test_compare, OP_LESS, "a, b"),
    VARIANT("<", test_compare, OP_LESS, "a, b"),
    VARIANT("lessthan", test_compare, OP_LESS, "a, b"),
    VARIANT("le", test_compare, OP_LESS_EQUAL, "a, b"),
    VARIANT("<=", test_compare, OP_LESS_EQUAL, "a, b"),
    VARIANT("gt", test_compare, OP_GREATER, "a, b"),
    VARIANT(">", test_compare, OP_GREATER, "a, b"),
    VARIANT("greaterthan", test_compare, OP_GREATER, "a, b"),
    VARIANT("ge", test_compare, OP_GREATER_EQUAL, "a, b"),
    VARIANT(">=", test_compare, OP_GREATER_EQUAL, "a, b"),
};
REGISTER_TESTS(stock_tests);
