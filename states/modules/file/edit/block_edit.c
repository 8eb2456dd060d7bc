/* Replacing the lines between two markers of a document. */
#include "states/modules/file/edit/block_edit.h"

#include <ctype.h>

#include "common/base/text.h"
#include "states/modules/file/edit/pattern_edit.h"

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (unsigned char)character >= 0x80;
}

/* As "0" and ".example" do after "site1". */
static bool continues_name(const char *rest)
{
    return is_name_character(rest[0]) || (rest[0] && strchr("-./:@", rest[0]) && is_name_character(rest[1]));
}

/* A marker may be a part of its line, but does not end within a name. */
static const char *find_marker(const struct value *line, const char *marker)
{
    size_t length = strlen(marker);
    const char *end = line->text + line->length;
    for (const char *at = line->text; (at = memmem(at, (size_t)(end - at), marker, length)); at++) {
        if (!is_name_character(marker[length - 1]) || !continues_name(at + length))
            return at;
    }
    return NULL;
}

/* Nor does the start marker begin within one. The end marker may, since content without a newline is joined to it. */
static const char *find_start_marker(const struct value *line, const char *marker)
{
    const char *at = find_marker(line, marker);
    if (at && at > line->text && is_name_character(*marker) && is_name_character(at[-1]))
        return NULL;
    return at;
}

static const char *text_beyond(struct arena *arena, const struct value *line, const char *marker)
{
    return text_strip(arena, find_marker(line, marker) + strlen(marker));
}

static bool has_words(const char *text)
{
    while (*text && !is_name_character(*text))
        text++;
    return *text;
}

static int count_places(const struct block_edit *edit)
{
    return edit->append_if_not_found + edit->prepend_if_not_found + !text_is_empty(edit->insert_before_match) +
           !text_is_empty(edit->insert_after_match);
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

/* Whether some line has no further words after the start marker. */
static bool has_plain_start(struct document *document, const struct block_edit *edit)
{
    const struct value *lines = document_lines(document);
    LIST_EACH (line, lines) {
        if (find_start_marker(line, edit->marker_start) &&
            !has_words(text_beyond(document->arena, line, edit->marker_start)))
            return true;
    }
    return false;
}

/*
 * "BEGIN web test" to "END web test" is not the block "web", where that has a block of its own or may get one. Words
 * that differ between the two lines, or stand in parentheses, are a remark and no name.
 */
static bool has_longer_name(struct arena *arena, const struct block_edit *edit, bool has_plain,
                            const struct value *first, const struct value *last)
{
    const char *more = text_beyond(arena, first, edit->marker_start);
    const char *more_at_end = text_beyond(arena, last, edit->marker_end);
    if (!has_words(more))
        return false;
    if (has_plain)
        return text_equal(more, more_at_end) || !has_words(more_at_end);
    return count_places(edit) > 0 && text_equal(more, more_at_end) && *more != '(';
}

/* What stands before the end marker is old content, unless it is indentation or opens the first line too. */
static const char *kept_of_last_line(struct arena *arena, const struct block_edit *edit, const char *body,
                                     const struct value *first, const struct value *last)
{
    const char *marker = find_marker(last, edit->marker_end);
    const char *lead = text_strip(arena, arena_copy(arena, last->text, (size_t)(marker - last->text)));
    size_t first_length = (size_t)(find_marker(first, edit->marker_start) - first->text);
    bool has_own_line = !*body || text_ends_with(body, "\n");
    if (has_own_line && (!*lead || text_equal(lead, text_strip(arena, arena_copy(arena, first->text, first_length)))))
        return last->text;
    return marker;
}

static int replace_blocks(struct document *document, const struct block_edit *edit, const char *body, struct err *err)
{
    struct arena *arena = document->arena;
    const struct value *lines = document_lines(document);
    bool has_plain = has_plain_start(document, edit);
    struct buf result = { .arena = arena };
    int blocks = 0;
    for (size_t index = 0; index < lines->length; index++) {
        const struct value *first = lines->items[index];
        buf_add(&result, first->text, first->length);
        if (!find_start_marker(first, edit->marker_start))
            continue;
        size_t end = find_block_end(document, edit, body, index);
        if (end == lines->length)
            return err_set(err, "Unterminated marked block. End of file reached before marker_end.");
        const struct value *last = lines->items[end];
        if (has_longer_name(arena, edit, has_plain, first, last)) {
            while (index < end) {
                index++;
                buf_add(&result, lines->items[index]->text, lines->items[index]->length);
            }
            continue;
        }
        const char *kept = kept_of_last_line(arena, edit, body, first, last);
        buf_add_text(&result, with_line_ends(document, body));
        buf_add(&result, kept, last->length - (size_t)(kept - last->text));
        index = end;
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
    if (count_places(edit) > 1)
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
