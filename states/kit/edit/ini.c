/* Reading an INI file, and changing only the lines of the options that change. */
#include "states/kit/edit/ini.h"

#include "common/base/buf.h"
#include "common/base/text.h"

enum ini_kind {
    INI_BLANK,
    INI_OTHER, /* a comment, or a line that is nothing else */
    INI_HEADER,
    INI_OPTION,
};

/* One item of the file. An option takes in the lines below it that are indented further. */
struct ini_item {
    enum ini_kind kind;
    size_t start, end; /* lines */
    const char *section;
    const char *text; /* of its first line */
    const char *key;
    const char *value;
};

static size_t indent_of(const char *line)
{
    return strspn(line, " \t");
}

static size_t indent_width(const char *line)
{
    size_t width = 0;
    for (; *line == ' ' || *line == '\t'; line++)
        width += *line == '\t' ? 4 : 1;
    return width;
}

static bool split_option(const struct ini *ini, const char *text, const char **key, const char **value)
{
    text += indent_of(text);
    const char *separator = *text ? strstr(text + 1, ini->separator) : NULL;
    if (!separator)
        return false;
    *key = text_strip(ini->arena, arena_copy(ini->arena, text, (size_t)(separator - text)));
    *value = separator + strlen(ini->separator);
    *value += indent_of(*value);
    return true;
}

static bool is_comment(const char *stripped)
{
    return stripped[0] == '#' || stripped[0] == ';';
}

/* The closing bracket of a header, which a comment may follow. NULL for any other line. */
static const char *header_end(const char *stripped)
{
    if (stripped[0] != '[' || strlen(stripped) <= 2)
        return NULL;
    for (const char *end = strchr(stripped + 2, ']'); end; end = strchr(end + 1, ']')) {
        if (end[1] == '\0' || is_comment(end + 1 + indent_of(end + 1)))
            return end;
    }
    return NULL;
}

static const char *line_at(const struct ini *ini, size_t index)
{
    const struct value *line = document_lines(ini->document)->items[index];
    return arena_copy(ini->arena, line->text, line_length_without_end(line));
}

static void take_continuation(const struct ini *ini, struct ini_item *item)
{
    struct arena *arena = ini->arena;
    struct buf value = { .arena = arena };
    buf_add_text(&value, item->value);
    for (; item->end < document_lines(ini->document)->length; item->end++) {
        const char *line = line_at(ini, item->end);
        const char *stripped = text_strip(arena, line);
        if (indent_width(line) <= indent_width(item->text) || !*stripped || is_comment(stripped) ||
            header_end(stripped))
            break;
        buf_printf(&value, "\n%s", line);
    }
    item->value = buf_text(&value);
}

/* Moves `item`, which starts zeroed, to the next one. */
static bool next_item(const struct ini *ini, struct ini_item *item)
{
    struct arena *arena = ini->arena;
    if (item->end >= document_lines(ini->document)->length)
        return false;
    *item = (struct ini_item){ .kind = INI_OTHER, .start = item->end, .end = item->end + 1, .section = item->section };
    item->text = line_at(ini, item->start);
    const char *stripped = text_strip(arena, item->text);
    if (!*stripped) {
        item->kind = INI_BLANK;
    } else if (header_end(stripped)) {
        item->kind = INI_HEADER;
        item->section = arena_copy(arena, stripped + 1, (size_t)(header_end(stripped) - stripped - 1));
    } else if (!is_comment(stripped) && split_option(ini, item->text, &item->key, &item->value)) {
        item->kind = INI_OPTION;
        take_continuation(ini, item);
    }
    return true;
}

struct value *ini_parse(const struct ini *ini)
{
    struct value *all = dict_new(ini->arena);
    for (struct ini_item item = { 0 }; next_item(ini, &item);) {
        struct value *options = item.section ? dict_child(all, item.section) : all;
        if (item.kind == INI_OPTION)
            dict_set_string(options, item.key, item.value);
    }
    return all;
}

static void remove_lines(const struct ini *ini, size_t start, size_t end)
{
    while (end > start)
        list_remove(document_lines(ini->document), --end);
}

static void remove_item(const struct ini *ini, struct ini_item *item)
{
    remove_lines(ini, item->start, item->end);
    item->end = item->start;
    /* Blank lines that would now start the file go too. */
    while (item->start == 0 && list_length(document_lines(ini->document)) > 0 &&
           document_line(ini->document, 0)->length == 0)
        remove_lines(ini, 0, 1);
}

void ini_add_section(const struct ini *ini, const char *section)
{
    struct ini_item item = { .kind = INI_BLANK };
    while (next_item(ini, &item)) {
        if (text_equal(item.section, section))
            return;
    }
    if (item.kind != INI_BLANK)
        document_append_line(ini->document, "");
    document_append_line(ini->document, arena_printf(ini->arena, "[%s]", section));
}

void ini_remove_section(const struct ini *ini, const char *section)
{
    struct ini_item item = { 0 };
    size_t kept_end = 0;
    while (next_item(ini, &item)) {
        if (text_equal(item.section, section))
            remove_item(ini, &item);
        else if (item.kind != INI_BLANK)
            kept_end = item.end;
    }
    /* The blank lines that stood above the file's last section go with it. */
    if (text_equal(item.section, section))
        remove_lines(ini, kept_end, item.end);
}

static bool is_option(const struct ini_item *item, const char *section, const char *key)
{
    return item->kind == INI_OPTION && text_equal(item->section, section) && text_equal(item->key, key);
}

/* Each edit reads the whole file, which must not add up over many of them. */
static struct ini with_arena(const struct ini *ini, struct arena *arena)
{
    struct ini copy = *ini;
    copy.arena = arena;
    return copy;
}

void ini_remove_option(const struct ini *ini, const char *section, const char *key)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(ini->arena);
    struct ini reader = with_arena(ini, scratch);
    for (struct ini_item item = { 0 }; next_item(&reader, &item);) {
        if (is_option(&item, section, key))
            remove_item(ini, &item);
    }
}

static const char *option_line(const struct ini *ini, const char *model, const char *key, const char *value)
{
    struct arena *arena = ini->arena;
    const char *separator = text_strip(arena, ini->separator);
    if (!*separator)
        separator = " ";
    else if (!ini->no_spaces)
        separator = arena_printf(arena, " %s ", separator);
    return arena_printf(arena, "%.*s%s%s%s", (int)indent_of(model), model, key, separator, value);
}

/* What a section has to say about where an option goes. */
struct ini_survey {
    struct ini_item first, last; /* that set it; their kind is INI_BLANK when none does */
    struct ini_item commented;
    size_t end;        /* below the section's last line that is not blank */
    const char *model; /* a line to indent like */
};

static struct ini_survey survey(const struct ini *ini, const char *section, const char *key)
{
    struct ini_survey seen = { .model = "" };
    for (struct ini_item item = { 0 }; next_item(ini, &item);) {
        const char *commented_key;
        const char *commented_value;
        if (!text_equal(item.section, section) || item.kind == INI_BLANK)
            continue;
        seen.end = item.end;
        if (item.kind == INI_OPTION)
            seen.model = item.text;
        if (is_option(&item, section, key) && seen.first.kind == INI_BLANK)
            seen.first = item;
        if (is_option(&item, section, key))
            seen.last = item;
        if (item.text[0] == '#' && seen.commented.kind == INI_BLANK &&
            split_option(ini, item.text + strspn(item.text, "#"), &commented_key, &commented_value) &&
            text_equal(commented_key, key))
            seen.commented = item;
    }
    return seen;
}

/* One by one, so that the next reading sees each as a line. */
static void insert_lines(const struct ini *ini, size_t index, const char *text)
{
    const struct value *lines = text_split(ini->arena, text, "\n");
    LIST_EACH (line, lines)
        document_insert_line(ini->document, index + line_index, line->text);
}

bool ini_set_option(const struct ini *ini, const char *section, const char *key, const char *value)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(ini->arena);
    struct ini reader = with_arena(ini, scratch);
    struct ini_survey seen = survey(&reader, section, key);
    if (seen.first.kind == INI_OPTION) {
        const char *line = option_line(ini, seen.first.text, key, value);
        if (text_equal(seen.last.value, value) ||
            (strchr(value, '\n') && document_holds_at(ini->document, seen.last.start, line)) ||
            text_equal(seen.last.value, value + indent_of(value)))
            return false;
        for (struct ini_item item = seen.first; next_item(&reader, &item);) {
            if (is_option(&item, section, key))
                remove_item(ini, &item);
        }
        remove_lines(ini, seen.first.start, seen.first.end);
        insert_lines(ini, seen.first.start, line);
        return true;
    }
    size_t index = seen.end;
    if (seen.commented.kind != INI_BLANK) {
        index = seen.commented.start;
        remove_lines(ini, index, index + 1);
    } else if (index == 0 && document_lines(ini->document)->length > 0 && document_line(ini->document, 0)->length > 0) {
        document_insert_line(ini->document, 0, "");
    }
    insert_lines(ini, index, option_line(ini, seen.model, key, value));
    return true;
}
