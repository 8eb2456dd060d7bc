/* Masking the old value of a secret on the removed lines of a diff. */
#include "states/job/conceal/old_lines.h"

#include <ctype.h>

#include "common/base/buf.h"
#include "common/base/mask.h"
#include "common/base/text.h"
#include "states/job/conceal/conceal.h"

#define LABEL_MAX 200
#define SEPARATORS "=:"
#define BLANKS " \t"

/* A label is what names a line's setting: "password" in `password = x`. */
struct diff {
    struct arena *arena;
    struct value *lines;
    size_t glued;                /* the line that shared a line with the one before it, or 0 */
    struct value *secret_labels; /* the added line with a secret, by its label */
    struct value *plain_labels;  /* of the other added lines */
};

static char sign_at(const struct diff *diff, size_t index)
{
    if (index >= diff->lines->length)
        return '\0';
    return *diff->lines->items[index]->text;
}

static const char *content_of(const struct value *line)
{
    return line->text + 1 + strspn(line->text + 1, BLANKS);
}

static size_t label_length(const char *content)
{
    size_t length = strcspn(content, SEPARATORS SECRET_MARK);
    if (!content[length])
        length = strcspn(content, BLANKS);
    while (length > 0 && !isalnum((unsigned char)content[length - 1]))
        length--;
    return length;
}

/* A removed last line without an end runs into the first added one. The count in the last hunk's header tells. */
static void split_glued_line(struct diff *diff)
{
    long missing = 0;
    size_t last_removed = 0;
    LIST_EACH (line, diff->lines) {
        const char *range = text_starts_with(line->text, "@@ -") ? strpbrk(line->text, "+") : NULL;
        const char *comma = range ? strchr(range, ',') : NULL;
        if (range)
            missing = comma ? strtol(comma + 1, NULL, 10) : 1;
        else if (*line->text == '-')
            last_removed = line_index;
        else if (missing > 0 && (*line->text == '+' || *line->text == ' '))
            missing--;
    }
    const char *text = diff->lines->items[last_removed]->text;
    const char *added = strrchr(text, '+');
    if (missing != 1 || *text != '-' || !added)
        return;
    diff->glued = last_removed + 1;
    list_set(diff->lines, last_removed, value_string_n(diff->arena, text, (size_t)(added - text)));
    list_insert(diff->lines, diff->glued, value_string(diff->arena, added));
}

static const struct value *successor_by_label(const struct diff *diff, const char *content)
{
    const struct value *found = NULL;
    for (size_t length = 1; length < LABEL_MAX && content[length - 1]; length++) {
        bool ends_word = isalnum((unsigned char)content[length - 1]) && !isalnum((unsigned char)content[length]);
        const struct value *line = ends_word ? dict_get_n(diff->secret_labels, content, length) : NULL;
        if (line)
            found = line;
    }
    return found;
}

/* Keeps what the line shares with its successor, before the first secret and after the last. */
static struct value *mark_difference(struct arena *arena, const struct value *line, const struct value *successor)
{
    const char *old = content_of(line);
    const char *old_end = line->text + line->length;
    const char *new = content_of(successor);
    const char *new_end = successor->text + successor->length;
    while (old < old_end && *old == *new &&*new != *SECRET_MARK) {
        old++;
        new ++;
    }
    while (old < old_end && new_end > new &&old_end[-1] == new_end[-1] && new_end[-1] != *SECRET_MARK) {
        old_end--;
        new_end--;
    }
    /* Neither cut may fall within a character. */
    while ((*old & 0xC0) == 0x80 && old > line->text)
        old--;
    while ((*old_end & 0xC0) == 0x80)
        old_end++;
    return value_printf(arena, "%.*s%s%s", (int)(old - line->text), line->text, old < old_end ? SECRET_MARK : "",
                        old_end);
}

/* `opposite` is the added line at the same place of the block, or NULL. */
static struct value *mark_line(const struct diff *diff, struct value *line, const struct value *opposite,
                               bool gets_bare_secret)
{
    const char *content = content_of(line);
    size_t length = label_length(content);
    const struct value *successor = successor_by_label(diff, content);
    bool stays = length > 0 && dict_get_n(diff->plain_labels, content, length);
    if (successor && (!stays || label_length(content_of(successor)) >= length))
        return mark_difference(diff->arena, line, successor);
    if (gets_bare_secret && !stays && *content)
        return value_printf(diff->arena, "%.*s" SECRET_MARK, (int)(content - line->text), line->text);

    const char *value = content + length + strspn(content + length, SEPARATORS BLANKS "\"'");
    /* As when a file of `user:password` lines gets another user. */
    bool is_renamed = !stays && opposite && strstr(opposite->text, SECRET_MARK) &&
                      !mask_names_secret(opposite->text, opposite->length);
    if (mask_is_ordinary(value, strcspn(value, "\r")) ||
        !(is_renamed || conceal_key_holds_secret(content, length, value)))
        return line;
    return value_printf(diff->arena, "%.*s" SECRET_MARK, (int)(value - line->text), line->text);
}

/* A block is a run of removed lines and the added ones after it. Returns where the next may start. */
static size_t mark_block(const struct diff *diff, size_t first)
{
    size_t added = first;
    while (sign_at(diff, added) == '-')
        added++;
    size_t end = added;
    bool gets_bare_secret = false;
    for (; sign_at(diff, end) == '+'; end++) {
        const char *content = content_of(diff->lines->items[end]);
        gets_bare_secret |= strstr(content, SECRET_MARK) && label_length(content) == 0;
    }
    bool is_header = end > added && text_starts_with(diff->lines->items[added]->text, "+++ ");
    for (size_t index = first; index < added && !is_header; index++) {
        const struct value *opposite = end - added == added - first ? diff->lines->items[added + index - first] : NULL;
        list_set(diff->lines, index, mark_line(diff, diff->lines->items[index], opposite, gets_bare_secret));
    }
    return end > first ? end : first + 1;
}

const char *old_lines_mark(struct arena *arena, const char *text)
{
    struct diff diff = { arena, text_split(arena, text, "\n"), 0, dict_new(arena), dict_new(arena) };
    split_glued_line(&diff);
    LIST_EACH (line, diff.lines) {
        if (*line->text != '+')
            continue;
        struct value *label = value_string_n(arena, content_of(line), label_length(content_of(line)));
        dict_put(strstr(line->text, SECRET_MARK) ? diff.secret_labels : diff.plain_labels, label, line);
    }
    for (size_t index = 0; index < diff.lines->length;)
        index = mark_block(&diff, index);
    struct buf out = { .arena = arena };
    LIST_EACH (line, diff.lines) {
        if (line_index > 0 && line_index != diff.glued)
            buf_add_char(&out, '\n');
        buf_add(&out, line->text, line->length);
    }
    return buf_text(&out);
}
