/* Reading JSON through Jansson, and writing it as Python does. */
#include "common/codec/json.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "common/base/repr.h"
#include "common/base/stand_in.h"
#include "common/base/utf8.h"

DEFINE_CLEANUP(json_t *, json_decref);

/* NULL when the nesting is too deep. */
static struct value *from_jansson(struct arena *arena, json_t *node, unsigned depth)
{
    if (depth > VALUE_DEPTH_MAX)
        return NULL;
    if (json_is_string(node))
        return value_string_n(arena, json_string_value(node), json_string_length(node));
    if (json_is_integer(node))
        return value_int(arena, json_integer_value(node));
    if (json_is_real(node))
        return value_float(arena, json_real_value(node));
    if (json_is_boolean(node))
        return value_bool(json_is_true(node));
    if (json_is_null(node))
        return value_null();

    struct value *container = json_is_array(node) ? list_new(arena) : dict_new(arena);
    for (size_t index = 0; index < json_array_size(node); index++) {
        struct value *item = from_jansson(arena, json_array_get(node, index), depth + 1);
        if (!item)
            return NULL;
        list_add(container, item);
    }
    for (void *pair = json_object_iter(node); pair; pair = json_object_iter_next(node, pair)) {
        struct value *member = from_jansson(arena, json_object_iter_value(pair), depth + 1);
        if (!member)
            return NULL;
        dict_set(container, json_object_iter_key(pair), member);
    }
    return container;
}

int json_decode(struct arena *arena, const char *text, size_t length, const char *origin, struct value **ret,
                struct err *err)
{
    size_t start = utf8_bom_length(text, length);
    json_error_t problem;
    AUTO(json_decref)
    json_t *root = json_loadb(text + start, length - start, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (!root) {
        /* What follows "near" is the text itself, which may be a secret. */
        char *quotation = strstr(problem.text, " near '");
        if (quotation)
            *quotation = '\0';
        return err_set(err, "%s, line %d, column %d: %s", origin, problem.line, problem.column, problem.text);
    }
    struct value *value = from_jansson(arena, root, 0);
    if (!value)
        return err_set(err, "%s: the JSON is nested more than %d deep", origin, VALUE_DEPTH_MAX);
    *ret = value;
    return 0;
}

struct printer {
    struct buf *out;
    const struct json_format *format;
    struct err *err;
};

static void print_escape(struct buf *out, uint32_t character)
{
    static const char plain[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
    const char *known = NULL;
    if (character > 0 && character < 0x80)
        known = strchr(plain, (int)character);
    if (known) {
        buf_add_char(out, '\\');
        buf_add_char(out, escaped[known - plain]);
    } else if (character > 0xFFFF) {
        character -= 0x10000;
        buf_printf(out, "\\u%04" PRIx32 "\\u%04" PRIx32, 0xD800 + (character >> 10), 0xDC00 + (character & 0x3FF));
    } else {
        buf_printf(out, "\\u%04" PRIx32, character);
    }
}

static void print_string(const struct printer *printer, const struct value *string)
{
    size_t copied = 0;
    buf_add_char(printer->out, '"');
    for (size_t offset = 0; offset < string->length;) {
        size_t start = offset;
        uint32_t character = utf8_next(string->text, string->length, &offset);
        if (character < ' ' || character == '"' || character == '\\' || utf8_is_stray_byte(character) ||
            (character > '~' && printer->format->ascii_only)) {
            buf_add(printer->out, string->text + copied, start - copied);
            print_escape(printer->out, character);
            copied = offset;
        }
    }
    buf_add(printer->out, string->text + copied, string->length - copied);
    buf_add_char(printer->out, '"');
}

/* False when the value is not null, a boolean or a number. */
static bool print_literal(struct buf *out, const struct value *value)
{
    if (value_is_none(value))
        buf_add_text(out, "null");
    else if (value->type == V_BOOL)
        buf_add_text(out, value->boolean ? "true" : "false");
    else if (value->type == V_FLOAT && isnan(value->real))
        buf_add_text(out, "NaN");
    else if (value->type == V_FLOAT && isinf(value->real))
        buf_add_text(out, value->real < 0 ? "-Infinity" : "Infinity");
    else if (value->type == V_INT || value->type == V_FLOAT || value_is_big_integer(value))
        buf_add_repr(out, value);
    else
        return false;
    return true;
}

static void print_break(const struct printer *printer, unsigned depth)
{
    if (!printer->format->multiline)
        return;
    buf_add_char(printer->out, '\n');
    for (unsigned level = 0; printer->format->indent_text && level < depth; level++)
        buf_add_text(printer->out, printer->format->indent_text);
    if (printer->format->indent > 0)
        buf_add_repeated(printer->out, ' ', (size_t)printer->format->indent * depth);
}

static int print_key(const struct printer *printer, const struct value *key)
{
    if (value_text(key)) {
        print_string(printer, key);
    } else {
        buf_add_char(printer->out, '"');
        if (!print_literal(printer->out, key))
            return err_set(printer->err, "keys must be str, int, float, bool or None, not %s", value_type_name(key));
        buf_add_char(printer->out, '"');
    }
    buf_add_text(printer->out, printer->format->key_separator ? printer->format->key_separator : ": ");
    return 0;
}

static int print_value(const struct printer *printer, const struct value *value, unsigned depth);

static int print_container(const struct printer *printer, const struct value *container, unsigned depth)
{
    const struct json_format *format = printer->format;
    const char *separator = format->multiline ? "," : ", ";
    bool is_dict = container->type == V_DICT;
    struct value *sorted = NULL;
    if (is_dict && format->sort_keys)
        sorted = dict_keys(printer->out->arena, container);
    if (sorted)
        list_sort(sorted);

    buf_add_char(printer->out, is_dict ? '{' : '[');
    for (size_t index = 0; index < container->length; index++) {
        if (index > 0)
            buf_add_text(printer->out, format->item_separator ? format->item_separator : separator);
        print_break(printer, depth + 1);
        const struct value *member = list_at(container, index);
        if (is_dict) {
            const struct value *key = sorted ? sorted->items[index] : container->entries[index].key;
            if (sorted)
                member = dict_lookup(container, key);
            else
                member = container->entries[index].value;
            if (print_key(printer, key) < 0)
                return -1;
        }
        if (print_value(printer, member, depth + 1) < 0)
            return -1;
    }
    if (container->length > 0)
        print_break(printer, depth);
    buf_add_char(printer->out, is_dict ? '}' : ']');
    return 0;
}

static int print_value(const struct printer *printer, const struct value *value, unsigned depth)
{
    if (depth > VALUE_DEPTH_MAX)
        return err_set(printer->err, "cannot write JSON that is circular or nested more than %d deep", VALUE_DEPTH_MAX);
    if (value_is(value, V_LIST) || value_is(value, V_DICT))
        return print_container(printer, value, depth);
    if (value_text(value) && !value_is_big_integer(value))
        print_string(printer, value);
    else if (!print_literal(printer->out, value))
        return err_set(printer->err, "Object of type %s is not JSON serializable", value_type_name(value));
    return 0;
}

int json_encode(struct buf *out, const struct value *value, const struct json_format *format, struct err *err)
{
    struct printer printer = { out, format, err };
    return print_value(&printer, value, 0);
}
