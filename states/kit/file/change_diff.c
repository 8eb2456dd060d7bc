/* Wording the difference between two contents, and judging whether it is only cosmetic. */
#include "states/kit/file/change_diff.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/text/diff.h"

struct side {
    struct buf text;
    bool binary;
    bool large;
};

static int gather(void *context, const void *bytes, size_t length, struct err *err)
{
    struct side *side = context;
    if (side->text.length == 0)
        side->binary = text_looks_binary(bytes, length);
    side->large = side->text.length + length > CHANGE_DIFF_SIZE_MAX;
    if (side->binary || side->large)
        return 1;
    buf_add(&side->text, bytes, length);
    return 0;
}

/* As in Salt, a line that is not UTF-8 is shown as Latin-1. */
static struct value *readable_lines(struct arena *arena, const struct buf *text)
{
    struct value *lines = diff_split_lines(arena, buf_text(text), text->length);
    LIST_EACH (line, lines) {
        if (utf8_valid(line->text, line->length))
            continue;
        struct buf readable = { .arena = arena };
        for (size_t at = 0; at < line->length; at++)
            utf8_add(&readable, (unsigned char)line->text[at]);
        list_set(lines, line_index, buf_value(&readable));
    }
    return lines;
}

static const char *summary(const struct side *old, const struct side *new)
{
    if (old->binary && new->binary)
        return "Replace binary file";
    if (old->binary || new->binary)
        return old->binary ? "Replace binary file with text file" : "Replace text file with binary file";
    return old->large || new->large ? "Replace large text file" : NULL;
}

int change_diff(struct arena *arena, const struct fs_content *old, const struct fs_content *new, const char *old_name,
                const char *new_name, struct value **ret, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct side before = { .text.arena = scratch };
    struct side after = { .text.arena = scratch };
    if (fs_content_each(old, gather, &before, err) < 0 || fs_content_each(new, gather, &after, err) < 0)
        return -1;
    struct buf diff = { .arena = arena };
    if (summary(&before, &after)) {
        buf_add_text(&diff, summary(&before, &after));
    } else {
        const struct value *lines = diff_lines(scratch, readable_lines(scratch, &before.text),
                                               readable_lines(scratch, &after.text), old_name, new_name);
        LIST_EACH (line, lines)
            buf_add(&diff, line->text, line->length);
    }
    *ret = buf_value(&diff);
    return 0;
}

static const char *essence(struct arena *arena, const struct value *line, const struct diff_tolerance *tolerance)
{
    char *text = arena_strdup(arena, line->text + 1);
    LIST_EACH (mark, tolerance->comment_characters) {
        char *comment = strstr(text, value_as_written(arena, mark));
        if (comment)
            *comment = '\0';
    }
    if (tolerance->whitespace)
        return text_strip(arena, text);
    return text;
}

bool change_is_cosmetic(struct arena *arena, const struct value *diff, const struct diff_tolerance *tolerance)
{
    static const size_t header_lines = 2;
    if (!tolerance->ordering && !tolerance->whitespace && list_length(tolerance->comment_characters) == 0)
        return false;
    const struct value *lines = diff_split_lines(arena, diff->text, diff->length);
    struct value *added = list_new(arena);
    struct value *removed = list_new(arena);
    LIST_EACH (line, lines) {
        bool is_change = line_index >= header_lines && (*line->text == '+' || *line->text == '-');
        const char *text = is_change ? essence(arena, line, tolerance) : "";
        if (*text)
            list_add_string(*line->text == '+' ? added : removed, text);
    }
    list_sort(added);
    list_sort(removed);
    return lines->length > header_lines && value_equal(added, removed);
}
