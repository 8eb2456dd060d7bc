/* A rehearsal's results: those of the states, and then the files. */
#include "agent/cli/output/formats.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "states/rehearse/rehearse.h"

/* Names and content come from what the states did, and must not drive the terminal. */
static void add_line(struct buf *out, const struct output *output, enum colour colour, const char *text)
{
    buf_add_text(out, output_colour(output, colour));
    size_t start = out->length;
    utf8_add_repaired(out, text, strlen(text));
    for (size_t at = start; at < out->length; at++) {
        if ((unsigned char)out->data[at] < ' ' && out->data[at] != '\t')
            out->data[at] = '?';
    }
    buf_printf(out, "%s\n", output_colour(output, COLOUR_END));
}

static const char *details(struct arena *arena, const struct value *change)
{
    struct value *parts = list_new(arena);
    DICT_EACH (pair, change) {
        const char *name = pair->key->text;
        const struct value *old = dict_get(pair->value, "old"), *new = dict_get(pair->value, "new");
        bool usual = value_equal(pair->value, value_bool(false)) || value_is_text(pair->value, "file");
        if (text_equal(name, "change") || text_equal(name, "diff") || usual)
            continue;
        if (old && new)
            list_add(parts, value_printf(arena, "%s %s -> %s", name, value_str(arena, old), value_str(arena, new)));
        else if (text_equal(name, "type"))
            list_add(parts, pair->value);
        else
            list_add(parts, value_printf(arena, "%s %s", name, value_str(arena, pair->value)));
    }
    return list_length(parts) > 0 ? arena_printf(arena, " (%s)", text_join(arena, parts, ", ")) : "";
}

static void add_file(struct buf *out, const struct output *output, const struct entry *file)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(out->arena);
    const char *kind = dict_text(file->value, "change", ""), *diff = dict_text(file->value, "diff", "");
    add_line(out, output, COLOUR_LIGHT_YELLOW,
             arena_printf(scratch, "%-7s %s%s", kind, file->key->text, details(scratch, file->value)));
    const char *hunks = strstr(diff, "@@") ? strstr(diff, "@@") : diff;
    const struct value *lines = text_lines(scratch, hunks, strlen(hunks));
    LIST_EACH (line, lines) {
        enum colour colour = COLOUR_CYAN;
        if (*line->text == '+')
            colour = COLOUR_GREEN;
        else if (*line->text == '-')
            colour = COLOUR_RED;
        add_line(out, output, colour, arena_printf(scratch, "    %s", line->text));
    }
}

void output_rehearsal(struct buf *out, const struct output *output, const char *minion, const struct value *data)
{
    struct value *states = value_shallow_copy(out->arena, data);
    const struct value *entry = dict_remove(states, REHEARSAL_RESULT_KEY);
    output_highstate(out, output, minion, states);
    buf_add_char(out, '\n');
    add_line(out, output, COLOUR_CYAN, "Rehearsal: this host is unchanged");
    add_line(out, output, COLOUR_CYAN, "------------");
    DICT_EACH (file, dict_get(entry, "changes"))
        add_file(out, output, file);
    const struct value *summary = text_split(out->arena, dict_text(entry, "comment", ""), "\n");
    LIST_EACH (line, summary)
        add_line(out, output, COLOUR_CYAN, line->text);
}
