/* Parsing apt's source files, and editing one source in them while the rest stays as it is. */
#include "states/modules/pkg/repo/sources.h"

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/kit/tool.h"

#define PARTS_FOLDER "/etc/apt/sources.list.d"

/* The options whose field has another name, or whose usual spelling is kept. Any other is its own field. */
static const struct {
    const char *option;
    const char *field;
} option_fields[] = {
    { "arch", "Architectures" },  { "lang", "Languages" },  { "target", "Targets" },
    { "signed-by", "Signed-By" }, { "trusted", "Trusted" },
};

static const char *option_of_field(const char *field)
{
    for (size_t index = 0; index < ARRAY_LENGTH(option_fields); index++) {
        if (strcasecmp(field, option_fields[index].field) == 0)
            return option_fields[index].option;
    }
    return field;
}

static const char *field_of_option(const char *option)
{
    for (size_t index = 0; index < ARRAY_LENGTH(option_fields); index++) {
        if (text_equal(option, option_fields[index].option))
            return option_fields[index].field;
    }
    return option;
}

static bool is_deb822(const struct document *file)
{
    return text_ends_with(file->path, ".sources");
}

bool apt_source_parse(struct arena *arena, const char *line, struct apt_source *ret)
{
    line += strspn(line, TEXT_WHITESPACE);
    *ret = (struct apt_source){ .disabled = *line == '#', .options = dict_new(arena) };
    line += strspn(line, "# \t");
    size_t length = strcspn(line, "#");
    ret->comment = line[length] ? text_strip_end(arena, line + length + 1) : NULL;
    line = arena_copy(arena, line, length);
    ret->type = arena_copy(arena, line, strcspn(line, " \t["));
    line += strlen(ret->type);
    line += strspn(line, " \t");
    if (*line == '[' && strchr(line, ']')) {
        const struct value *options = text_words(arena, arena_copy(arena, line + 1, strcspn(line + 1, "]")));
        LIST_EACH (option, options) {
            size_t name_length = strcspn(option->text, "=");
            dict_set_string(ret->options, arena_copy(arena, option->text, name_length),
                            option->text + name_length + (option->text[name_length] == '='));
        }
        line = strchr(line, ']') + 1;
    }
    ret->comps = text_words(arena, line);
    if (ret->comps->length < 2 || !(text_equal(ret->type, "deb") || text_equal(ret->type, "deb-src")))
        return false;
    ret->uri = ret->comps->items[0]->text;
    ret->dist = ret->comps->items[1]->text;
    list_remove(ret->comps, 0);
    list_remove(ret->comps, 0);
    return strchr(ret->uri, ':') != NULL;
}

const char *apt_source_format(struct arena *arena, const struct apt_source *source)
{
    struct buf line = { .arena = arena };
    buf_printf(&line, "%s%s", source->disabled ? "# " : "", source->type);
    DICT_EACH (option, source->options)
        buf_printf(&line, " %s%s=%s", option_index == 0 ? "[" : "", option->key->text, option->value->text);
    buf_printf(&line, "%s %s %s", source->options->length > 0 ? "]" : "", source->uri, source->dist);
    LIST_EACH (comp, source->comps)
        buf_printf(&line, " %s", comp->text);
    if (!text_is_empty(source->comment))
        buf_printf(&line, " #%s", source->comment);
    return buf_text(&line);
}

static struct value *field_words(struct arena *arena, const struct apt_source *source, const char *field,
                                 const char *own)
{
    return text_words(arena, dict_text(source->stanza, field, own));
}

struct value *apt_source_describe(struct arena *arena, const struct apt_source *source)
{
    struct value *repo = dict_new(arena);
    dict_set_string(repo, "file", source->file ? source->file->path : APT_MAIN_FILE);
    dict_set(repo, "comps", source->comps);
    dict_set_bool(repo, "disabled", source->disabled);
    dict_set_bool(repo, "enabled", !source->disabled);
    dict_set_string(repo, "dist", source->dist);
    dict_set(repo, "suites", field_words(arena, source, "suites", source->dist));
    dict_set_string(repo, "type", source->type);
    dict_set(repo, "types", field_words(arena, source, "types", source->type));
    dict_set_string(repo, "uri", source->uri);
    dict_set(repo, "uris", field_words(arena, source, "uris", source->uri));
    dict_set_string(repo, "line", apt_source_format(arena, source));
    dict_set(repo, "architectures", comma_items(arena, WORDS(arena, dict_text(source->options, "arch", ""))));
    dict_set_string(repo, "signedby", dict_text(source->options, "signed-by", source->stanza ? NULL : ""));
    return repo;
}

int apt_file(struct value *files, const char *path, struct document **ret, struct err *err)
{
    const struct value *known = dict_get(files, path);
    if (known) {
        *ret = known->object;
        return 0;
    }
    if (document_read(files->arena, path, DOCUMENT_MAY_BE_MISSING, ret, err) < 0)
        return -1;
    dict_set(files, path, value_object(files->arena, NULL, *ret));
    return 0;
}

int apt_files_read(struct arena *arena, struct value **ret, struct err *err)
{
    struct document *file;
    struct value *names = NULL;
    *ret = dict_new(arena);
    if (apt_file(*ret, APT_MAIN_FILE, &file, err) < 0 ||
        (fs_list_folder(arena, PARTS_FOLDER, &names, err) < 0 && err->kind != ERR_MISSING))
        return -1;
    LIST_EACH (name, names) {
        if ((text_ends_with(name->text, ".list") || text_ends_with(name->text, ".sources")) &&
            apt_file(*ret, path_join(arena, PARTS_FOLDER, name->text), &file, err) < 0)
            return -1;
    }
    return 0;
}

static void keep(struct value *sources, const struct apt_source *source)
{
    struct apt_source *kept = ARENA_NEW(sources->arena, struct apt_source);
    *kept = *source;
    list_add(sources, value_object(sources->arena, NULL, kept));
}

/* In lower case; NULL for a comment or a line that continues a field. */
static const char *field_name(struct arena *arena, const char *line)
{
    if (strchr("# \t", *line) || !strchr(line, ':'))
        return NULL;
    return text_lower(arena, arena_copy(arena, line, strcspn(line, ":")));
}

static struct value *stanza_fields(struct document *file, size_t first, size_t count)
{
    struct value *fields = dict_new(file->arena);
    const char *last = NULL;
    for (size_t index = first; index < first + count; index++) {
        const char *line = document_line(file, index)->text;
        const char *name = field_name(file->arena, line);
        if (name) {
            dict_set_string(fields, name, text_strip(file->arena, strchr(line, ':') + 1));
            last = name;
        } else if (last && *line != '#') {
            dict_set(fields, last, value_printf(file->arena, "%s\n%s", dict_text(fields, last, ""), line));
        }
    }
    return fields;
}

static struct value *stanza_options(const struct value *fields)
{
    struct arena *arena = fields->arena;
    const struct value *not_options = text_words(arena, "types uris suites components enabled");
    struct value *options = dict_new(arena);
    DICT_EACH (field, fields) {
        const char *name = option_of_field(field->key->text);
        if (!list_contains(not_options, field->key))
            dict_set_string(options, name, text_join(arena, text_words(arena, field->value->text), ","));
    }
    return options;
}

static void add_stanza(struct value *sources, struct document *file, size_t first, size_t count)
{
    struct arena *arena = file->arena;
    struct apt_source source = { .file = file, .first_line = first, .line_count = count };
    source.stanza = stanza_fields(file, first, count);
    source.options = stanza_options(source.stanza);
    source.comps = field_words(arena, &source, "components", "");
    const char *enabled = text_lower(arena, dict_text(source.stanza, "enabled", "yes"));
    source.disabled = text_equal(enabled, "no") || text_equal(enabled, "false");
    const struct value *uris = field_words(arena, &source, "uris", "");
    const struct value *suites = field_words(arena, &source, "suites", "");
    const struct value *types = field_words(arena, &source, "types", "");
    for (size_t index = 0; index < uris->length * suites->length * types->length; index++) {
        source.type = types->items[index % types->length]->text;
        source.dist = suites->items[index / types->length % suites->length]->text;
        source.uri = uris->items[index / types->length / suites->length]->text;
        keep(sources, &source);
    }
}

static bool is_blank(struct document *file, size_t index)
{
    return index >= document_lines(file)->length || !*text_strip(file->arena, document_line(file, index)->text);
}

/* In lines. A stanza ends before a blank line. */
static size_t entry_length(struct document *file, size_t first)
{
    size_t count = 1;
    if (!is_deb822(file) || is_blank(file, first))
        return count;
    while (!is_blank(file, first + count))
        count++;
    return count;
}

struct value *apt_sources(const struct value *files)
{
    struct value *sources = list_new(files->arena);
    DICT_EACH (entry, files) {
        struct document *file = entry->value->object;
        size_t count;
        for (size_t first = 0; first < document_lines(file)->length; first += count) {
            count = entry_length(file, first);
            struct apt_source source;
            if (is_deb822(file)) {
                add_stanza(sources, file, first, count);
            } else if (apt_source_parse(file->arena, document_line(file, first)->text, &source)) {
                source.file = file;
                source.first_line = first;
                source.line_count = 1;
                keep(sources, &source);
            }
        }
    }
    return sources;
}

/* In the lines of a stanza. Empty text removes the field. */
static void set_field(struct value *lines, const char *name, const char *text)
{
    size_t place = 0;
    while (place < lines->length &&
           !text_equal(field_name(lines->arena, lines->items[place]->text), text_lower(lines->arena, name)))
        place++;
    if (place < lines->length)
        list_remove(lines, place);
    /* Indented lines continue the field. */
    while (place < lines->length && strchr(" \t", *lines->items[place]->text))
        list_remove(lines, place);
    if (*text)
        list_insert(lines, place, value_printf(lines->arena, "%s: %s", name, text));
}

static void set_option(struct value *lines, const char *option, const char *text)
{
    set_field(lines, field_of_option(option), text_replace(lines->arena, text, ",", " "));
}

static struct value *stanza_for(const struct value *base, const char *types, const char *uris, const char *suites)
{
    struct value *lines = value_shallow_copy(base->arena, base);
    set_field(lines, "Types", types);
    set_field(lines, "URIs", uris);
    set_field(lines, "Suites", suites);
    return lines;
}

/* Fields that `source` does not speak of, such as an embedded key, stay as they are in `base`. */
static struct value *own_stanza(const struct value *base, const struct apt_source *source)
{
    struct value *lines = stanza_for(base, source->type, source->uri, source->dist);
    set_field(lines, "Components", text_join(base->arena, source->comps, " "));
    set_field(lines, "Enabled", source->disabled ? "no" : "");
    DICT_EACH (option, source->options)
        set_option(lines, option->key->text, option->value->text);
    if (!text_is_empty(source->comment) && *lines->items[0]->text != '#')
        list_insert(lines, 0, value_printf(base->arena, "#%s", source->comment));
    return lines;
}

static const char *other_words(const struct apt_source *source, const char *field, const char *own)
{
    struct value *words = field_words(source->file->arena, source, field, "");
    for (size_t index = words->length; index-- > 0;) {
        if (value_is_text(words->items[index], own))
            list_remove(words, index);
    }
    return text_join(source->file->arena, words, " ");
}

/* At most three stanzas cover all that shared one with the source. */
static struct value *remaining_stanzas(const struct apt_source *old, const struct value *base)
{
    const char *all_uris = text_join(base->arena, field_words(base->arena, old, "uris", ""), " ");
    const char *all_suites = text_join(base->arena, field_words(base->arena, old, "suites", ""), " ");
    const char *const parts[][3] = {
        { other_words(old, "types", old->type), all_uris, all_suites },
        { old->type, other_words(old, "uris", old->uri), all_suites },
        { old->type, old->uri, other_words(old, "suites", old->dist) },
    };
    struct value *stanzas = list_new(base->arena);
    for (size_t index = 0; index < ARRAY_LENGTH(parts); index++) {
        if (*parts[index][index])
            list_add(stanzas, stanza_for(base, parts[index][0], parts[index][1], parts[index][2]));
    }
    return stanzas;
}

void apt_source_replace(const struct apt_source *old, const struct apt_source *replacement)
{
    struct document *file = old->file;
    struct value *base = list_new(file->arena);
    size_t place = old->first_line;
    for (size_t count = 0; count < old->line_count; count++) {
        list_add(base, document_line(file, place));
        list_remove(document_lines(file), place);
    }
    if (!old->stanza) {
        if (replacement)
            document_insert_line(file, place, apt_source_format(file->arena, replacement));
        return;
    }
    struct value *stanzas = remaining_stanzas(old, base);
    if (replacement)
        list_add(stanzas, own_stanza(base, replacement));
    if (stanzas->length == 0 && place < document_lines(file)->length)
        list_remove(document_lines(file), place);
    LIST_EACH (stanza, stanzas) {
        if (stanza_index > 0)
            document_insert_line(file, place++, "");
        LIST_EACH (line, stanza)
            document_insert_line(file, place++, line->text);
    }
}

void apt_source_add(struct document *file, const struct apt_source *source)
{
    if (!is_deb822(file)) {
        document_append_line(file, apt_source_format(file->arena, source));
        return;
    }
    size_t count = document_lines(file)->length;
    if (count > 0 && !is_blank(file, count - 1))
        document_append_line(file, "");
    const struct value *lines = own_stanza(list_new(file->arena), source);
    LIST_EACH (line, lines)
        document_append_line(file, line->text);
}
