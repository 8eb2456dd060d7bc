/* Inserting, replacing and deleting lines of a document, by the rules of file.line. */
#include "states/modules/file/edit/line_edit.h"

#include <strings.h>

#include "common/base/text.h"
#include "states/modules/file/edit/pattern_edit.h"

#define NOWHERE SIZE_MAX

struct editor {
    struct document *document;
    struct value *lines;
    const struct line_edit *edit;
    bool settle;
    const char *content; /* without the end of its last line */
    size_t height;       /* of the content, in lines */
    struct err *err;
};

struct selector {
    const char *text;
    struct regex *regex; /* NULL for plain text alone */
};

static int select_by(struct editor *editor, const char *text, struct selector *ret)
{
    *ret = (struct selector){ .text = text };
    return regex_compile(editor->document->arena, text, REGEX_DOTALL, &ret->regex, editor->err);
}

static int selects(struct editor *editor, const struct selector *selector, size_t index)
{
    const struct value *line = editor->lines->items[index];
    if (memmem(line->text, line->length, selector->text, strlen(selector->text)))
        return 1;
    if (!selector->regex)
        return 0;
    return pattern_matches_line(editor->document, selector->regex, REGEX_SEARCH, index, editor->err);
}

/* The content, indented like the line at `model`. */
static const char *shaped_like(const struct editor *editor, size_t model)
{
    if (!editor->edit->indent)
        return editor->content;
    const char *line = model < editor->lines->length ? editor->lines->items[model]->text : "";
    return arena_printf(editor->document->arena, "%.*s%s", (int)strspn(line, " \t"), line,
                        editor->content + strspn(editor->content, TEXT_WHITESPACE));
}

static bool stands_at(const struct editor *editor, size_t index)
{
    if (index >= editor->lines->length)
        return false;
    const char *shaped = shaped_like(editor, index);
    return document_holds_at(editor->document, index, editor->content) ||
           document_holds_at(editor->document, index, shaped) ||
           document_holds_at(editor->document, index, text_strip_end(editor->document->arena, shaped));
}

static bool stands_between(const struct editor *editor, size_t start, size_t end)
{
    for (size_t index = start; index < end; index++) {
        if (stands_at(editor, index))
            return true;
    }
    return false;
}

static bool stands_above(const struct editor *editor, size_t index)
{
    return index >= editor->height && stands_at(editor, index - editor->height);
}

/* Content that was given without a newline loses its trailing spaces, unless it ends the file. */
static const char *finished(const struct editor *editor, const char *text, bool ends_file)
{
    bool keep = ends_file || text_ends_with(editor->edit->content, "\n");
    if (keep)
        return text;
    return text_strip_end(editor->document->arena, text);
}

static bool lacks_last_newline(const struct value *lines)
{
    const struct value *last = list_at(lines, lines->length - 1);
    return last && line_length_without_end(last) == last->length;
}

static int insert_at(struct editor *editor, size_t index, const char *text)
{
    bool ends_file = index == editor->lines->length && lacks_last_newline(editor->lines);
    text = finished(editor, text, ends_file);
    document_insert_line(editor->document, index, text);
    if (ends_file && !text_ends_with(editor->edit->content, "\n"))
        list_set(editor->lines, index, value_string(editor->document->arena, text));
    return 0;
}

static int replace_at(struct editor *editor, size_t index, size_t model)
{
    bool ends_file = index + 1 == editor->lines->length && lacks_last_newline(editor->lines);
    const char *text = finished(editor, shaped_like(editor, model), ends_file);
    if (!document_holds_at(editor->document, index, text))
        document_replace_line(editor->document, index, text);
    if (ends_file && text_ends_with(editor->edit->content, "\n"))
        list_set(editor->lines, index, value_printf(editor->document->arena, "%s%s", text, editor->document->newline));
    return 0;
}

/* The one line that `before` or `after` means. The content does not count against it when it matches as well. */
static int find_anchor(struct editor *editor, const char *role, const char *text, size_t *ret)
{
    struct selector selector;
    *ret = NOWHERE;
    if (text_is_empty(text))
        return 0;
    if (select_by(editor, text, &selector) < 0)
        return -1;
    size_t own = NOWHERE;
    for (size_t index = 0; index < editor->lines->length; index++) {
        int found = selects(editor, &selector, index);
        if (found < 0)
            return -1;
        if (found && own == NOWHERE && stands_at(editor, index))
            own = index;
        else if (found && *ret != NOWHERE)
            return err_set(editor->err, "Found more than expected occurrences in \"%s\" expression", role);
        else if (found)
            *ret = index;
    }
    if (*ret == NOWHERE)
        *ret = own;
    return 0;
}

static int insert_at_location(struct editor *editor)
{
    const char *location = editor->edit->location;
    size_t count = editor->lines->length;
    if (!text_equal(location, "start") && !text_equal(location, "end"))
        return err_set_kind(editor->err, ERR_USAGE, "location must be start or end, not '%s'", location);
    size_t index = text_equal(location, "start") ? 0 : count;
    const char *text = editor->content;
    if (index > 0)
        text = shaped_like(editor, lacks_last_newline(editor->lines) ? count - 1 : NOWHERE);
    const char *trimmed = text_strip_end(editor->document->arena, text);
    /* The same words indented, as inside a block, are another line. */
    for (size_t other = 0; editor->settle && other < count; other++) {
        if (document_holds_at(editor->document, other, editor->content) ||
            document_holds_at(editor->document, other, text) || document_holds_at(editor->document, other, trimmed))
            return 0;
    }
    return insert_at(editor, index, text);
}

static int insert_between(struct editor *editor, size_t after, size_t before)
{
    if (editor->settle && (stands_between(editor, after + 1, before) || stands_above(editor, before)))
        return 0;
    return insert_at(editor, before, shaped_like(editor, before));
}

static int ensure_between(struct editor *editor, size_t after, size_t before)
{
    bool alone = after + 2 == before;
    if (!alone && stands_between(editor, after + 1, before))
        return 0;
    if (alone)
        return replace_at(editor, after + 1, after);
    if (after + 1 == before)
        return insert_at(editor, before, shaped_like(editor, after));
    return err_set(editor->err, "Found more than one line between boundaries \"before\" and \"after\".");
}

static int place_by_anchors(struct editor *editor, bool ensure)
{
    size_t after;
    size_t before;
    if (find_anchor(editor, "after", editor->edit->after, &after) < 0 ||
        find_anchor(editor, "before", editor->edit->before, &before) < 0)
        return -1;
    bool between = after != NOWHERE && before != NOWHERE;
    /* Content that went beside the only anchor may have become the other. */
    if (between && editor->settle && (stands_at(editor, after) || stands_at(editor, before)))
        return 0;
    if (between)
        return ensure ? ensure_between(editor, after, before) : insert_between(editor, after, before);
    if (after != NOWHERE)
        return stands_at(editor, after + 1) ? 0 : insert_at(editor, after + 1, shaped_like(editor, after));
    if (before != NOWHERE) {
        const char *text = shaped_like(editor, ensure ? before - 1 : before);
        if (stands_above(editor, before))
            return 0;
        return insert_at(editor, before, text);
    }
    if (ensure)
        return err_set(editor->err,
                       "Wrong conditions? Unable to ensure line without knowing where to put it before and/or after.");
    return err_set(editor->err, "Neither before or after was found in file");
}

static int insert(struct editor *editor)
{
    const struct line_edit *edit = editor->edit;
    if (!edit->location && !edit->before && !edit->after)
        return err_set_kind(editor->err, ERR_USAGE,
                            "On insert either \"location\" or \"before/after\" conditions are required.");
    if (text_is_empty(edit->location))
        return place_by_anchors(editor, false);
    return insert_at_location(editor);
}

static int delete_selected(struct editor *editor, const struct selector *selector)
{
    struct buf kept = { .arena = editor->document->arena };
    const struct value *first = NULL;
    LIST_EACH (line, editor->lines) {
        int found;
        if (first && !editor->settle)
            found = value_equal(line, first);
        else
            found = selects(editor, selector, line_index);
        if (found < 0)
            return -1;
        if (found)
            first = line;
        else
            buf_add(&kept, line->text, line->length);
    }
    document_set_text(editor->document, buf_value(&kept));
    return 0;
}

static int replace_selected(struct editor *editor, const struct selector *selector)
{
    for (size_t index = 0; index < editor->lines->length; index++) {
        int found = selects(editor, selector, index);
        if (found < 0)
            return -1;
        if (!found)
            continue;
        /* The match may be a later line of content that is already there. */
        if (editor->height > 1 &&
            stands_between(editor, index < editor->height ? 0 : index - editor->height + 1, index))
            return 0;
        replace_at(editor, index, index);
        /* A replacement that still matches is the first match of any later edit. */
        found = editor->settle ? selects(editor, selector, index) : 1;
        if (found != 0)
            return found < 0 ? -1 : 0;
    }
    return 0;
}

static int change_selected(struct editor *editor, bool deleting)
{
    const struct line_edit *edit = editor->edit;
    struct selector selector;
    if (!text_is_empty(edit->match)) {
        if (select_by(editor, edit->match, &selector) < 0)
            return -1;
    } else if (edit->before || edit->after || text_is_empty(edit->content)) {
        return 0;
    } else if (select_by(editor, edit->content, &selector) < 0) {
        /* Content such as a crontab line is no pattern, and nobody said that it was. */
        selector.regex = NULL;
        err_clear(editor->err);
    }
    if (deleting)
        return delete_selected(editor, &selector);
    return replace_selected(editor, &selector);
}

int line_edit_apply(struct document *document, const struct line_edit *edit, bool settle, struct err *err)
{
    if (!edit->mode)
        return err_set_kind(err, ERR_USAGE, "Mode was not defined. How to process the file?");
    bool deleting = strcasecmp(edit->mode, "delete") == 0;
    if (!deleting && !edit->content)
        return err_set_kind(err, ERR_USAGE, "Content can only be empty if mode is ['delete']");

    struct value *content = text_lines(document->arena, edit->content, deleting ? 0 : strlen(edit->content));
    struct editor editor = {
        .document = document,
        .lines = document_lines(document),
        .edit = edit,
        .settle = settle,
        .content = text_join(document->arena, content, "\n"),
        .height = content->length > 0 ? content->length : 1,
        .err = err,
    };
    if (deleting || strcasecmp(edit->mode, "replace") == 0)
        return change_selected(&editor, deleting);
    if (strcasecmp(edit->mode, "insert") == 0)
        return insert(&editor);
    if (strcasecmp(edit->mode, "ensure") == 0)
        return place_by_anchors(&editor, true);
    return err_set_kind(err, ERR_USAGE, "Unknown mode: \"%s\"", edit->mode);
}
