/* cp.*: looking at the file server. */
#include <sys/stat.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "states/job/opts.h"
#include "states/modules/cp/cp.h"
#include "states/tree/compile/tree.h"

const char *cp_saltenv(const struct call *call, const char *given)
{
    if (text_is_empty(given))
        return dict_text(call->job->opts, "saltenv", "base");
    return given;
}

int cp_fetch(struct call *call, const char *url, const char *saltenv, struct source_file *ret, struct err *err)
{
    if (source_fetch_plain(call->job, call->arena, url, cp_saltenv(call, saltenv), ret, err) == 0)
        return 1;
    if (err->errnum != ENOENT || ret->kind == SOURCE_REMOTE)
        return -1;
    err_clear(err);
    return 0;
}

int cp_list_below(struct call *call, enum listing what, const char *url, const char *saltenv,
                  struct source_file *folder, struct value **ret, struct err *err)
{
    struct upstream *upstream = call->job->upstream;
    struct value *listed;
    if (source_parse(call->job, call->arena, url, cp_saltenv(call, saltenv), folder, err) < 0)
        return -1;
    if (folder->kind != SOURCE_SALT)
        return err_set_kind(err, ERR_USAGE, "Unsupported path: %s", url);
    if (*folder->name && !text_ends_with(folder->name, "/"))
        folder->name = arena_printf(call->arena, "%s/", folder->name);
    if (upstream->list(upstream, call->arena, what, folder->saltenv, folder->name, &listed, err) < 0)
        return -1;
    *ret = list_new(call->arena);
    LIST_EACH (name, listed) {
        const char *rooted = arena_printf(call->arena, "/%s", name->text);
        if (text_starts_with(name->text, folder->name) && text_equal(rooted, path_normal(call->arena, rooted)))
            list_add(*ret, name);
    }
    return 0;
}

struct tree_args {
    const char *saltenv;
    const char *prefix;
    const char *path;
    bool octal;
};

static const struct param environment_params[] = {
    PARAM(tree_args, saltenv, P_STRING, .doc = "The environment."),
};

static const struct param list_params[] = {
    PARAM(tree_args, saltenv, P_STRING, .doc = "The environment."),
    PARAM(tree_args, prefix, P_STRING, .fallback = "", .doc = "Only paths that start with this."),
};

static const struct param file_params[] = {
    PARAM(tree_args, path, P_STRING, .required = true, .doc = "A salt:// address, or a local path."),
    PARAM(tree_args, saltenv, P_STRING, .doc = "The environment."),
};

static const struct param stat_params[] = {
    PARAM_GROUP(tree_args, saltenv, file_params),
    PARAM(tree_args, octal, P_BOOL, .fallback = "true",
          .doc = "Return text such as 0644, not the whole mode as a number."),
};

static int cp_list(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct tree_args *args = bound;
    struct upstream *upstream = call->job->upstream;
    enum listing what = call->function->variant;
    if (what == LISTING_ENVIRONMENTS)
        return upstream->list(upstream, call->arena, what, NULL, NULL, ret, err);
    const char *prefix = args->prefix + strspn(args->prefix, "/");
    size_t length = strlen(prefix);
    while (length > 0 && prefix[length - 1] == '/')
        length--;
    if (upstream->list(upstream, call->arena, what, cp_saltenv(call, args->saltenv),
                       arena_copy(call->arena, prefix, length), ret, err) < 0)
        return -1;
    return 0;
}

static int cp_list_states(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct tree_args *args = bound;
    struct tree *tree = tree_new(call->job, call->arena, list_new(call->arena));
    *ret = value_shallow_copy(call->arena, tree_sls_names(tree, cp_saltenv(call, args->saltenv)));
    if (tree->errors->length > 0)
        return err_set(err, "%s", tree->errors->items[0]->text);
    return 0;
}

static int cp_hash_file(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct tree_args *args = bound;
    const char *type = opts_text(call->job->opts, "hash_type");
    const char *sum;
    struct source_file file;
    int found = cp_fetch(call, args->path, args->saltenv, &file, err);
    if (found <= 0) {
        if (file.kind == SOURCE_SALT)
            *ret = value_string(call->arena, "");
        else
            *ret = dict_new(call->arena);
        return found;
    }
    AUTO_CLOSE int fd = source_open(call->arena, &file, err);
    if (fd < 0 || digest_fd(call->arena, type, fd, file.path, &sum, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_set_string(*ret, "hsum", sum);
    dict_set_string(*ret, "hash_type", type);
    return 0;
}

static int cp_stat_file(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct tree_args *args = bound;
    struct upstream *upstream = call->job->upstream;
    struct source_file file;
    struct stat status;
    unsigned mode;
    int found = cp_fetch(call, args->path, args->saltenv, &file, err);
    if (found <= 0)
        return found;
    if (!fs_peek(file.path, FS_FOLLOW, &status))
        return err_sys(err, errno, "stat", file.path);
    mode = status.st_mode & ALLPERMS;
    if (file.kind == SOURCE_SALT && upstream->file_mode(upstream, file.saltenv, file.name, &mode, err) < 0)
        return -1;
    if (args->octal)
        *ret = value_printf(call->arena, "%04o", mode);
    else
        *ret = value_int(call->arena, (status.st_mode & S_IFMT) | mode);
    return 0;
}

static const struct function tree_functions[] = {
    { "cp.envs", cp_list, .variant = LISTING_ENVIRONMENTS, .doc = "List the file server's environments." },
    { "cp.list_master", cp_list, SIGNATURE(tree_args, list_params), .variant = LISTING_FILES,
      .doc = "List the tree's files." },
    { "cp.list_master_dirs", cp_list, SIGNATURE(tree_args, list_params), .variant = LISTING_FOLDERS,
      .doc = "List the tree's folders." },
    { "cp.list_master_symlinks", cp_list, SIGNATURE(tree_args, list_params), .variant = LISTING_SYMLINKS,
      .doc = "Return the tree's links with their targets." },
    { "cp.list_states", cp_list_states, SIGNATURE(tree_args, environment_params), .doc = "List the tree's SLS names." },
    { "cp.hash_file", cp_hash_file, SIGNATURE(tree_args, file_params), .doc = "Return a file's digest." },
    { "cp.stat_file", cp_stat_file, SIGNATURE(tree_args, stat_params), .doc = "Return a file's mode, or None." },
};
REGISTER_FUNCTIONS(tree_functions);
