/* file.* functions that make, copy, move and remove. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/core/function.h"
#include "states/host/edit.h"
#include "states/host/write.h"
#include "states/kit/file/move.h"
#include "states/kit/file/ownership.h"
#include "states/kit/file/times.h"

struct mkdir_args {
    const char *path;
    struct owner_args owner;
    struct value *mode;
};

static const struct param mkdir_params[] = {
    PARAM_NAMED(mkdir_args, path, "dir_path", P_PATH, .alias = "name", .required = true, .doc = "The folder."),
    PARAM_GROUP(mkdir_args, owner, owner_params),
    PARAM(mkdir_args, mode, P_ANY, .doc = "The mode of the folders that are made."),
};

static const struct param makedirs_params[] = {
    PARAM(mkdir_args, path, P_PATH, .required = true, .doc = "A file in the folder, or the folder with a last slash."),
    PARAM_GROUP(mkdir_args, owner, owner_params),
    PARAM(mkdir_args, mode, P_ANY, .doc = "The mode of the folders that are made."),
};

static int make_folders(struct call *call, const struct mkdir_args *args, const char *path, struct err *err)
{
    struct ownership ownership;
    if (ownership_resolve(call->job, call->arena, &args->owner, args->mode, &ownership, err) < 0)
        return -1;
    return host_make_folders_as(call->host, path, &ownership.wanted, err);
}

static int file_mkdir(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    return make_folders(call, bound, ((const struct mkdir_args *)bound)->path, err);
}

static int file_makedirs_perms(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct mkdir_args args = *(const struct mkdir_args *)bound;
    if (!args.mode)
        args.mode = value_string(call->arena, "0755");
    return make_folders(call, &args, args.path, err);
}

static int file_makedirs(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *folder = path_normal(call->arena, path_dirname(call->arena, ((const struct mkdir_args *)bound)->path));
    if (!fs_peek_type(folder, S_IFDIR))
        return make_folders(call, bound, folder, err);
    *ret = value_printf(call->arena, "Directory '%s' already exists", folder);
    return 0;
}

struct remove_args {
    const char *path;
    bool recurse;
    bool verbose;
    double older_than;
};

static const struct param remove_params[] = {
    PARAM(remove_args, path, P_ABS_PATH, .required = true, .doc = "The file, link or folder."),
    PARAM_IGNORED(force, "Read-only files go anyway."),
    PARAM_EXTRAS_IGNORED,
};

static int file_remove(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *path = ((const struct remove_args *)bound)->path;
    struct stat status;
    *ret = value_bool(fs_peek(path, FS_NO_FOLLOW, &status));
    if (host_remove_tree(call->host, path, err) < 0)
        return err_note(err, "Could not remove '%s'", path);
    return 0;
}

static const struct param rmdir_params[] = {
    PARAM(remove_args, path, P_ABS_PATH, .required = true, .doc = "The folder."),
    PARAM(remove_args, recurse, P_BOOL, .doc = "First remove the empty folders below it."),
    PARAM(remove_args, verbose, P_BOOL, .doc = "Return what was removed and what was not."),
    PARAM(remove_args, older_than, P_FLOAT, .doc = "Only folders that have not changed for this many days."),
};

struct pruning {
    struct host *host;
    double latest;
    struct value *deleted;
    struct value *errors;
};

static int prune(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    const struct pruning *pruning = context;
    struct err refusal = { .arena = pruning->host->arena };
    if (!fs_is_folder(place) || (pruning->latest > 0 && (double)place->status.st_mtime >= pruning->latest))
        return 0;
    if (host_remove(pruning->host, place->real, &refusal) == 0)
        list_add_string(pruning->deleted, place->path);
    else
        list_add(pruning->errors, list_of_strings(refusal.arena, place->path, refusal.text, NULL));
    return 0;
}

static int file_rmdir(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct remove_args *args = bound;
    double latest = 0;
    if (args->older_than > 0)
        latest = clock_wall_seconds() - args->older_than * 86400;
    struct pruning pruning = { call->host, latest, list_new(call->arena), list_new(call->arena) };
    FS_PLACE(place);
    if (fs_locate(call->arena, args->path, FS_NO_FOLLOW, &place, err) < 0)
        return -1;
    if (!fs_is_folder(&place))
        return err_set_kind(err, ERR_MISSING, "A valid directory was not specified: %s", args->path);
    if ((args->recurse && fs_walk(call->arena, &place, &(struct fs_visitor){ NULL, prune, &pruning }, err) < 0) ||
        prune(&pruning, &place, "", err) < 0)
        return -1;
    struct value *result = value_bool(pruning.errors->length == 0 && (args->recurse || pruning.deleted->length > 0));
    *ret = args->verbose ? dict_new(call->arena) : result;
    if (args->verbose) {
        dict_set(*ret, "deleted", pruning.deleted);
        dict_set(*ret, "errors", pruning.errors);
        dict_set(*ret, "result", result);
    }
    return 0;
}

struct touch_args {
    const char *name;
    struct times_args times;
};

static const struct param touch_params[] = {
    PARAM(touch_args, name, P_PATH, .required = true, .doc = "The file, which is created if it is missing."),
    PARAM_GROUP(touch_args, times, times_params),
};

static int file_touch(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct touch_args *args = bound;
    struct timespec times[2];
    FS_PLACE(place);
    struct host_edit creation = { .path = args->name, .new = value_string(call->arena, "") };
    *ret = value_bool(true);
    if (times_parse(&args->times, times, err) < 0 || fs_locate(call->arena, args->name, FS_FOLLOW, &place, err) < 0 ||
        (!place.exists && host_edit_file(call->host, &creation, err) < 0))
        return -1;
    return host_set_times(call->host, args->name, FS_FOLLOW, times, err);
}

struct pair_args {
    const char *src;
    const char *dst;
    bool force;
    bool atomic;
    bool recurse;
    bool remove_existing;
    bool disallow_copy_and_unlink;
};

static const struct param symlink_params[] = {
    PARAM(pair_args, src, P_STRING, .required = true, .doc = "What the link points to."),
    PARAM_NAMED(pair_args, dst, "path", P_ABS_PATH, .required = true, .doc = "Where it lives."),
    PARAM(pair_args, force, P_BOOL, .doc = "Replace a file or link that is there."),
    PARAM(pair_args, atomic, P_BOOL, .doc = "The same: it always happens in one step."),
    PARAM_IGNORED(follow_symlinks, "A link at `path` is always the link to replace."),
};

static int file_symlink(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pair_args *args = bound;
    FS_PLACE(place);
    const char *present = NULL;
    *ret = value_bool(true);
    if (fs_locate(call->arena, args->dst, FS_NO_FOLLOW, &place, err) < 0 ||
        (fs_is_link(&place) && fs_read_link(call->arena, &place, &present, err) < 0))
        return -1;
    if (present && text_equal(path_normal(call->arena, present), path_normal(call->arena, args->src)))
        return 0;
    if (place.exists && !args->force && !args->atomic)
        return err_set(err, "%s: %s", present ? "Found existing symlink" : "Existing path is not a symlink", args->dst);
    return host_make_symlink(call->host, args->dst, args->src, NULL, err);
}

static const struct param link_params[] = {
    PARAM(pair_args, src, P_ABS_PATH, .required = true, .doc = "The existing file."),
    PARAM_NAMED(pair_args, dst, "path", P_PATH, .required = true, .doc = "Its new name."),
};

static int file_link(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pair_args *args = bound;
    struct stat status;
    *ret = value_bool(true);
    if (fs_peek(args->dst, FS_NO_FOLLOW, &status))
        return err_sys(err, EEXIST, "link", args->dst);
    return host_make_hardlink(call->host, args->dst, args->src, err);
}

static const struct param rename_params[] = {
    PARAM(pair_args, src, P_ABS_PATH, .required = true, .doc = "The present path."),
    PARAM(pair_args, dst, P_PATH, .required = true, .doc = "The new path, on the same filesystem."),
};

static int file_rename(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pair_args *args = bound;
    *ret = value_bool(true);
    if (host_rename(call->host, args->src, args->dst, err) < 0)
        return err_note(err, "Could not rename '%s' to '%s'", args->src, args->dst);
    return 0;
}

static const struct param move_params[] = {
    PARAM(pair_args, src, P_ABS_PATH, .required = true, .doc = "The present path."),
    PARAM(pair_args, dst, P_ABS_PATH, .required = true, .doc = "The new path, or a folder to move it into."),
    PARAM(pair_args, disallow_copy_and_unlink, P_BOOL, .doc = "Only rename, as file.rename does."),
};

static int file_move(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pair_args *args = bound;
    if (args->disallow_copy_and_unlink)
        return file_rename(call, bound, ret, err);
    bool into = fs_peek_type(args->dst, S_IFDIR);
    const char *name = path_basename(path_normal(call->arena, args->src));
    const char *to = into ? path_join(call->arena, args->dst, name) : args->dst;
    struct stat status;
    bool taken = (into || fs_peek_type(args->src, S_IFDIR)) && fs_peek(to, FS_NO_FOLLOW, &status);
    if (taken ? err_sys(err, EEXIST, "move onto", to) < 0 : host_move(call->host, args->src, to, true, err) < 0)
        return err_note(err, "Unable to move '%s' to '%s'", args->src, args->dst);
    *ret = dict_new(call->arena);
    dict_set_bool(*ret, "result", true);
    dict_set(*ret, "comment", value_printf(call->arena, "'%s' moved to '%s'", args->src, args->dst));
    return 0;
}

static const struct param copy_params[] = {
    PARAM(pair_args, src, P_ABS_PATH, .required = true, .doc = "The file or folder."),
    PARAM(pair_args, dst, P_PATH, .required = true, .doc = "The copy, which gets its owner and mode."),
    PARAM(pair_args, recurse, P_BOOL, .doc = "Allow folders."),
    PARAM(pair_args, remove_existing, P_BOOL, .doc = "Remove from the copy what the folder lacks."),
};

static int file_copy(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pair_args *args = bound;
    struct stat source;
    *ret = value_bool(true);
    if (!fs_peek(args->src, FS_FOLLOW, &source))
        return err_set_kind(err, ERR_MISSING, "No such file or directory '%s'", args->src);
    bool is_tree = S_ISDIR(source.st_mode);
    if (!args->recurse && (is_tree || fs_peek_type(args->dst, S_IFDIR)))
        return err_set_kind(err, ERR_USAGE, "Cannot copy overwriting a directory without recurse flag set to true!");
    struct copying copying = {
        .from = args->src, .to = args->dst, .top = fs_attributes_of(&source), .mirror = is_tree && args->remove_existing
    };
    copying.top.optional = FS_ALL_ATTRIBUTES;
    if (host_copy(call->host, &copying, err) < 0)
        return err_note(err, "Could not copy '%s' to '%s'", args->src, args->dst);
    return 0;
}

static const struct function entry_functions[] = {
    { "file.mkdir", file_mkdir, SIGNATURE(mkdir_args, mkdir_params), .doc = "Make a folder and its missing parents." },
    { "file.makedirs_perms", file_makedirs_perms, SIGNATURE(mkdir_args, mkdir_params),
      .doc = "Make a folder and its missing parents, by default with mode 0755." },
    { "file.makedirs", file_makedirs, SIGNATURE(mkdir_args, makedirs_params),
      .doc = "Make the folder that a file would lie in." },
    { "file.remove", file_remove, SIGNATURE(remove_args, remove_params),
      .doc = "Remove a file, a link, or a folder with all that it holds." },
    { "file.rmdir", file_rmdir, SIGNATURE(remove_args, rmdir_params), .doc = "Remove a folder if it is empty." },
    { "file.touch", file_touch, SIGNATURE(touch_args, touch_params), .doc = "Create a file or set its times." },
    { "file.symlink", file_symlink, SIGNATURE(pair_args, symlink_params), .doc = "Make a symbolic link." },
    { "file.link", file_link, SIGNATURE(pair_args, link_params), .doc = "Make a hard link." },
    { "file.rename", file_rename, SIGNATURE(pair_args, rename_params), .doc = "Rename a file or folder." },
    { "file.move", file_move, SIGNATURE(pair_args, move_params),
      .doc = "Move a file or folder, also to another filesystem." },
    { "file.copy", file_copy, SIGNATURE(pair_args, copy_params), .doc = "Copy a file or folder." },
};
REGISTER_FUNCTIONS(entry_functions);
