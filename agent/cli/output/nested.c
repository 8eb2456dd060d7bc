/* The nested outputter, Salt's default. */
#include "agent/cli/output/formats.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"

/* Bounds the output for a list that holds itself. */
#define INDENT_MAX ((size_t)4 * VALUE_DEPTH_MAX)

struct place {
    size_t indent;
    const char *prefix; /* "- " for an item of a list */
    bool is_diff;
};

static void add_line(struct buf *out, const struct output *output, struct place place, enum colour colour,
                     const char *text, const char *suffix)
{
    buf_add_repeated(out, ' ', place.indent);
    buf_printf(out, "%s%s%s%s%s\n", output_colour(output, colour), place.prefix, text,
               output_colour(output, COLOUR_END), suffix);
}

static enum colour colour_of_diff_line(const char *line)
{
    switch (*line) {
    case '+':
        return COLOUR_GREEN;
    case '-':
        return COLOUR_RED;
    case '@':
        return COLOUR_CYAN;
    default:
        return COLOUR_END;
    }
}

static void add_text(struct buf *out, const struct output *output, struct place place, const struct value *text)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(out->arena);
    bool is_diff = place.is_diff && output->colour_diffs && text_starts_with(text->text, "---");
    bool keep_escapes = !dict_flag(output->opts, "strip_colors", true);
    const struct value *lines = output_lines(scratch, text);
    LIST_EACH (line, lines) {
        buf_add_repeated(out, ' ', place.indent);
        buf_add_text(out, output_colour(output, is_diff ? colour_of_diff_line(line->text) : COLOUR_GREEN));
        buf_add_text(out, place.prefix);
        size_t start = out->length;
        utf8_add_repaired(out, line->text, line->length);
        /* What a command printed must not drive the terminal. */
        for (size_t at = start; at < out->length && !keep_escapes; at++) {
            if (out->data[at] == '\033')
                out->data[at] = '?';
        }
        buf_printf(out, "%s\n", output_colour(output, COLOUR_END));
        place.prefix = *place.prefix ? "  " : "";
    }
}

/* Keys that have no order among them, such as numbers and strings, are sorted as text. */
static const struct value *with_sortable_keys(struct arena *arena, const struct value *dict)
{
    bool sortable = true;
    int order;
    DICT_EACH (pair, dict)
        sortable = sortable && value_order(dict_at(dict, 0)->key, pair->key, &order);
    if (sortable)
        return dict;
    struct value *by_text = dict_new(arena);
    DICT_EACH (pair, dict)
        dict_set(by_text, value_str(arena, pair->key), pair->value);
    return by_text;
}

static void add_value(struct buf *out, const struct output *output, struct place place, const struct value *data);

static void add_list(struct buf *out, const struct output *output, size_t indent, const struct value *list)
{
    LIST_EACH (item, list) {
        if (item->type != V_LIST && item->type != V_DICT) {
            add_value(out, output, (struct place){ indent, .prefix = "- " }, item);
            continue;
        }
        add_line(out, output, (struct place){ indent, .prefix = "" }, output->failed ? COLOUR_RED : COLOUR_GREEN, "|_",
                 "");
        add_value(out, output, (struct place){ indent + 2, .prefix = "" }, item);
    }
}

static void add_dict(struct buf *out, const struct output *output, struct place place, const struct value *dict)
{
    enum colour colour = output->failed ? COLOUR_RED : COLOUR_CYAN;
    if (place.indent)
        add_line(out, output, place, colour, "----------", "");
    dict = with_sortable_keys(out->arena, dict);
    struct value *keys = dict_keys(out->arena, dict);
    list_sort(keys);
    LIST_EACH (key, keys) {
        add_line(out, output, place, colour, value_str(out->arena, key), ":");
        struct place below = { place.indent + 4, "", value_is_text(key, "diff") };
        add_value(out, output, below, dict_lookup(dict, key));
    }
}

static void add_value(struct buf *out, const struct output *output, struct place place, const struct value *data)
{
    if (place.indent > INDENT_MAX)
        add_line(out, output, place, COLOUR_LIGHT_YELLOW, "...", "");
    else if (value_text(data))
        add_text(out, output, place, data);
    else if (value_is(data, V_LIST))
        add_list(out, output, place.indent, data);
    else if (value_is(data, V_DICT))
        add_dict(out, output, place, data);
    else
        add_line(out, output, place, COLOUR_LIGHT_YELLOW, value_repr(out->arena, data), "");
}

void output_nested(struct buf *out, const struct output *output, const struct value *data, size_t indent)
{
    add_value(out, output, (struct place){ indent, .prefix = "" }, data);
}
