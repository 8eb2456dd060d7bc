/* cp.*: copies in the cache. They lie where Salt puts them, since trees name those paths. */
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/replace.h"
#include "common/fs/stall.h"
#include "states/job/opts.h"
#include "states/kit/file/patterns.h"
#include "states/modules/cp/cp.h"

#define LOCAL_FILES "localfiles"

struct cache_args {
    const char *path;
    const char *saltenv;
    const char *source_hash;
    struct value *paths;
    struct value *include_pat;
    struct value *exclude_pat;
    struct optional_bool verify_ssl;
    bool use_etag;
    bool include_empty;
};

/* Dots in a name cannot lead out of the folder. */
static const char *cache_path(const struct call *call, const char *folder, const char *name)
{
    struct arena *arena = call->arena;
    return arena_printf(arena, "%s/%s%s", opts_text(call->job->opts, "cachedir"), folder,
                        path_normal(arena, arena_printf(arena, "/%s", name + strspn(name, "/"))));
}

static const char *place_in_cache(const struct call *call, const struct source_file *file)
{
    if (file->kind == SOURCE_REMOTE)
        return source_cache_path(call->job, call->arena, file);
    if (file->kind == SOURCE_LOCAL)
        return cache_path(call, LOCAL_FILES, file->path);
    return cache_path(call, "files", arena_printf(call->arena, "%s/%s", file->saltenv, file->name));
}

static int copy_to_cache(struct call *call, const struct source_file *file, struct value **ret, struct err *err)
{
    const char *path = place_in_cache(call, file);
    FS_PLACE(place);
    AUTO_CLOSE int fd = source_open(call->arena, file, err);
    struct fs_content content = fs_content_file(fd, file->path);
    struct fs_attributes private = { .has_mode = true, .mode = 0600 };
    if (fd < 0 || fs_make_folders(path_dirname(call->arena, path), 0700, err) < 0 ||
        fs_locate(call->arena, path, FS_NO_FOLLOW, &place, err) < 0 ||
        fs_replace(call->arena, &place, &content, &private, err) < 0)
        return -1;
    *ret = value_string(call->arena, path);
    return 0;
}

int cp_cache(struct call *call, const struct source_file *file, struct value **ret, struct err *err)
{
    if (file->kind == SOURCE_SALT)
        return copy_to_cache(call, file, ret, err);
    *ret = value_string(call->arena, file->path);
    return 0;
}

static int cache_one(struct call *call, const char *url, const struct cache_args *args, struct value **ret,
                     struct err *err)
{
    struct source source = {
        .url = value_string(call->arena, url),
        .saltenv = cp_saltenv(call, args->saltenv),
        .checks = { .hash = args->source_hash,
                    .skip_verify = !args->source_hash && !args->use_etag,
                    .use_etag = args->use_etag,
                    .verify_ssl = args->verify_ssl },
        .refresh = true,
    };
    struct source_file file = { 0 };
    if (source_fetch(call->job, call->arena, &source, &file, err) == 0)
        return cp_cache(call, &file, ret, err);
    if (err->errnum != ENOENT || file.kind != SOURCE_SALT)
        return -1;
    log_error("Unable to cache file '%s' from saltenv '%s'.", url, file.saltenv);
    *ret = value_bool(false);
    return 0;
}

static const struct param place_params[] = {
    PARAM(cache_args, path, P_STRING, .alias = "url", .required = true,
          .doc = "A salt:// or web address, or a local path."),
    PARAM(cache_args, saltenv, P_STRING, .doc = "The environment."),
};

static const struct param file_params[] = {
    PARAM_GROUP(cache_args, path, place_params),
    PARAM(cache_args, source_hash, P_STRING,
          .doc = "The digest that a download must have; a cached copy with it is kept."),
    PARAM(cache_args, verify_ssl, P_OPTIONAL_BOOL, .doc = "False accepts any certificate."),
    PARAM(cache_args, use_etag, P_BOOL, .doc = "Ask the server whether the cached copy is current."),
};

static int cp_cache_file(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cache_args *args = bound;
    return cache_one(call, args->path, args, ret, err);
}

static const struct param files_params[] = {
    PARAM(cache_args, paths, P_ANY, .required = true, .doc = "Addresses: a list, or text with commas."),
    PARAM(cache_args, saltenv, P_STRING, .doc = "The environment."),
};

static int cp_cache_files(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cache_args *args = bound;
    const struct value *urls = args->paths;
    if (value_text(args->paths))
        urls = text_split(call->arena, args->paths->text, ",");
    *ret = list_new(call->arena);
    LIST_EACH (url, urls) {
        struct value *cached;
        if (cache_one(call, value_str(call->arena, url), args, &cached, err) < 0)
            return -1;
        list_add(*ret, cached);
    }
    return 0;
}

static const struct param folder_params[] = {
    PARAM_GROUP(cache_args, path, place_params),
    PARAM(cache_args, include_empty, P_BOOL, .doc = "Make empty folders too."),
    PARAM(cache_args, include_pat, P_LIST, .doc = "Take only paths that match: globs, or E@ and a pattern."),
    PARAM(cache_args, exclude_pat, P_LIST, .doc = "Leave out paths that match."),
};

static int cache_empty_folders(struct call *call, const struct cache_args *args, struct value *cached, struct err *err)
{
    struct source_file folder;
    struct value *names;
    if (cp_list_below(call, LISTING_EMPTY_FOLDERS, args->path, args->saltenv, &folder, &names, err) < 0)
        return -1;
    LIST_EACH (name, names) {
        folder.name = name->text;
        if (fs_make_folders(place_in_cache(call, &folder), 0700, err) < 0)
            return -1;
        list_add_string(cached, place_in_cache(call, &folder));
    }
    return 0;
}

static int cp_cache_dir(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cache_args *args = bound;
    struct upstream *upstream = call->job->upstream;
    struct source_file file;
    struct value *names;
    struct value *cached;
    if (cp_list_below(call, LISTING_FILES, args->path ? args->path : "salt://", args->saltenv, &file, &names, err) < 0)
        return -1;
    *ret = list_new(call->arena);
    LIST_EACH (name, names) {
        int included = 1;
        if (value_truthy(args->include_pat))
            included = patterns_match(args->include_pat, name->text, err);
        int excluded = patterns_match(args->exclude_pat, name->text, err);
        if (included < 0 || excluded < 0)
            return -1;
        if (!included || excluded)
            continue;
        file.name = name->text;
        if (upstream->get_file(upstream, call->arena, file.saltenv, file.name, &file.path, err) < 0 ||
            copy_to_cache(call, &file, &cached, err) < 0)
            return -1;
        list_add(*ret, cached);
    }
    if (!args->include_empty)
        return 0;
    return cache_empty_folders(call, args, *ret, err);
}

static const struct param environment_params[] = {
    PARAM(cache_args, saltenv, P_STRING, .doc = "The environment."),
};

static const struct param local_params[] = {
    PARAM(cache_args, path, P_ABS_PATH, .required = true, .doc = "The file."),
};

static int cp_cache_local_file(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cache_args *args = bound;
    struct source_file file;
    int found = cp_fetch(call, args->path, NULL, &file, err);
    *ret = value_string(call->arena, "");
    if (found <= 0)
        return found;
    return copy_to_cache(call, &file, ret, err);
}

enum variant {
    WHETHER_CACHED,
    WHERE_CACHED
};

static int cp_locate(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cache_args *args = bound;
    struct source_file file;
    if (source_parse(call->job, call->arena, args->path, cp_saltenv(call, args->saltenv), &file, err) < 0)
        return -1;
    const char *path = place_in_cache(call, &file);
    if (call->function->variant == WHERE_CACHED)
        path = file.kind == SOURCE_LOCAL ? file.path : path;
    else if (fs_access(path, F_OK) < 0)
        path = "";
    *ret = value_string(call->arena, path);
    return 0;
}

static int note_file(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    if (!fs_is_folder(place))
        list_add_string(context, place->path);
    return 0;
}

static int list_files(struct arena *arena, const char *folder, struct value *paths, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(arena, folder, FS_FOLLOW, &place, err) < 0)
        return -1;
    if (!fs_is_folder(&place))
        return 0;
    return fs_walk(arena, &place, &(struct fs_visitor){ .enter = note_file, .context = paths }, err);
}

static int cp_list_minion(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cache_args *args = bound;
    *ret = list_new(call->arena);
    if (list_files(call->arena, cache_path(call, "files", cp_saltenv(call, args->saltenv)), *ret, err) < 0 ||
        list_files(call->arena, cache_path(call, LOCAL_FILES, ""), *ret, err) < 0)
        return -1;
    list_sort(*ret);
    return 0;
}

static const struct function cache_functions[] = {
    { "cp.cache_file", cp_cache_file, SIGNATURE(cache_args, file_params),
      .doc = "Cache a file and return its path, or False." },
    { "cp.cache_files", cp_cache_files, SIGNATURE(cache_args, files_params), .doc = "Cache several files." },
    { "cp.cache_dir", cp_cache_dir, SIGNATURE(cache_args, folder_params),
      .doc = "Cache the files below a folder of the tree." },
    { "cp.cache_master", cp_cache_dir, SIGNATURE(cache_args, environment_params), .doc = "Cache the whole tree." },
    { "cp.cache_local_file", cp_cache_local_file, SIGNATURE(cache_args, local_params),
      .doc = "Cache a copy of a file of this host." },
    { "cp.is_cached", cp_locate, SIGNATURE(cache_args, place_params), .variant = WHETHER_CACHED,
      .doc = "Return a cached file's path, or empty text." },
    { "cp.cache_dest", cp_locate, SIGNATURE(cache_args, place_params), .variant = WHERE_CACHED,
      .doc = "Return where a file would be cached." },
    { "cp.list_minion", cp_list_minion, SIGNATURE(cache_args, environment_params),
      .doc = "List the files that cp has cached." },
};
REGISTER_FUNCTIONS(cache_functions);
