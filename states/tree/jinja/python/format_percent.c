/* The % operator of strings. */
#include "states/tree/jinja/python/format_spec.h"

struct formatting {
    struct jinja *jinja;
    const char *at;
    struct value *operand;
    size_t taken;
    bool escapes; /* the format is Markup */
    struct buf out;
};

static size_t operand_count(const struct value *operand)
{
    return operand->flavor == FLAVOR_TUPLE ? operand->length : 1;
}

static struct value *next_operand(struct formatting *formatting)
{
    struct value *operand = formatting->operand;
    if (formatting->taken >= operand_count(operand))
        return jinja_fail(formatting->jinja, "not enough arguments for format string");
    formatting->taken++;
    if (operand->flavor == FLAVOR_TUPLE)
        return operand->items[formatting->taken - 1];
    return operand;
}

/* Reads "(name)". */
static struct value *named_operand(struct formatting *formatting)
{
    struct jinja *jinja = formatting->jinja;
    const char *end = strchr(formatting->at, ')');
    if (!end)
        return jinja_fail(jinja, "incomplete format key");
    if (formatting->operand->type != V_DICT)
        return jinja_fail(jinja, "format requires a mapping");
    const char *name = arena_copy(jinja->arena, formatting->at + 1, (size_t)(end - formatting->at - 1));
    struct value *value = dict_get(formatting->operand, name);
    formatting->at = end + 1;
    if (!value)
        return jinja_fail(jinja, "the format has no value for '%s'", jinja_conceal(jinja, name));
    return value;
}

static bool read_amount(struct formatting *formatting, int64_t *ret)
{
    if (*formatting->at != '*') {
        *ret = format_read_number(&formatting->at);
        return true;
    }
    formatting->at++;
    const struct value *amount = next_operand(formatting);
    return amount && ((value_integer(amount, ret) && *ret > INT32_MIN && *ret < INT32_MAX) ||
                      jinja_fail(formatting->jinja, "* wants a small int"));
}

static bool read_spec(struct formatting *formatting, struct format_spec *spec)
{
    const char *flags = formatting->at;
    size_t count = strspn(flags, "-+ #0");
    formatting->at += count;
    *spec = (struct format_spec){ .align = '>', .precision = -1, .alternate = memchr(flags, '#', count) };
    if (memchr(flags, '+', count))
        spec->sign = '+';
    else if (memchr(flags, ' ', count))
        spec->sign = ' ';
    else
        spec->sign = 0;
    if (!read_amount(formatting, &spec->width))
        return false;
    if (*formatting->at == '.') {
        formatting->at++;
        if (!read_amount(formatting, &spec->precision))
            return false;
        spec->precision = spec->precision < 0 ? 0 : spec->precision;
    }
    formatting->at += *formatting->at && strchr("hlL", *formatting->at);
    spec->type = *formatting->at;
    if (!spec->type)
        return jinja_fail(formatting->jinja, "incomplete format");
    formatting->at++;
    if (spec->width < 0 || memchr(flags, '-', count)) {
        spec->align = '<';
        spec->width = llabs(spec->width);
    } else if (memchr(flags, '0', count) && !strchr("srac", spec->type)) {
        spec->align = '=';
        spec->fill[0] = '0';
    }
    return true;
}

static bool add_number(struct formatting *formatting, struct value *value, const struct format_spec *spec)
{
    struct jinja *jinja = formatting->jinja;
    int64_t integer;
    double real;
    if (strchr("eEfFgG", spec->type) && value_number(value, &real))
        return format_real(jinja, &formatting->out, real, spec);
    if (strchr("diu", spec->type) && value->type == V_FLOAT && !(value = jinja_truncate_float(jinja, value->real)))
        return false;
    if (value_integer(value, &integer))
        return format_integer(jinja, &formatting->out, integer, spec);
    return jinja_defined(jinja, value) &&
           jinja_fail(jinja, "%%%c format: a number is required, not %s", spec->type, value_type_name(value));
}

/* Reads what follows a percent sign. */
static bool add_conversion(struct formatting *formatting)
{
    struct jinja *jinja = formatting->jinja;
    struct format_spec spec;
    bool is_named = *formatting->at == '(';
    struct value *value = is_named ? named_operand(formatting) : NULL;
    if ((is_named && !value) || !read_spec(formatting, &spec) || (!is_named && !(value = next_operand(formatting))))
        return false;
    if (spec.type == 'c' && value->type == V_STRING && str_length(value) == 1)
        return format_text(jinja, &formatting->out, value, &spec);
    if (strchr("diuoxXceEfFgG", spec.type))
        return add_number(formatting, value, &spec);
    if (!strchr("sra", spec.type))
        return jinja_fail(jinja, "unsupported format character after %%");
    if (spec.type != 's')
        value = format_repr(jinja, value, spec.type == 'a');
    if (formatting->escapes)
        value = jinja_escape(jinja, value);
    else
        value = jinja_text(jinja, value);
    return value && format_text(jinja, &formatting->out, value, &spec);
}

struct value *jinja_format_percent(struct jinja *jinja, struct value *format, struct value *operand)
{
    struct formatting formatting = {
        jinja, format->text, operand, .escapes = format->flavor == FLAVOR_MARKUP, .out = { .arena = jinja->arena },
    };
    if (!jinja_weigh(jinja, format))
        return NULL;
    while (formatting.at < format->text + format->length) {
        char character = *formatting.at++;
        if (character == '%' && *formatting.at != '%') {
            if (!add_conversion(&formatting))
                return NULL;
            continue;
        }
        formatting.at += character == '%';
        buf_add_char(&formatting.out, character);
    }
    /* Python leaves an operand unused if it could be subscripted by name. */
    bool may_be_left = operand->type == V_DICT || is_plain_list(operand) || is_undefined(operand);
    if (formatting.taken < operand_count(operand) && !may_be_left)
        return jinja_fail(jinja, "not all arguments converted during string formatting");
    return str_like(format, &formatting.out);
}
