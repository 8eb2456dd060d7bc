/* Filters that make or change numbers. */
#include <float.h>
#include <math.h>

#include "common/base/text.h"
#include "states/tree/jinja/filters/filters.h"

int jinja_to_float(struct jinja *jinja, struct value *value, double *ret)
{
    if (!jinja_defined(jinja, value))
        return -1;
    if (value_text(value))
        return str_to_float(jinja->arena, value, ret);
    return value_number(value, ret);
}

static struct value *filter_abs(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->type == V_FLOAT)
        return value_float(jinja->arena, fabs(arg[0]->real));
    return jinja_sign(jinja, arg[0]->integer < 0 ? OP_SUBTRACT : OP_ADD, arg[0]);
}

/* 1 with `*ret` set, 0 for a value that int() refuses, or -1. */
static int to_int(struct jinja *jinja, struct value *value, int64_t base, struct value **ret)
{
    int64_t integer;
    enum number_reading reading = NUMBER_MALFORMED;
    if (value_integer(value, &integer))
        reading = NUMBER_READ;
    if (value_text(value) && (base == 0 || (base >= 2 && base <= 36)))
        reading = str_to_int(jinja->arena, value, (int)base, &integer);
    if (reading == NUMBER_MALFORMED)
        return 0;
    if (reading == NUMBER_READ)
        *ret = value_int(jinja->arena, integer);
    else
        *ret = jinja_fail(jinja, "the integer needs more than 64 bits");
    return *ret ? 1 : -1;
}

static struct value *filter_int(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *integer = NULL;
    double real;
    if (to_int(jinja, arg[0], arg[2]->integer, &integer) != 0)
        return integer;
    int is_number = jinja_to_float(jinja, arg[0], &real);
    if (is_number <= 0)
        return is_number < 0 ? NULL : arg[1];
    if (isnan(real) || (isinf(real) && value_text(arg[0])))
        return arg[1];
    return jinja_truncate_float(jinja, real);
}

static struct value *filter_float(struct jinja *jinja, struct value **arg, int variant)
{
    double real = 0;
    int is_number = jinja_to_float(jinja, arg[0], &real);
    if (is_number == 0 && arg[1])
        return arg[1];
    if (is_number < 0)
        return NULL;
    return value_float(jinja->arena, is_number ? real : 0);
}

static struct value *filter_to_num(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *integer = NULL;
    double real;
    if (to_int(jinja, arg[0], 10, &integer) != 0)
        return integer;
    if (arg[0]->type == V_FLOAT)
        return jinja_truncate_float(jinja, arg[0]->real);
    if (!value_text(arg[0]))
        return jinja_fail(jinja, "to_num(): 'text' must be str or a number, not %s", value_type_name(arg[0]));
    if (str_to_float(jinja->arena, arg[0], &real))
        return value_float(jinja->arena, real);
    return arg[0];
}

/* To the nearest multiple of a power of ten; a tie goes to the even one. */
static struct value *round_integer(struct jinja *jinja, struct value *number, int64_t precision)
{
    int64_t unit = 1;
    for (; precision < 0; precision++) {
        if (__builtin_mul_overflow(unit, 10, &unit))
            return value_int(jinja->arena, 0);
    }
    int64_t quotient = number->integer / unit;
    int64_t twice_rest = llabs(number->integer % unit) * 2;
    if (twice_rest > unit || (twice_rest == unit && quotient % 2 != 0))
        quotient += number->integer < 0 ? -1 : 1;
    return jinja_arithmetic(jinja, OP_MULTIPLY, value_int(jinja->arena, quotient), value_int(jinja->arena, unit));
}

/* printf rounds the exact value, as Python does: 2.675 goes down. */
static double round_float(struct arena *arena, double real, int64_t precision)
{
    if (!isfinite(real) || precision > DBL_MAX_10_EXP + DBL_DIG)
        return real;
    if (precision >= 0)
        return strtod(arena_printf(arena, "%.*f", (int)precision, real), NULL);
    double unit = pow(10, -(double)precision);
    if (isinf(unit))
        return 0 * real;
    return nearbyint(real / unit) * unit;
}

static struct value *filter_round(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *number = arg[0];
    struct value *method = arg[2];
    int64_t precision = arg[1]->integer;
    double real = 0;
    double scale = pow(10, (double)precision);
    value_number(number, &real);
    if (value_is_text(method, "common") && number->type == V_INT)
        return round_integer(jinja, number, precision);
    if (value_is_text(method, "common"))
        return value_float(jinja->arena, round_float(jinja->arena, real, precision));
    if (!value_is_text(method, "ceil") && !value_is_text(method, "floor"))
        return jinja_fail(jinja, "round(): method must be common, ceil or floor");
    /* Adding zero turns -0.0 into 0.0, as Python's way through an integer does. */
    return value_float(jinja->arena, ((*method->text == 'c' ? ceil(real * scale) : floor(real * scale)) + 0.0) / scale);
}

static struct value *filter_filesizeformat(struct jinja *jinja, struct value **arg, int variant)
{
    bool is_binary = arg[1]->boolean;
    const char *prefix = is_binary ? "KMGTPEZY" : "kMGTPEZY";
    double bytes;
    double base = is_binary ? 1024 : 1000;
    double unit = base * base;
    int is_number = jinja_to_float(jinja, arg[0], &bytes);
    if (is_number <= 0) {
        if (is_number < 0)
            return NULL;
        return jinja_fail(jinja, "filesizeformat(): 'value' is no number");
    }
    if (bytes < base)
        return value_printf(jinja->arena, "%.0f Byte%s", trunc(bytes) + 0.0, bytes == 1 ? "" : "s");
    for (; prefix[1] && !(bytes < unit); prefix++)
        unit *= base;
    return value_printf(jinja->arena, "%.1f %c%sB", base * bytes / unit, *prefix, is_binary ? "i" : "");
}

static struct value *filter_human_to_bytes(struct jinja *jinja, struct value **arg, int variant)
{
    static const char prefixes[] = "bkmgtpezy";
    struct arena *arena = jinja->arena;
    const char *text = text_strip(arena, arg[0]->text);
    size_t digits = strspn(text, "0123456789.");
    const char *unit = text_lower(arena, text[digits] ? text_strip(arena, text + digits) : arg[1]->text);
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    struct value *number = filter_to_num(jinja, (struct value *[]){ value_string_n(arena, text, digits) }, 0);
    if (!number)
        return NULL;
    bool has_valid_end =
        prefix && (!unit[1] || (prefix > prefixes && (text_equal(unit + 1, "b") || text_equal(unit + 1, "ib"))));
    if (number->type == V_STRING || !has_valid_end)
        return value_int(arena, 0);
    struct value *factor = value_int(arena, unit[1] == 'b' && arg[2]->boolean ? 1000 : 1024);
    for (; number && prefix > prefixes; prefix--)
        number = jinja_arithmetic(jinja, OP_MULTIPLY, number, factor);
    if (number && number->type == V_FLOAT)
        return jinja_truncate_float(jinja, number->real);
    return number;
}

static struct value *filter_is_hex(struct jinja *jinja, struct value **arg, int variant)
{
    int64_t ignored;
    return value_bool(value_text(arg[0]) && str_to_int(jinja->arena, arg[0], 16, &ignored) != NUMBER_MALFORMED);
}

static struct value *filter_to_bool(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *value = arg[0];
    int64_t integer;
    if (value->type == V_STRING) {
        const char *word = text_lower(jinja->arena, value->text);
        return value_bool(text_equal(word, "yes") || text_equal(word, "1") || text_equal(word, "true"));
    }
    if (value_integer(value, &integer))
        return value_bool(integer > 0);
    return value_bool(value->flavor != FLAVOR_TUPLE && (list_length(value) > 0 || dict_length(value) > 0));
}

static const struct builtin number_filters[] = {
    BUILTIN("abs", filter_abs, "x: number"),
    BUILTIN("int", filter_int, "value, default: any=0, base: int=10"),
    BUILTIN("float", filter_float, "value, default: any=..."),
    BUILTIN("round", filter_round, "value: number, precision: int=0, method: str='common'"),
    BUILTIN("filesizeformat", filter_filesizeformat, "value, binary: flag=False"),
    BUILTIN("to_num", filter_to_num, "text"),
    BUILTIN("str_to_num", filter_to_num, "text"),
    BUILTIN("human_to_bytes", filter_human_to_bytes, "size: text, default_unit: str='B', handle_metric: flag=False"),
    BUILTIN("is_hex", filter_is_hex, "value"),
    BUILTIN("to_bool", filter_to_bool, "val"),
};
REGISTER_FILTERS(number_filters);
