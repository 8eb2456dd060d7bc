/* str.format() */
#include <ctype.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "states/tree/jinja/python/format_spec.h"

struct formatting {
    struct jinja *jinja;
    const struct arguments *arguments;
    size_t next_position;
    bool has_numbers;
    bool escapes; /* the format is Markup */
};

static bool read_spec(const char *text, struct format_spec *spec)
{
    size_t first = 0;
    *spec = (struct format_spec){ .precision = -1 };
    if (*text)
        utf8_next(text, strlen(text), &first);
    if (text[first] && strchr("<>^=", text[first])) {
        memcpy(spec->fill, text, first);
        text += first;
    }
    if (*text && strchr("<>^=", *text))
        spec->align = *text++;
    if (*text && strchr("+- ", *text))
        spec->sign = *text++;
    spec->alternate = *text == '#';
    text += spec->alternate;
    if (*text == '0' && !*spec->fill)
        spec->fill[0] = '0';
    spec->width = format_read_number(&text);
    if (*text == ',' || *text == '_')
        spec->grouping = *text++;
    if (*text == '.') {
        if (!isdigit((unsigned char)*++text))
            return false;
        spec->precision = format_read_number(&text);
    }
    spec->type = *text;
    return !*text || !text[1];
}

static bool has_type(const struct format_spec *spec, const char *types)
{
    return !spec->type || strchr(types, spec->type);
}

static bool add_formatted(struct jinja *jinja, struct buf *out, struct value *value, const char *layout)
{
    struct format_spec spec;
    int64_t integer;
    double real;
    if (!read_spec(layout, &spec))
        return jinja_fail(jinja, "Invalid format specifier");
    if (!*layout)
        return (value = jinja_text(jinja, value)) && format_text(jinja, out, value, &spec);
    if (value->type == V_STRING && has_type(&spec, "s") && !spec.sign && !spec.grouping && !spec.alternate &&
        spec.align != '=')
        return format_text(jinja, out, value, &spec);
    if (!spec.align && *spec.fill)
        spec.align = '=';
    if (value_integer(value, &integer) && has_type(&spec, "bcdnoxX") && spec.precision < 0)
        return format_integer(jinja, out, integer, &spec);
    if (value_number(value, &real) && has_type(&spec, "eEfFgGn%") && (spec.type || value->type == V_FLOAT))
        return format_real(jinja, out, real, &spec);
    return jinja_defined(jinja, value) && jinja_fail(jinja, "the format '%s' does not suit a %s",
                                                     jinja_conceal(jinja, layout), value_type_name(value));
}

/* A run of digits is a number. */
static struct value *key_of(struct arena *arena, const char *text, size_t length)
{
    int64_t number;
    struct value *key = value_string_n(arena, text, length);
    if (isdigit((unsigned char)*text) && text_to_int(key->text, 10, &number))
        return value_int(arena, number);
    return key;
}

static struct value *find_argument(struct formatting *formatting, const struct value *key)
{
    struct jinja *jinja = formatting->jinja;
    if (key->type == V_STRING && key->length > 0) {
        struct value *value = dict_lookup(formatting->arguments->keywords, key);
        if (!value)
            return jinja_fail(jinja, "the format has no value for '%s'", jinja_conceal(jinja, key->text));
        return value;
    }
    size_t position = key->type == V_INT ? (size_t)key->integer : formatting->next_position++;
    formatting->has_numbers |= key->type == V_INT;
    if (formatting->has_numbers && formatting->next_position > 0)
        return jinja_fail(jinja, "cannot switch between manual and automatic field numbering");
    struct value *value = list_at(formatting->arguments->positional, position);
    if (!value)
        return jinja_fail(jinja, "Replacement index %zu out of range for positional args tuple", position);
    return value;
}

/* Reads a name such as "0.host[port]". */
static struct value *read_field(struct formatting *formatting, const char **text)
{
    struct jinja *jinja = formatting->jinja;
    size_t length = strcspn(*text, ".[!:");
    struct value *value = find_argument(formatting, key_of(jinja->arena, *text, length));
    for (*text += length; value && (**text == '.' || **text == '['); *text += length) {
        bool is_attribute = *(*text)++ == '.';
        length = strcspn(*text, is_attribute ? ".[!:" : "]");
        if (is_attribute)
            value = jinja_attribute(jinja, value, value_string_n(jinja->arena, *text, length));
        else if ((*text)[length] == ']')
            value = jinja_item(jinja, value, key_of(jinja->arena, *text, length++));
        else
            value = jinja_fail(jinja, "Missing ']' in format string");
    }
    return value;
}

static bool expand(struct formatting *formatting, struct buf *out, const char *text, const char *end, bool is_nested);

static bool add_field(struct formatting *formatting, struct buf *out, const char *text, bool is_nested)
{
    struct jinja *jinja = formatting->jinja;
    struct value *value = read_field(formatting, &text);
    if (value && *text == '!' && text[1] && strchr("sra", text[1])) {
        if (text[1] == 's')
            value = jinja_text(jinja, value);
        else
            value = format_repr(jinja, value, text[1] == 'a');
        text += 2;
    }
    if (!value)
        return false;
    if (*text && *text++ != ':')
        return jinja_fail(jinja, "malformed field in format string");
    if (is_nested && strchr(text, '{'))
        return jinja_fail(jinja, "Max string recursion exceeded");
    struct buf layout = { .arena = jinja->arena };
    struct buf field = { .arena = jinja->arena };
    bool escapes = formatting->escapes && value->flavor != FLAVOR_MARKUP;
    if (!expand(formatting, &layout, text, text + strlen(text), true) ||
        !add_formatted(jinja, escapes ? &field : out, value, buf_text(&layout)))
        return false;
    if (escapes)
        buf_add_text(out, str_escape(jinja->arena, buf_value(&field))->text);
    return jinja_afford(jinja, out->length, 1);
}

static bool expand(struct formatting *formatting, struct buf *out, const char *text, const char *end, bool is_nested)
{
    struct jinja *jinja = formatting->jinja;
    while (text < end) {
        char character = *text++;
        bool is_brace = character == '{' || character == '}';
        if (!is_brace || *text == character) {
            buf_add_char(out, character);
            text += is_brace;
            continue;
        }
        const char *start = text;
        int open = 1;
        for (; character == '{' && text < end && open > 0; text++)
            open += (*text == '{') - (*text == '}');
        if (open > 0)
            return jinja_fail(jinja, "Single '%c' encountered in format string", character);
        if (!add_field(formatting, out, arena_copy(jinja->arena, start, (size_t)(text - 1 - start)), is_nested))
            return false;
    }
    return true;
}

struct value *jinja_format_braces(struct jinja *jinja, struct value *format, const struct arguments *arguments)
{
    struct formatting formatting = { jinja, arguments, .escapes = format->flavor == FLAVOR_MARKUP };
    struct buf out = { .arena = jinja->arena };
    if (!expand(&formatting, &out, format->text, format->text + format->length, false))
        return NULL;
    return str_like(format, &out);
}
