/* Reading the stanzas of a .sources file, and changing only those fields that differ. */
#include "states/modules/pkg/repo/deb822.h"

#include "common/base/text.h"
#include "states/modules/pkg/repo/identity.h"

#define BLANKS " \t"

/* The options whose field has another name, or whose usual spelling is kept. Any other is its own field. */
static const struct {
    const char *option;
    const char *field;
} option_fields[] = {
    { "arch", "Architectures" },  { "arch+", "Architectures-Add" }, { "arch-", "Architectures-Remove" },
    { "lang", "Languages" },      { "lang+", "Languages-Add" },     { "lang-", "Languages-Remove" },
    { "target", "Targets" },      { "target+", "Targets-Add" },     { "target-", "Targets-Remove" },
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

/* In lower case; NULL for a comment or a line that continues a field. */
static const char *field_name(struct arena *arena, const char *line)
{
    if (strchr("#" BLANKS, *line) || !strchr(line, ':'))
        return NULL;
    return text_lower(arena, text_strip_end(arena, arena_copy(arena, line, strcspn(line, ":"))));
}

static struct value *lines_at(struct document *file, size_t first, size_t count)
{
    struct value *lines = list_new(file->arena);
    for (size_t index = first; index < first + count; index++)
        list_add(lines, document_line(file, index));
    return lines;
}

static struct value *fields_of(const struct value *lines)
{
    struct arena *arena = lines->arena;
    struct value *fields = dict_new(arena);
    const char *last = NULL;
    LIST_EACH (line, lines) {
        const char *name = field_name(arena, line->text);
        if (name) {
            dict_set_string(fields, name, text_strip(arena, strchr(line->text, ':') + 1));
            last = name;
        } else if (last && *line->text != '#') {
            dict_set(fields, last, value_printf(arena, "%s\n%s", dict_text(fields, last, ""), line->text));
        }
    }
    return fields;
}

static struct value *field_words(const struct value *fields, const char *name)
{
    return text_words(fields->arena, dict_text(fields, name, ""));
}

static bool is_key_block(const char *text)
{
    return strstr(text, "-----BEGIN") != NULL;
}

static struct value *options_of(const struct value *fields)
{
    struct arena *arena = fields->arena;
    const struct value *not_options = text_words(arena, "types uris suites components enabled");
    struct value *options = dict_new(arena);
    DICT_EACH (field, fields) {
        const char *text = field->value->text;
        if (!is_key_block(text))
            text = text_join(arena, text_words(arena, text), ",");
        /* Fields that start with X- are those of other programs. */
        if (*text && !list_contains(not_options, field->key) && !text_starts_with(field->key->text, "x-"))
            dict_set_string(options, option_of_field(field->key->text), text);
    }
    return options;
}

static bool is_disabled(const struct value *fields)
{
    return !apt_boolean(text_strip(fields->arena, dict_text(fields, "enabled", "")), true);
}

static void add_stanza(struct value *sources, struct document *file, size_t first, size_t count)
{
    struct value *fields = fields_of(lines_at(file, first, count));
    const struct apt_source shared = {
        .comps = field_words(fields, "components"),
        .options = options_of(fields),
        .disabled = is_disabled(fields),
        .file = file,
        .first_line = first,
        .line_count = count,
        .stanza = fields,
    };
    const struct value *uris = field_words(fields, "uris");
    const struct value *suites = field_words(fields, "suites");
    const struct value *types = field_words(fields, "types");
    for (size_t index = 0; index < uris->length * suites->length * types->length; index++) {
        struct apt_source *source = ARENA_NEW(file->arena, struct apt_source);
        *source = shared;
        source->type = types->items[index % types->length]->text;
        source->dist = suites->items[index / types->length % suites->length]->text;
        source->uri = uris->items[index / types->length / suites->length]->text;
        list_add(sources, value_object(file->arena, NULL, source));
    }
}

/* To apt, only an empty line ends a stanza. One of blanks continues a field. */
void deb822_add_sources(struct value *sources, struct document *file)
{
    const struct value *lines = document_lines(file);
    size_t first = 0;
    for (size_t index = 0; index <= lines->length; index++) {
        if (index < lines->length && line_length_without_end(lines->items[index]) > 0)
            continue;
        if (index > first)
            add_stanza(sources, file, first, index - first);
        first = index + 1;
    }
}

/* Empty text removes the field. Comments stay, and so do the spelling of its name and the blanks after that. */
static void set_field(struct value *lines, const char *name, const char *text)
{
    struct arena *arena = lines->arena;
    const char *start = arena_printf(arena, "%s: ", name);
    size_t place = SIZE_MAX;
    bool is_inside = false;
    for (size_t index = 0; index < lines->length;) {
        const char *line = lines->items[index]->text;
        const char *found = field_name(arena, line);
        if (found)
            is_inside = strcasecmp(found, name) == 0;
        if (!is_inside || *line == '#') {
            index++;
            continue;
        }
        if (found) {
            const char *value = strchr(line, ':') + 1;
            start = arena_copy(arena, line, (size_t)(value - line) + strspn(value, BLANKS));
            place = index;
        }
        list_remove(lines, index);
    }
    if (!*text)
        return;
    const struct value *added = text_split(arena, text_concat(arena, start, text, NULL), "\n");
    if (place == SIZE_MAX)
        place = lines->length;
    LIST_EACH (line, added)
        list_insert(lines, place++, line);
}

static void set_words(struct value *lines, const char *name, const struct value *words)
{
    if (!value_equal(field_words(fields_of(lines), text_lower(lines->arena, name)), words))
        set_field(lines, name, text_join(lines->arena, words, " "));
}

static struct value *stanza_for(const struct value *base, const struct value *types, const struct value *uris,
                                const struct value *suites)
{
    struct value *lines = value_shallow_copy(base->arena, base);
    set_words(lines, "Types", types);
    set_words(lines, "URIs", uris);
    set_words(lines, "Suites", suites);
    return lines;
}

static struct value *only(struct arena *arena, const char *word)
{
    return list_of_strings(arena, word, NULL);
}

static struct value *own_stanza(const struct value *base, const struct apt_source *source)
{
    struct arena *arena = base->arena;
    const struct value *old_fields = fields_of(base);
    const struct value *old_options = options_of(old_fields);
    struct value *lines =
        stanza_for(base, only(arena, source->type), only(arena, source->uri), only(arena, source->dist));
    set_words(lines, "Components", source->comps);
    if (source->disabled != is_disabled(old_fields))
        set_field(lines, "Enabled", source->disabled ? "no" : "");
    DICT_EACH (option, old_options) {
        if (!dict_lookup(source->options, option->key))
            set_field(lines, field_of_option(option->key->text), "");
    }
    DICT_EACH (option, source->options) {
        const char *text = option->value->text;
        if (!text_equal(text, dict_text(old_options, option->key->text, NULL)))
            set_field(lines, field_of_option(option->key->text), text_replace(arena, text, ",", " "));
    }
    if (!text_is_empty(source->comment) && *lines->items[0]->text != '#')
        list_insert(lines, 0, value_printf(arena, "#%s", source->comment));
    return lines;
}

struct value *deb822_new_stanza(struct arena *arena, const struct apt_source *source)
{
    return own_stanza(list_new(arena), source);
}

static void add_lines(struct value *lines, const struct value *stanza)
{
    if (lines->length > 0)
        list_add_string(lines, "");
    list_extend(lines, stanza);
}

struct value *deb822_replacement(const struct apt_source *old, const struct apt_source *first,
                                 const struct apt_source *second)
{
    struct arena *arena = old->file->arena;
    const struct value *base = lines_at(old->file, old->first_line, old->line_count);
    const struct value *type = only(arena, old->type);
    const struct value *uri = only(arena, old->uri);
    const struct value *uris = field_words(old->stanza, "uris");
    const struct value *suites = field_words(old->stanza, "suites");
    const struct value *other_types = words_without(field_words(old->stanza, "types"), type);
    const struct value *other_uris = words_without(uris, uri);
    const struct value *other_suites = words_without(suites, only(arena, old->dist));

    /* At most three stanzas cover all that shared one with the source. */
    struct value *lines = list_new(arena);
    if (other_types->length > 0)
        add_lines(lines, stanza_for(base, other_types, uris, suites));
    if (other_uris->length > 0)
        add_lines(lines, stanza_for(base, type, other_uris, suites));
    if (other_suites->length > 0)
        add_lines(lines, stanza_for(base, type, uri, other_suites));
    if (first)
        add_lines(lines, own_stanza(base, first));
    if (second)
        add_lines(lines, own_stanza(base, second));
    if (lines->length > 0)
        return lines;
    LIST_EACH (line, base) {
        if (*line->text == '#')
            list_add(lines, line);
    }
    return lines;
}
