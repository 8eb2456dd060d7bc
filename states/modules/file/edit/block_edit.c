/* Replacing the lines between two markers of a document. */
#include "states/modules/file/edit/block_edit.h"

#include "common/base/text.h"
#include "states/modules/file/edit/pattern_edit.h"

static const char *find_marker(const struct value *line, const char *marker)
{
    return memmem(line->text, line->length, marker, strlen(marker));
}

/* What stands between the start marker's line and the end marker, with LF for line ends. */
static const char *block_body(struct arena *arena, const struct block_edit *edit)
{
    const char *content = text_replace(arena, edit->content, "\r\n", "\n");
    bool newline;
    if (edit->append_newline.set)
        newline = edit->append_newline.value;
    else
        newline = !text_ends_with(content, "\n");
    return arena_printf(arena, "%s%s", content, newline ? "\n" : "");
}

static const char *with_line_ends(const struct document *document, const char *text)
{
    return text_replace(document->arena, text, "\n", document->newline);
}

/* The index of the line that ends the block whose start marker is on line `start`, or the number of lines. */
static size_t find_block_end(struct document *document, const struct block_edit *edit, const char *body, size_t start)
{
    const struct value *lines = document_lines(document);
    size_t index = start + 1;
    /* Content that is in place may itself hold the end marker. */
    const char *last_newline = strrchr(body, '\n');
    if (last_newline) {
        const char *whole_lines = arena_copy(document->arena, body, (size_t)(last_newline - body));
        size_t past = index + text_split(document->arena, whole_lines, "\n")->length;
        if (document_holds_at(document, index, whole_lines) && past < lines->length &&
            find_marker(lines->items[past], edit->marker_end))
            return past;
    }
    while (index < lines->length && !find_marker(lines->items[index], edit->marker_end))
        index++;
    return index;
}

static int replace_blocks(struct document *document, const struct block_edit *edit, const char *body, struct err *err)
{
    const struct value *lines = document_lines(document);
    struct buf result = { .arena = document->arena };
    int blocks = 0;
    for (size_t index = 0; index < lines->length; index++) {
        buf_add(&result, lines->items[index]->text, lines->items[index]->length);
        if (!find_marker(lines->items[index], edit->marker_start))
            continue;
        index = find_block_end(document, edit, body, index);
        if (index == lines->length)
            return err_set(err, "Unterminated marked block. End of file reached before marker_end.");
        const struct value *last = lines->items[index];
        const char *marker = find_marker(last, edit->marker_end);
        buf_add_text(&result, with_line_ends(document, body));
        buf_add(&result, marker, last->length - (size_t)(marker - last->text));
        blocks++;
    }
    document_set_text(document, buf_value(&result));
    return blocks;
}

static int find_new_place(struct document *document, const struct block_edit *edit, size_t *ret, struct err *err)
{
    size_t count = document_lines(document)->length;
    *ret = edit->prepend_if_not_found ? 0 : count;
    if (edit->prepend_if_not_found || edit->append_if_not_found)
        return 0;

    bool after = !text_is_empty(edit->insert_after_match);
    const char *pattern = after ? edit->insert_after_match : edit->insert_before_match;
    struct regex *regex = NULL;
    if (!text_is_empty(pattern) && regex_compile(document->arena, pattern, 0, &regex, err) < 0)
        return -1;
    for (size_t index = 0; regex && index < count; index++) {
        int found = pattern_matches_line(document, regex, REGEX_SEARCH, index, err);
        *ret = index + after;
        if (found != 0)
            return found < 0 ? -1 : 0;
    }
    return err_set(err, "Cannot edit marked block. Markers were not found in file.");
}

int block_edit_apply(struct document *document, const struct block_edit *edit, struct err *err)
{
    int places = edit->append_if_not_found + edit->prepend_if_not_found + !text_is_empty(edit->insert_before_match) +
                 !text_is_empty(edit->insert_after_match);
    if (places > 1)
        return err_set_kind(err, ERR_USAGE,
                            "Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and "
                            "insert_after_match is permitted");
    if (text_is_empty(edit->marker_start) || text_is_empty(edit->marker_end) || strchr(edit->marker_start, '\n') ||
        strchr(edit->marker_end, '\n'))
        return err_set_kind(err, ERR_USAGE, "marker_start and marker_end must each be one line of text");

    const char *body = block_body(document->arena, edit);
    int blocks = replace_blocks(document, edit, body, err);
    if (blocks != 0)
        return blocks < 0 ? -1 : 0;
    size_t index;
    if (find_new_place(document, edit, &index, err) < 0)
        return -1;
    const char *block = arena_printf(document->arena, "%s\n%s%s", edit->marker_start, body, edit->marker_end);
    const struct value *lines = text_split(document->arena, block, "\n");
    LIST_EACH (line, lines)
        document_insert_line(document, index + line_index, line->text);
    return 0;
}
