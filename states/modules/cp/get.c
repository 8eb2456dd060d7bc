/* cp.get_*: copies from the tree or the web to a place on this host. */
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "states/host/write.h"
#include "states/kit/source/template.h"
#include "states/modules/cp/cp.h"

struct get_args {
    const char *path;
    const char *dest;
    const char *saltenv;
    const char *template;
    const char *source_hash;
    struct value *optional_dest;
    struct value *keywords;
    bool makedirs;
};

static bool is_folder(struct arena *arena, const char *path)
{
    struct err err = { .arena = arena };
    FS_PLACE(place);
    return fs_locate(arena, path, FS_FOLLOW, &place, &err) == 0 && fs_is_folder(&place);
}

/* The answer is the path, or `refusal` when its folder is missing. `wanted` may be NULL. */
static int write_out(struct call *call, const struct fs_content *content, const char *dest, bool makedirs,
                     const struct fs_attributes *wanted, struct value *refusal, struct value **ret, struct err *err)
{
    const char *folder = path_dirname(call->arena, dest);
    if (*dest != '/')
        return err_set_kind(err, ERR_USAGE, "Specified file %s is not an absolute path", dest);
    if (makedirs && host_make_folders(call->host, folder, err) < 0)
        return -1;
    if (!is_folder(call->arena, folder)) {
        *ret = refusal;
        return 0;
    }
    *ret = value_string(call->arena, dest);
    return host_write_content(call->host, dest, FS_FOLLOW, content, wanted, err);
}

static int copy_out(struct call *call, const struct source_file *file, const char *dest, bool makedirs,
                    struct value **ret, struct err *err)
{
    if (text_is_empty(dest))
        return cp_cache(call, file, ret, err);
    if (text_ends_with(dest, "/") || is_folder(call->arena, dest))
        dest = path_join(call->arena, dest, path_basename(file->name ? file->name : file->url));
    AUTO_CLOSE int fd = source_open(call->arena, file, err);
    struct fs_content content = fs_content_file(fd, file->path);
    if (fd < 0)
        return -1;
    return write_out(call, &content, dest, makedirs, NULL, value_bool(false), ret, err);
}

static int render_names(struct call *call, struct get_args *args, struct err *err)
{
    const char **names[] = { &args->path, &args->dest };
    struct source_template template = { .engine = args->template };
    for (size_t index = 0; index < ARRAY_LENGTH(names) && !text_is_empty(args->template); index++) {
        struct value *rendered;
        if (source_render(call->job, call->arena, value_string(call->arena, *names[index]),
                          cp_saltenv(call, args->saltenv), &template, NULL, &rendered, err) < 0)
            return err_note(err, "Failed to render file path");
        *names[index] = rendered->text;
    }
    return 0;
}

static const struct param file_params[] = {
    PARAM(get_args, path, P_STRING, .required = true, .doc = "A salt:// address."),
    PARAM(get_args, dest, P_STRING, .required = true, .doc = "The file or folder to copy to; empty for the cache."),
    PARAM(get_args, saltenv, P_STRING, .doc = "The environment."),
    PARAM(get_args, makedirs, P_BOOL, .doc = "Make missing folders."),
    PARAM(get_args, template, P_STRING, .doc = "Render the two paths with this engine."),
    PARAM_IGNORED(gzip, "files are sent as they are"),
    PARAM_EXTRAS_IGNORED,
};

static int cp_get_file(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct get_args args = *(const struct get_args *)bound;
    struct source_file file;
    if (render_names(call, &args, err) < 0)
        return -1;
    int found = cp_fetch(call, args.path, args.saltenv, &file, err);
    *ret = value_string(call->arena, "");
    if (found <= 0)
        return found;
    return copy_out(call, &file, args.dest, args.makedirs, ret, err);
}

static const struct param folder_params[] = {
    PARAM(get_args, path, P_STRING, .required = true, .doc = "A salt:// folder."),
    PARAM(get_args, dest, P_STRING, .required = true, .doc = "The folder to copy it into."),
    PARAM(get_args, saltenv, P_STRING, .doc = "The environment."),
    PARAM(get_args, template, P_STRING, .doc = "Render the two paths with this engine."),
    PARAM_IGNORED(gzip, "files are sent as they are"),
    PARAM_EXTRAS_IGNORED,
};

static int copy_entry(struct call *call, enum listing what, struct source_file *file, const char *dest, struct err *err)
{
    if (what == LISTING_EMPTY_FOLDERS)
        return host_make_folders(call->host, dest, err);
    struct upstream *upstream = call->job->upstream;
    struct value *copied;
    if (upstream->get_file(upstream, call->arena, file->saltenv, file->name, &file->path, err) < 0)
        return -1;
    return copy_out(call, file, dest, true, &copied, err);
}

static int copy_listed(struct call *call, const struct get_args *args, enum listing what, struct value *made,
                       struct err *err)
{
    struct source_file file;
    struct value *names;
    if (cp_list_below(call, what, args->path, args->saltenv, &file, &names, err) < 0)
        return -1;
    /* The folder itself goes into the destination, without those above it. */
    const char *last_slash = *file.name ? memrchr(file.name, '/', strlen(file.name) - 1) : NULL;
    size_t above = last_slash ? (size_t)(last_slash + 1 - file.name) : 0;
    LIST_EACH (name, names) {
        const char *dest = arena_printf(call->arena, "%s/%s", args->dest, name->text + above);
        file.name = name->text;
        if (copy_entry(call, what, &file, dest, err) < 0)
            return -1;
        list_add_string(made, dest);
    }
    return 0;
}

static int cp_get_dir(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct get_args args = *(const struct get_args *)bound;
    *ret = list_new(call->arena);
    if (render_names(call, &args, err) < 0)
        return -1;
    if (*args.dest != '/')
        return err_set_kind(err, ERR_USAGE, "Specified file %s is not an absolute path", args.dest);
    if (copy_listed(call, &args, LISTING_FILES, *ret, err) < 0 ||
        copy_listed(call, &args, LISTING_EMPTY_FOLDERS, *ret, err) < 0)
        return -1;
    list_sort(*ret);
    return 0;
}

static const struct param template_params[] = {
    PARAM(get_args, path, P_STRING, .required = true, .doc = "The template's address."),
    PARAM(get_args, dest, P_STRING, .required = true, .doc = "The file to write."),
    PARAM(get_args, template, P_STRING, .fallback = "jinja", .doc = "The engine."),
    PARAM(get_args, saltenv, P_STRING, .doc = "The environment."),
    PARAM(get_args, makedirs, P_BOOL, .doc = "Make missing folders."),
    PARAM_NAMED(get_args, keywords, "kwargs", P_KEYWORDS, .doc = "Variables for the template."),
};

static int cp_get_template(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct get_args *args = bound;
    struct source_template template = { .engine = args->template, .context = dict_get(args->keywords, "context") };
    struct source_file file;
    struct value *text;
    struct value *nothing = value_string(call->arena, "");
    int found = cp_fetch(call, args->path, args->saltenv, &file, err);
    *ret = nothing;
    if (found <= 0)
        return found;
    if (source_text(call->job, call->arena, &file, &template, args->keywords, &text, err) < 0 ||
        source_spare_template(call->arena, &file, args->dest, FS_FOLLOW, text, err) < 0)
        return -1;
    struct fs_content content = fs_content_bytes(text->text, text->length);
    /* What a template renders may hold secrets. */
    struct fs_attributes private = { .has_mode = true, .mode = 0600, .optional = FS_MODE };
    if (*args->dest)
        return write_out(call, &content, args->dest, args->makedirs, &private, nothing, ret, err);
    const char *cached = job_own_path(
        call->job, call->arena,
        arena_printf(call->arena, "rendered/%s", digest_sha256(call->arena, args->path, strlen(args->path))));
    *ret = value_string(call->arena, cached);
    if (fs_make_folders(path_dirname(call->arena, cached), 0700, err) < 0)
        return -1;
    return fs_save_private(cached, text->text, text->length, 0600, false, err);
}

static const struct param url_params[] = {
    PARAM(get_args, path, P_STRING, .required = true, .doc = "A salt:// or web address."),
    PARAM_NAMED(get_args, optional_dest, "dest", P_ANY, .fallback = "",
                .doc = "The file to write; empty for the cache; None to return the content."),
    PARAM(get_args, saltenv, P_STRING, .doc = "The environment."),
    PARAM(get_args, makedirs, P_BOOL, .doc = "Make missing folders."),
    PARAM(get_args, source_hash, P_STRING, .doc = "The digest that a download must have."),
};

static const struct param text_params[] = {
    PARAM(get_args, path, P_STRING, .required = true, .doc = "A salt:// or web address, or a local path."),
    PARAM(get_args, saltenv, P_STRING, .doc = "The environment."),
};

static int cp_get_url(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct get_args *args = bound;
    struct source source = {
        .url = value_string(call->arena, args->path),
        .saltenv = cp_saltenv(call, args->saltenv),
        .checks = { .hash = args->source_hash, .skip_verify = !args->source_hash },
        .refresh = true,
    };
    struct source_file file = { 0 };
    if (source_fetch(call->job, call->arena, &source, &file, err) < 0) {
        *ret = value_bool(false);
        return err->errnum == ENOENT && file.kind == SOURCE_SALT ? 0 : -1;
    }
    if (!value_text(args->optional_dest))
        return source_text(call->job, call->arena, &file, NULL, NULL, ret, err);
    return copy_out(call, &file, args->optional_dest->text, args->makedirs, ret, err);
}

static const struct function get_functions[] = {
    { "cp.get_file", cp_get_file, SIGNATURE(get_args, file_params), .doc = "Copy a file of the tree to this host." },
    { "cp.get_dir", cp_get_dir, SIGNATURE(get_args, folder_params), .doc = "Copy a folder of the tree to this host." },
    { "cp.get_template", cp_get_template, SIGNATURE(get_args, template_params), .doc = "Render a template to a file." },
    { "cp.get_url", cp_get_url, SIGNATURE(get_args, url_params), .doc = "Download a file." },
    { "cp.get_file_str", cp_get_url, SIGNATURE(get_args, text_params), .doc = "Return a file's content, or False." },
};
REGISTER_FUNCTIONS(get_functions);
