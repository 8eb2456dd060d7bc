/* Values as {{ }} and pprint write them. */
#include "common/base/repr.h"
#include "common/base/utf8.h"
#include "common/codec/yaml.h"
#include "states/tree/jinja/python/object.h"

#define PRETTY_WIDTH 80

static const char *brackets_of(const struct value *container)
{
    if (container->type == V_DICT || container->flavor == FLAVOR_SET)
        return "{}";
    return container->flavor == FLAVOR_TUPLE ? "()" : "[]";
}

static bool has_members(const struct value *value)
{
    return list_length(value) > 0 || dict_length(value) > 0;
}

static void add_closing(struct buf *out, const struct value *container)
{
    if (container->flavor == FLAVOR_TUPLE && container->length == 1)
        buf_add_char(out, ',');
    buf_add_char(out, brackets_of(container)[1]);
}

/* YAML would not read Python's '\n' as a newline, so Salt writes such values of a dict in double quotes. */
static bool add_dict_value(struct jinja *jinja, struct buf *out, struct value *value);

static bool add_printed(struct jinja *jinja, struct buf *out, const struct value *value)
{
    if (!has_members(value)) {
        buf_add_repr(out, value);
        return true;
    }
    buf_add_char(out, brackets_of(value)[0]);
    LIST_EACH (item, value) {
        buf_add_text(out, item_index ? ", " : "");
        if (!add_printed(jinja, out, item))
            return false;
    }
    DICT_EACH (pair, value) {
        buf_add_text(out, pair_index ? ", " : "");
        buf_add_repr(out, pair->key);
        buf_add_text(out, ": ");
        if (!add_dict_value(jinja, out, pair->value))
            return false;
    }
    add_closing(out, value);
    return true;
}

static bool add_dict_value(struct jinja *jinja, struct buf *out, struct value *value)
{
    static const struct yaml_format format = { .style = YAML_STYLE_FLOW, .quoting = '"', .width = -1 };
    if (value->type != V_STRING || !strpbrk(value->text, "\n\r\t") || !utf8_valid(value->text, value->length))
        return jinja_readable(jinja, value) && add_printed(jinja, out, value);
    if (yaml_encode(out, value, &format, &jinja->cause) < 0)
        return jinja_fail_on_cause(jinja);
    buf_set_length(out, (size_t)(strrchr(out->data, '"') + 1 - out->data));
    return true;
}

struct value *jinja_print(struct jinja *jinja, struct value *value)
{
    if (has_members(value)) {
        struct buf out = { .arena = jinja->arena };
        if (jinja_weigh(jinja, value) && add_printed(jinja, &out, value))
            value = buf_value(&out);
        else
            value = NULL;
    }
    if (jinja->autoescape)
        return jinja_escape(jinja, value);
    return jinja_text(jinja, value);
}

/* A copy whose dicts have their keys in order. */
static struct value *with_sorted_keys(struct arena *arena, struct value *value)
{
    if (!has_members(value))
        return value;
    struct value *copy;
    if (value->type == V_DICT)
        copy = dict_new(arena);
    else
        copy = list_copy(arena, NULL, value->flavor);
    struct value *keys = dict_keys(arena, value);
    if (!value->is_ordered)
        list_sort(keys);
    LIST_EACH (key, keys) {
        struct value *member = dict_lookup(value, key);
        dict_put(copy, key, member ? with_sorted_keys(arena, member) : value_null());
    }
    LIST_EACH (item, value)
        list_add(copy, with_sorted_keys(arena, item));
    return copy;
}

static int64_t printed_width(struct arena *arena, const struct value *value)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    const char *text = value_repr(scratch, value);
    return (int64_t)utf8_count(text, strlen(text));
}

static void add_break(struct buf *out, const char *separator, int64_t indent)
{
    buf_add_text(out, separator);
    buf_add_repeated(out, ' ', (size_t)indent);
}

/* Adds to `pieces` the runs of words of `line` that fit `room`; the last must leave `reserve` free. */
static void cut_line(struct value *pieces, const struct value *line, int64_t room, int64_t reserve)
{
    struct arena *arena = pieces->arena;
    size_t start = 0;
    for (size_t word = 0, end = 0; word < line->length; word = end) {
        for (size_t next = end; next < line->length && !character_is_space(str_next(line, &next));)
            end = next;
        end += str_leading_space(line->text + end, line->length - end);
        struct value candidate = { .type = V_STRING, .text = line->text + start, .length = end - start };
        if (word > start && printed_width(arena, &candidate) > room - (end == line->length ? reserve : 0)) {
            list_add(pieces, str_part(arena, line, start, word));
            start = word;
        }
    }
    list_add(pieces, str_part(arena, line, start, line->length));
}

static void add_long_string(struct buf *out, const struct value *string, int64_t indent, int64_t reserve, bool is_top)
{
    struct value *lines = str_lines(out->arena, string, true);
    struct value *pieces = list_new(out->arena);
    LIST_EACH (line, lines)
        cut_line(pieces, line, PRETTY_WIDTH - indent - is_top, line_index + 1 == lines->length ? reserve + is_top : 0);
    bool has_parentheses = is_top && pieces->length > 1;
    buf_add_text(out, has_parentheses ? "(" : "");
    LIST_EACH (piece, pieces) {
        if (piece_index > 0)
            add_break(out, "\n", indent + is_top);
        buf_add_repr(out, piece);
    }
    buf_add_text(out, has_parentheses ? ")" : "");
}

/* `reserve` is the width of what must still follow on the value's last line. */
static bool add_pretty(struct jinja *jinja, struct buf *out, const struct value *value, int64_t indent, int64_t reserve)
{
    bool fits = printed_width(out->arena, value) <= PRETTY_WIDTH - indent - reserve;
    if (!jinja_afford(jinja, out->length, 1) || !jinja_weigh(jinja, value))
        return false;
    if (!fits && value->type == V_STRING && value->flavor == FLAVOR_PLAIN && value->length > 0) {
        add_long_string(out, value, indent, reserve, indent == 0);
        return true;
    }
    if (fits || !has_members(value)) {
        buf_add_repr(out, value);
        return true;
    }
    buf_add_char(out, brackets_of(value)[0]);
    reserve += 1 + (value->flavor == FLAVOR_TUPLE && value->length == 1);
    for (size_t index = 0; index < value->length; index++) {
        const struct entry *pair = dict_at(value, index);
        if (index > 0)
            add_break(out, ",\n", indent + 1);
        if (pair) {
            buf_add_repr(out, pair->key);
            buf_add_text(out, ": ");
        }
        int64_t column = indent + 1 + (pair ? printed_width(out->arena, pair->key) + 2 : 0);
        struct value *member = pair ? pair->value : value->items[index];
        bool is_last = index + 1 == value->length;
        if (!add_pretty(jinja, out, member, column, is_last ? reserve : 1))
            return false;
    }
    add_closing(out, value);
    return true;
}

struct value *jinja_pretty(struct jinja *jinja, struct value *value)
{
    struct buf out = { .arena = jinja->arena };
    if (!jinja_weigh(jinja, value) || !add_pretty(jinja, &out, with_sorted_keys(jinja->arena, value), 0, 0))
        return NULL;
    return buf_value(&out);
}
