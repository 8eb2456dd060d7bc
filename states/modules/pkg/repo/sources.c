/* Finding apt's source files, and editing one source in them while the rest stays as it is. */
#include "states/modules/pkg/repo/sources.h"

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/kit/tool.h"
#include "states/modules/pkg/repo/deb822.h"

#define PARTS_FOLDER "/etc/apt/sources.list.d"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:."

static bool is_deb822(const struct document *file)
{
    return text_ends_with(file->path, ".sources");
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
    dict_set_string(repo, "line", apt_source_format(arena, source, NULL));
    dict_set(repo, "architectures", comma_items(arena, WORDS(arena, dict_text(source->options, "arch", ""))));
    dict_set_string(repo, "signedby", dict_text(source->options, "signed-by", source->stanza ? NULL : ""));
    return repo;
}

struct apt_source apt_source_with(const struct apt_source *source, struct value *comps)
{
    struct apt_source copy = *source;
    copy.comps = comps;
    copy.options = value_shallow_copy(source->options->arena, source->options);
    return copy;
}

bool apt_source_embeds_key(const struct apt_source *source)
{
    return strstr(dict_text(source->options, "signed-by", ""), "-----BEGIN") != NULL;
}

bool apt_reads_file(struct arena *arena, const char *path)
{
    const char *name = path_basename(path);
    if (!text_equal(path_dirname(arena, path), PARTS_FOLDER))
        return text_equal(path, APT_MAIN_FILE);
    if (*name == '.' || name[strspn(name, NAME_CHARACTERS)])
        return false;
    return text_ends_with(name, ".list") || text_ends_with(name, ".sources");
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
        const char *path = path_join(arena, PARTS_FOLDER, name->text);
        if (apt_reads_file(arena, path) && apt_file(*ret, path, &file, err) < 0)
            return -1;
    }
    return 0;
}

static void add_one_line_sources(struct value *sources, struct document *file)
{
    for (size_t index = 0; index < document_lines(file)->length; index++) {
        struct apt_source *source = ARENA_NEW(file->arena, struct apt_source);
        if (!apt_source_parse(file->arena, document_line(file, index)->text, source))
            continue;
        source->file = file;
        source->first_line = index;
        source->line_count = 1;
        list_add(sources, value_object(file->arena, NULL, source));
    }
}

struct value *apt_sources(const struct value *files)
{
    struct value *sources = list_new(files->arena);
    DICT_EACH (entry, files) {
        struct document *file = entry->value->object;
        if (is_deb822(file))
            deb822_add_sources(sources, file);
        else
            add_one_line_sources(sources, file);
    }
    return sources;
}

/* Lines that stay the same are not touched, so they keep their ends. */
static void replace_lines(struct document *file, size_t first, size_t count, const struct value *lines)
{
    size_t wanted = lines->length;
    while (count > 0 && wanted > 0 && value_equal(document_line(file, first + count - 1), lines->items[wanted - 1])) {
        count--;
        wanted--;
    }
    for (size_t index = 0; index < wanted; index++) {
        if (index < count)
            document_replace_line(file, first + index, lines->items[index]->text);
        else
            document_insert_line(file, first + index, lines->items[index]->text);
    }
    for (; count > wanted; count--)
        list_remove(document_lines(file), first + wanted);
}

void apt_source_replace(const struct apt_source *old, const struct apt_source *first, const struct apt_source *second)
{
    struct document *file = old->file;
    size_t count = old->line_count;
    struct value *lines = list_new(file->arena);
    if (old->stanza) {
        lines = deb822_replacement(old, first, second);
        /* The empty line after a stanza goes with it. */
        if (lines->length == 0 && old->first_line + count < document_lines(file)->length)
            count++;
    } else {
        const char *model = document_line(file, old->first_line)->text;
        if (first)
            list_add_string(lines, apt_source_format(file->arena, first, model));
        if (second)
            list_add_string(lines, apt_source_format(file->arena, second, model));
    }
    replace_lines(file, old->first_line, count, lines);
}

int apt_source_add(struct document *file, const struct apt_source *source, struct err *err)
{
    if (!is_deb822(file)) {
        if (apt_source_embeds_key(source))
            return err_set(err,
                           "The repository's Signed-By holds its key, which the one-line file %s cannot. Give a "
                           ".sources file",
                           file->path);
        document_append_line(file, apt_source_format(file->arena, source, NULL));
        return 0;
    }
    size_t count = document_lines(file)->length;
    if (count > 0 && document_line(file, count - 1)->length > 0)
        document_append_line(file, "");
    const struct value *lines = deb822_new_stanza(file->arena, source);
    LIST_EACH (line, lines)
        document_append_line(file, line->text);
    return 0;
}
