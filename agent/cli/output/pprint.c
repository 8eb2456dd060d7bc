/* Python's pretty printing: sorted keys, and one item a line for what does not fit on one. */
#include "agent/cli/output/formats.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"

#define WIDTH 80

struct room {
    size_t column;   /* where the value starts */
    size_t reserved; /* for the closing brackets that follow it */
};

static struct value *with_sorted_keys(struct arena *arena, struct value *data, unsigned depth)
{
    if (depth > VALUE_DEPTH_MAX || (data->type != V_DICT && data->type != V_LIST))
        return data;
    struct value *sorted = data->type == V_DICT ? dict_new(arena) : list_new(arena);
    sorted->flavor = data->flavor;
    LIST_EACH (item, data)
        list_add(sorted, with_sorted_keys(arena, item, depth + 1));
    struct value *keys = dict_keys(arena, data);
    list_sort(keys);
    LIST_EACH (key, keys)
        dict_put(sorted, key, with_sorted_keys(arena, dict_lookup(data, key), depth + 1));
    return sorted;
}

static size_t width_of(const char *text)
{
    return utf8_count(text, strlen(text));
}

static void new_line(struct buf *out, size_t column)
{
    buf_add_char(out, '\n');
    buf_add_repeated(out, ' ', column);
}

/* Adjacent literals, each ending after a newline or before the word that would not fit. */
static void add_long_string(struct buf *out, const struct value *string, struct room room)
{
    const char *text = string->text;
    for (size_t start = 0, end = 0; start < string->length; start = end) {
        const char *literal = NULL;
        while (end < string->length && !(literal && text[end - 1] == '\n')) {
            size_t next = end + strcspn(text + end, TEXT_WHITESPACE);
            next += next == end && !text[next];
            next += strspn(text + next, " \t\r\v\f");
            next += text[next] == '\n';
            const char *longer = value_repr(out->arena, value_string_n(out->arena, text + start, next - start));
            if (literal && room.column + width_of(longer) + (next == string->length ? room.reserved : 0) > WIDTH)
                break;
            literal = longer;
            end = next;
        }
        if (start)
            new_line(out, room.column);
        buf_add_text(out, literal);
    }
}

static void add_value(struct buf *out, const struct value *data, size_t indent, struct room room, unsigned depth)
{
    const char *whole = value_repr(out->arena, data);
    bool is_dict = data->type == V_DICT;
    bool can_break = (is_dict || data->type == V_LIST || data->type == V_STRING) && data->length;
    if (!can_break || depth > VALUE_DEPTH_MAX || room.column + width_of(whole) + room.reserved <= WIDTH) {
        buf_add_text(out, whole);
        return;
    }
    if (data->type == V_STRING) {
        add_long_string(out, data, room);
        return;
    }
    buf_add_char(out, *whole);
    buf_add_repeated(out, ' ', indent ? indent - 1 : 0);
    for (size_t index = 0; index < data->length; index++) {
        struct room inner = { room.column + indent, index + 1 == data->length ? room.reserved + 1 : 1 };
        if (index) {
            buf_add_char(out, ',');
            new_line(out, inner.column);
        }
        if (is_dict) {
            const char *key = value_repr(out->arena, data->entries[index].key);
            buf_printf(out, "%s: ", key);
            inner.column += width_of(key) + 2;
        }
        add_value(out, is_dict ? data->entries[index].value : data->items[index], indent, inner, depth + 1);
    }
    buf_add_char(out, whole[strlen(whole) - 1]);
}

void output_pprint(struct buf *out, const struct value *data, size_t indent)
{
    add_value(out, with_sorted_keys(out->arena, value_shallow_copy(out->arena, data), 0), indent, (struct room){ 0 },
              0);
}
