/* Reading and editing the sections of a .repo file. */
#include "states/modules/pkg/repo/repo_file.h"

#include "common/base/text.h"

#define BLANKS " \t"

enum line_type {
    LINE_BLANK,
    LINE_COMMENT,
    LINE_HEADING,
    LINE_SETTING,
    LINE_CONTINUATION,
};

static const char *line_at(const struct repo_section *section, size_t index)
{
    return document_line(section->file, index)->text;
}

/* To dnf a comment starts in the first column, and a heading may be indented. */
static enum line_type type_at(const struct repo_section *section, size_t index)
{
    const char *line = line_at(section, index);
    const char *text = line + strspn(line, BLANKS "\r");
    if (!*text)
        return LINE_BLANK;
    if (*line == '#' || *line == ';')
        return LINE_COMMENT;
    if (*text == '[' && strchr(text, ']'))
        return LINE_HEADING;
    return text == line && strchr(line, '=') ? LINE_SETTING : LINE_CONTINUATION;
}

bool repo_section_next(struct repo_section *section)
{
    size_t count = document_lines(section->file)->length;
    section->first = section->end;
    while (section->first < count && type_at(section, section->first) != LINE_HEADING)
        section->first++;
    if (section->first >= count)
        return false;
    const char *name = strchr(line_at(section, section->first), '[') + 1;
    section->name = arena_copy(section->file->arena, name, strcspn(name, "]"));
    section->end = section->first + 1;
    while (section->end < count && type_at(section, section->end) != LINE_HEADING)
        section->end++;
    return true;
}

/* dnf takes `Enabled` for another setting than `enabled`. */
static const char *key_at(const struct repo_section *section, size_t index)
{
    const char *line = line_at(section, index);
    return text_strip(section->file->arena, arena_copy(section->file->arena, line, strcspn(line, "=")));
}

static size_t end_of_settings(const struct repo_section *section)
{
    size_t end = section->end;
    while (type_at(section, end - 1) == LINE_BLANK || type_at(section, end - 1) == LINE_COMMENT)
        end--;
    return end;
}

static bool is_heading(const struct repo_section *section, size_t index)
{
    return index < document_lines(section->file)->length && type_at(section, index) == LINE_HEADING;
}

/* Comments right below the settings are the section's own, unless they lead up to the next heading. */
static size_t end_of_own_lines(const struct repo_section *section)
{
    size_t end = end_of_settings(section);
    while (end < section->end && type_at(section, end) == LINE_COMMENT)
        end++;
    return is_heading(section, end) ? end_of_settings(section) : end;
}

struct value *repo_section_describe(const struct repo_section *section)
{
    struct arena *arena = section->file->arena;
    struct value *settings = dict_new(arena);
    const char *last = NULL;
    size_t end = end_of_own_lines(section);
    for (size_t index = section->first + 1; index < end; index++) {
        const char *text = text_strip(arena, line_at(section, index));
        enum line_type type = type_at(section, index);
        if (type == LINE_SETTING) {
            last = key_at(section, index);
            dict_set_string(settings, last, text_strip(arena, strchr(text, '=') + 1));
        } else if (type == LINE_COMMENT && *text == '#') {
            list_add_string(dict_child_list(settings, "comments"), text + strspn(text, "# "));
        } else if (type == LINE_CONTINUATION && last) {
            dict_set(settings, last, value_printf(arena, "%s\n%s", dict_text(settings, last, ""), text));
        }
    }
    return settings;
}

static void remove_line(struct repo_section *section, size_t index)
{
    list_remove(document_lines(section->file), index);
    section->end--;
}

static void insert_line(struct repo_section *section, size_t index, const char *text)
{
    document_insert_line(section->file, index, text);
    section->end++;
}

/* Removes every copy of a setting but the first line of the first, and returns that line's index, or 0. */
static size_t reduce_to_one_line(struct repo_section *section, const char *key)
{
    size_t kept = 0;
    bool is_inside = false;
    for (size_t index = section->first + 1; index < section->end; index++) {
        enum line_type type = type_at(section, index);
        if (type == LINE_SETTING)
            is_inside = text_equal(key_at(section, index), key);
        if (!is_inside || type == LINE_BLANK || type == LINE_COMMENT)
            continue;
        if (kept == 0)
            kept = index;
        else
            remove_line(section, index--);
    }
    return kept;
}

void repo_section_set(struct repo_section *section, const char *key, const char *text)
{
    struct arena *arena = section->file->arena;
    size_t place = reduce_to_one_line(section, key);
    if (!text) {
        if (place > 0)
            remove_line(section, place);
        return;
    }
    const struct value *lines = text_split(arena, text, "\n");
    if (place > 0) {
        const char *old = line_at(section, place);
        const char *value = strchr(old, '=') + 1;
        int kept = (int)(value + strspn(value, BLANKS) - old);
        document_replace_line(section->file, place, arena_printf(arena, "%.*s%s", kept, old, lines->items[0]->text));
    } else {
        place = end_of_settings(section);
        insert_line(section, place, arena_printf(arena, "%s=%s", key, lines->items[0]->text));
    }
    for (size_t index = 1; index < lines->length; index++)
        insert_line(section, place + index, arena_printf(arena, " %s", lines->items[index]->text));
}

void repo_section_set_comments(struct repo_section *section, const struct value *comments)
{
    size_t place = end_of_own_lines(section);
    for (size_t index = place - 1; index > section->first; index--) {
        if (*line_at(section, index) == '#') {
            remove_line(section, index);
            place--;
        }
    }
    LIST_EACH (comment, comments)
        insert_line(section, place++, arena_printf(section->file->arena, "# %s", comment->text));
    if (place < document_lines(section->file)->length && type_at(section, place) != LINE_BLANK)
        insert_line(section, place, "");
}

void repo_section_remove(struct repo_section *section)
{
    size_t end = end_of_own_lines(section);
    while (end < section->end && type_at(section, end) == LINE_BLANK)
        end++;
    for (; end > section->first; end--)
        remove_line(section, section->first);
}
