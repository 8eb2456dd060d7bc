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

/* One item of the file. An option takes in the lines that continue its value. */
struct ini_item {
    enum ini_kind kind;
    size_t start, end; /* lines */
    const char *section;
    const char *text; /* of its first line */
    const char *key;
    const char *value;
    bool is_ambiguous; /* its first line has no value, and all that continue it read as options */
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

/* Unlike a requirement such as `a>=1`, a flag such as `--a=1` or a URL, which hold the separator too. */
static bool reads_as_option(const struct ini *ini, const char *line)
{
    const char *key;
    const char *value;
    if (!split_option(ini, line, &key, &value) || *key == '-' || strpbrk(key, "<>!~?\"'(,;"))
        return false;
    const char *scheme_end = strstr(line, "://");
    return *value != '=' && !(scheme_end && scheme_end < value);
}

/*
 * To Python, every line that is indented further continues the value. To Samba, git and the shell, indentation means
 * nothing. So a line that reads as an option is one, unless the value starts below its key or after a backslash, or the
 * caller knows that it `is_multiline`.
 */
static void take_continuation(const struct ini *ini, struct ini_item *item, bool is_multiline)
{
    struct arena *arena = ini->arena;
    struct buf value = { .arena = arena };
    buf_add_text(&value, item->value);
    bool starts_below = !*item->value;
    bool only_options = true;
    for (size_t index = item->end; index < document_lines(ini->document)->length; index++) {
        const char *line = line_at(ini, index);
        const char *stripped = text_strip(arena, line);
        if (!*stripped || is_comment(stripped))
            continue;
        bool after_gap = index > item->end;
        bool is_deeper = indent_width(line) > indent_width(item->text);
        bool is_joined = !after_gap && text_ends_with(buf_text(&value), "\\");
        if (header_end(stripped) || !(is_deeper || is_joined))
            break;
        bool is_option = reads_as_option(ini, line);
        if (is_option && !(is_deeper && (starts_below || is_joined || is_multiline)))
            break;
        /* Blank lines and comments may stand within a value, but do not start one. */
        if (after_gap && item->end == item->start + 1 && (is_option || !starts_below))
            break;
        buf_printf(&value, "\n%s", line);
        only_options &= is_option;
        item->is_ambiguous = starts_below && only_options;
        item->end = index + 1;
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
        take_continuation(ini, item, false);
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

/* Comments directly above a header are about its section. */
static bool introduces_other_section(const struct ini *ini, struct ini_item item)
{
    const char *section = item.section;
    while (item.kind == INI_OTHER && is_comment(item.text + indent_of(item.text))) {
        if (!next_item(ini, &item))
            return false;
    }
    return !text_equal(item.section, section);
}

void ini_remove_section(const struct ini *ini, const char *section)
{
    struct ini_item item = { 0 };
    size_t kept_end = 0;
    while (next_item(ini, &item)) {
        if (text_equal(item.section, section) && !introduces_other_section(ini, item))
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
        if (!is_option(&item, section, key))
            continue;
        if (item.is_ambiguous)
            list_add_string(ini->ambiguous, key);
        remove_item(ini, &item);
    }
}

/* The separator with the space that the option in `model` has around it. `model` is NULL in a file without options. */
static const char *spaced_separator(const struct ini *ini, const char *model)
{
    struct arena *arena = ini->arena;
    const char *bare = text_strip(arena, ini->separator);
    const char *key;
    const char *value;
    if (ini->no_spaces)
        return *bare ? bare : " ";
    if (!model || !split_option(ini, model, &key, &value))
        return *bare ? arena_printf(arena, " %s ", bare) : " ";
    const char *start = model + indent_of(model) + strlen(key);
    const char *spaced = arena_copy(arena, start, (size_t)(value - start));
    /* A line such as `key =` does not show the space after. */
    if (!*value && indent_of(spaced) > 0 && *bare && text_ends_with(spaced, bare))
        return text_concat(arena, spaced, " ", NULL);
    return spaced;
}

/* A new option takes from its model whether there is space, but not the padding that aligns the model's value. */
static const char *new_separator(const struct ini *ini, const char *model)
{
    const char *spaced = spaced_separator(ini, model);
    if (indent_of(spaced) > 0)
        return spaced_separator(ini, NULL);
    return spaced;
}

/* Further lines of the value are indented where they would otherwise be neither a part of it nor an option. */
static struct value *option_lines(const struct ini *ini, const char *model, const char *key, const char *separator,
                                  const char *value)
{
    struct arena *arena = ini->arena;
    const char *indent = arena_copy(arena, model, indent_of(model));
    const struct value *parts = text_split(arena, value, "\n");
    struct value *lines = list_new(arena);
    LIST_EACH (part, parts) {
        const char *stripped = text_strip(arena, part->text);
        if (part_index == 0)
            list_add(lines, value_printf(arena, "%s%s%s%s", indent, key, separator, part->text));
        else if (!*stripped || is_comment(stripped) || header_end(stripped) || reads_as_option(ini, part->text) ||
                 indent_width(part->text) > indent_width(model))
            list_add(lines, part);
        else
            list_add(lines, value_printf(arena, "%s    %s", indent, part->text));
    }
    return lines;
}

/* What a section has to say about where an option goes. */
struct ini_survey {
    struct ini_item first, last; /* that set it; their kind is INI_BLANK when none does */
    struct ini_item commented;
    size_t end;        /* below the section's last line that is not blank */
    const char *model; /* the section's first option, or NULL */
    const char *first_in_file;
};

static struct ini_survey survey(const struct ini *ini, const char *section, const char *key)
{
    struct ini_survey seen = { 0 };
    for (struct ini_item item = { 0 }; next_item(ini, &item);) {
        const char *commented_key;
        const char *commented_value;
        if (item.kind == INI_OPTION && !seen.first_in_file)
            seen.first_in_file = item.text;
        if (!text_equal(item.section, section) || item.kind == INI_BLANK)
            continue;
        seen.end = item.end;
        if (item.kind == INI_OPTION && !seen.model)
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

static bool holds_value(const struct ini *ini, const struct ini_item *item, const char *value)
{
    struct arena *arena = ini->arena;
    if (text_equal(text_strip(arena, item->value), text_strip(arena, value)))
        return true;
    const struct value *lines = option_lines(ini, item->text, item->key, spaced_separator(ini, item->text), value);
    return lines->length > 1 && item->end <= item->start + lines->length &&
           document_holds_at(ini->document, item->start, text_join(arena, lines, "\n"));
}

/* The first line that sets the option is rewritten, and the others go. */
static void change_option(const struct ini *ini, struct ini_item first, const char *value)
{
    bool is_multiline = strchr(value, '\n');
    if (is_multiline)
        take_continuation(ini, &first, true);
    else if (first.is_ambiguous)
        list_add_string(ini->ambiguous, first.key);
    for (struct ini_item item = first; next_item(ini, &item);) {
        if (is_option(&item, first.section, first.key))
            remove_item(ini, &item);
    }
    remove_lines(ini, first.start + 1, first.end);
    const struct value *lines = option_lines(ini, first.text, first.key, spaced_separator(ini, first.text), value);
    LIST_EACH (line, lines) {
        if (line_index == 0)
            document_replace_line(ini->document, first.start, line->text);
        else
            document_insert_line(ini->document, first.start + line_index, line->text);
    }
}

static void add_option(const struct ini *ini, const struct ini_survey *seen, const char *key, const char *value)
{
    size_t index = seen->end;
    if (seen->commented.kind != INI_BLANK) {
        index = seen->commented.start;
        remove_lines(ini, index, index + 1);
    } else if (index == 0 && document_lines(ini->document)->length > 0 && document_line(ini->document, 0)->length > 0) {
        document_insert_line(ini->document, 0, "");
    }
    const char *separator = new_separator(ini, seen->model ? seen->model : seen->first_in_file);
    const struct value *lines = option_lines(ini, seen->model ? seen->model : "", key, separator, value);
    LIST_EACH (line, lines)
        document_insert_line(ini->document, index + line_index, line->text);
}

bool ini_set_option(const struct ini *ini, const char *section, const char *key, const char *value)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(ini->arena);
    struct ini editor = with_arena(ini, scratch);
    struct ini_survey seen = survey(&editor, section, key);
    if (seen.first.kind != INI_OPTION)
        add_option(&editor, &seen, key, value);
    else if (holds_value(&editor, &seen.last, value))
        return false;
    else
        change_option(&editor, seen.first, value);
    return true;
}
