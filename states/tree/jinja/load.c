/* Finds templates, and keeps them parsed for the length of the job. */
#include <errno.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/job/upstream.h"
#include "states/tree/jinja/python/object.h"

/* A parsed template takes up to 20 times its text. Past this much text, one is kept only from its second use on. */
#define CACHED_AT_ONCE_BYTES_MAX ((size_t)256 << 10)
/* Past this much, further templates are parsed for each use. */
#define CACHED_BYTES_MAX ((size_t)2 << 20)

static const struct object_class pointer_class = { .name = "pointer" };

static void *find_pointer(const struct value *table, const char *key)
{
    const struct value *found = dict_get(table, key);
    return found ? found->object : NULL;
}

static void keep_pointer(struct value *table, const char *key, void *pointer)
{
    dict_set(table, key, value_object(table->arena, &pointer_class, pointer));
}

/* All that decides what a text parses to and how its errors read. */
static const char *cache_key(struct jinja *jinja, const struct source_text *source)
{
    const struct syntax *syntax = &jinja->syntax;
    const char *parts[] = { syntax->block_start,   syntax->block_end,   syntax->variable_start, syntax->variable_end,
                            syntax->comment_start, syntax->comment_end, syntax->line_statement, syntax->line_comment,
                            syntax->newline,       source->name };
    const bool flags[] = { syntax->trim_blocks, syntax->lstrip_blocks, syntax->keep_trailing_newline, source->is_secret,
                           source->is_inline };
    struct buf key = { .arena = jinja->arena };
    for (size_t index = 0; index < ARRAY_LENGTH(flags); index++)
        buf_add_char(&key, flags[index] ? 'y' : 'n');
    for (size_t index = 0; index < ARRAY_LENGTH(parts); index++) {
        buf_add_text(&key, parts[index] ? parts[index] : "");
        buf_add_char(&key, '\1');
    }
    return buf_text(&key);
}

static struct template *fail_on_syntax(struct jinja *jinja, struct template *template, const struct syntax_error *error)
{
    struct frame frame = { "imported", jinja->template, jinja->line, jinja->frames };
    struct jinja there = *jinja;
    there.frames = jinja->template ? &frame : NULL;
    there.template = template;
    there.line = error->line;
    jinja_report(&there, "Jinja syntax error:", jinja_conceal(&there, error->text));
    return NULL;
}

struct template *jinja_compile(struct jinja *jinja, const struct source_text *source, bool worth_keeping)
{
    struct jinja_shared *shared = jinja->shared;
    const char *key = worth_keeping ? cache_key(jinja, source) : NULL;
    struct value *by_text = key ? dict_get(shared->templates, key) : NULL;
    const struct value *known = dict_lookup(by_text, source->text);
    if (known)
        return known->object;

    size_t allowed = by_text ? CACHED_BYTES_MAX : CACHED_AT_ONCE_BYTES_MAX;
    bool keep = key && shared->cached_bytes + source->text->length <= allowed;
    if (key)
        by_text = dict_child(shared->templates, key);
    struct arena *arena = keep ? jinja->job->arena : jinja->rendering->arena;
    struct template *template = ARENA_NEW(arena, struct template);
    struct value *text = value_copy(arena, source->text);
    template->arena = arena;
    template->source = *source;
    template->source.name = arena_strdup(arena, source->name);
    template->source.text = text;
    shared->cached_bytes += keep ? text->length : 0;
    struct syntax_error error;
    if (!jinja_parse(arena, &jinja->syntax, text, NULL, &template->tree, &error))
        return fail_on_syntax(jinja, template, &error);
    if (keep)
        dict_put(by_text, text, value_object(arena, &pointer_class, template));
    return template;
}

/* What a path held when the job last looked. Only the job itself is expected to change the tree meanwhile. */
struct file {
    uint64_t host_changes;
    struct value *text; /* NULL when there is no such file */
};

static bool read_file(struct jinja *jinja, const char *path, struct value **ret)
{
    const struct render_source *source = jinja->rendering->source;
    struct upstream *upstream = source->files ? source->files : jinja->job->upstream;
    const char *saltenv = source->saltenv ? source->saltenv : "base";
    const char *local;
    const char *key = arena_printf(jinja->arena, "%s:%s", saltenv, path);
    struct file *file = find_pointer(jinja->shared->files, key);
    if (file && !source->files && file->host_changes == jinja->job->host_changes) {
        *ret = file->text;
        return true;
    }
    struct value *text = NULL;
    if (upstream->get_file(upstream, jinja->arena, saltenv, path, &local, &jinja->cause) < 0) {
        if (jinja->cause.kind != ERR_MISSING)
            return jinja_fail_on_cause(jinja);
        err_clear(&jinja->cause);
    } else if (fs_read_file(jinja->arena, local, jinja->shared->size_max, &text, &jinja->cause) < 0) {
        return jinja_fail_on_cause(jinja);
    }
    *ret = text;
    if (source->files || (text && text->length > CACHED_BYTES_MAX / 8))
        return true;
    if (!file)
        keep_pointer(jinja->shared->files, key, file = ARENA_NEW(jinja->job->arena, struct file));
    file->host_changes = jinja->job->host_changes;
    if (!value_equal(file->text, text))
        file->text = value_copy(jinja->job->arena, text);
    return true;
}

static bool is_relative(const char *name)
{
    return text_starts_with(name, "./") || text_starts_with(name, "../");
}

/* Salt imports any file of the host by its absolute path. pinch does so only inside the roots. */
static bool read_below_roots(struct jinja *jinja, const char *name, struct value **ret)
{
    const struct render_source *source = jinja->rendering->source;
    const struct value *roots = dict_get(jinja->job->opts, source->files ? "pillar_roots" : "file_roots");
    const char *path = path_normal(jinja->arena, name);
    DICT_EACH (environment, roots) {
        LIST_EACH (root, environment->value) {
            if (!value_text(root) || !path_below(path, path_normal(jinja->arena, root->text)))
                continue;
            if (fs_read_file(jinja->arena, path, jinja->shared->size_max, ret, &jinja->cause) == 0)
                return true;
            if (jinja->cause.errnum != ENOENT && jinja->cause.errnum != ENOTDIR)
                return jinja_fail_on_cause(jinja);
            err_clear(&jinja->cause);
            return true;
        }
    }
    return true;
}

/*
 * Salt resolves a relative name from the folder of the latest import. Where that finds nothing, or there was none,
 * the folder of the template that asks is what its author meant.
 */
static bool find_file(struct jinja *jinja, const char *name, struct source_text *ret)
{
    const char *folders[] = { dict_text(jinja->place, "tpldir", NULL),
                              path_dirname(jinja->arena, jinja->template->source.name) };
    struct value *text = NULL;
    if (!is_relative(name) && !read_file(jinja, ret->name = name, &text))
        return false;
    if (!text && *name == '/' && !read_below_roots(jinja, name, &text))
        return false;
    for (size_t index = 0; is_relative(name) && !text && index < ARRAY_LENGTH(folders); index++) {
        if (!folders[index])
            continue;
        ret->name = path_normal(jinja->arena, path_join(jinja->arena, folders[index], name));
        if (!text_starts_with(ret->name, "../") && !read_file(jinja, ret->name, &text))
            return false;
    }
    /* Inside YAML, a byte order mark would become part of a key. */
    size_t mark = 0;
    if (text && !jinja->rendering->is_template)
        mark = utf8_bom_length(text->text, text->length);
    if (mark)
        ret->text = str_part(jinja->arena, text, mark, text->length);
    else
        ret->text = text;
    return true;
}

static void move_place(struct jinja *jinja, const char *name)
{
    const char *folder;
    if (is_relative(name))
        folder = dict_text(jinja->place, "tpldir", NULL);
    else
        folder = path_dirname(jinja->arena, name);
    dict_set_string(jinja->place, "tplfile", name);
    if (!folder)
        return;
    dict_set_string(jinja->place, "tpldot", text_replace(jinja->arena, folder, "/", "."));
    dict_set_string(jinja->place, "tpldir", *folder ? folder : ".");
}

static int load_one(struct jinja *jinja, const char *name, const struct import **ret)
{
    if ((*ret = find_pointer(jinja->imports, name)))
        return 1;
    struct source_text source = { .is_secret = jinja->rendering->source->files };
    if (!find_file(jinja, name, &source))
        return -1;
    move_place(jinja, name);
    if (!source.text)
        return 0;
    struct import *import = ARENA_NEW(jinja->lasting, struct import);
    *import = (struct import){ jinja_compile(jinja, &source, true), list_new(jinja->lasting) };
    if (!import->template)
        return -1;
    keep_pointer(jinja->imports, name, import);
    *ret = import;
    return 1;
}

int jinja_load(struct jinja *jinja, struct value *names, bool may_miss, const struct import **ret)
{
    if (!jinja_defined(jinja, names))
        return -1;
    struct value *choices = names;
    struct value *tried = list_new(jinja->arena);
    if (names->type != V_LIST)
        list_add(choices = list_new(jinja->arena), names);
    LIST_EACH (name, choices) {
        if (is_undefined(name))
            continue;
        if (name->type != V_STRING) {
            jinja_fail(jinja, "the name of a template must be a string, not %s", value_type_name(name));
            return -1;
        }
        int found = load_one(jinja, name->text, ret);
        if (found != 0)
            return found;
        list_add(tried, name);
    }
    if (may_miss)
        return 0;
    const char *saltenv = jinja->rendering->source->saltenv;
    jinja_fail(jinja, "TemplateNotFound: %s in saltenv '%s'",
               jinja_conceal(jinja, text_join(jinja->arena, tried, ", ")), saltenv ? saltenv : "base");
    return -1;
}
