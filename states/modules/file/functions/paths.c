/* file.* functions that take a path apart, or ask what kind of thing it names. */
#include <glob.h>
#include <sys/sysmacros.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/exists.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/stall.h"
#include "states/core/function.h"

struct path_args {
    const char *path;
};

static const struct param text_params[] = {
    PARAM(path_args, path, P_STRING, .required = true, .doc = "The path, which need not exist."),
};

static int file_basename(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_string(call->arena, path_basename(((const struct path_args *)bound)->path));
    return 0;
}

static int file_dirname(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_string(call->arena, path_dirname(call->arena, ((const struct path_args *)bound)->path));
    return 0;
}

static int file_normpath(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *path = ((const struct path_args *)bound)->path;
    /* POSIX leaves the meaning of exactly two leading slashes open, so Python keeps them. */
    *ret = value_printf(call->arena, "%s%s", strspn(path, "/") == 2 ? "/" : "", path_normal(call->arena, path));
    return 0;
}

static int file_pardir(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_string(call->arena, "..");
    return 0;
}

struct join_args {
    struct value *parts;
};

static const struct param join_params[] = {
    PARAM(join_args, parts, P_REST, .doc = "The parts. An absolute one starts anew."),
};

static int file_join(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct value *parts = ((const struct join_args *)bound)->parts;
    const char *path = "";
    LIST_EACH (part, parts) {
        if (!value_text(part) && part->type != V_INT)
            return err_set_kind(err, ERR_USAGE, "file.join takes strings, not this %s", value_type_name(part));
        path = path_join(call->arena, path, value_as_written(call->arena, part));
    }
    *ret = value_string(call->arena, path);
    return 0;
}

static const struct param path_params[] = {
    PARAM(path_args, path, P_PATH, .required = true, .alias = "name", .doc = "The path."),
};

static const struct param link_params[] = {
    PARAM(path_args, path, P_PATH, .required = true, .doc = "The path."),
    PARAM_IGNORED(nostat, "What the link points to is never looked at."),
};

static int file_is_type(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    mode_t type = (mode_t)call->function->variant;
    unsigned flags = type == S_IFLNK ? FS_NO_FOLLOW : FS_FOLLOW;
    struct stat status;
    int exists = fs_exists(((const struct path_args *)bound)->path, flags, &status, err);
    if (exists < 0)
        return -1;
    *ret = value_bool(exists && (status.st_mode & S_IFMT) == type);
    return 0;
}

static int file_is_hardlink(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct stat status;
    int exists = fs_exists(((const struct path_args *)bound)->path, FS_NO_FOLLOW, &status, err);
    if (exists < 0)
        return -1;
    *ret = exists ? value_bool(status.st_nlink > 1) : dict_new(call->arena);
    return 0;
}

static int file_path_exists_glob(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *pattern = ((const struct path_args *)bound)->path;
    struct value *paths;
    if (fs_glob(call->arena, pattern, GLOB_NOSORT | GLOB_NOESCAPE, &paths, err) < 0)
        return -1;
    *ret = value_bool(paths->length > 0);
    return 0;
}

static int file_get_devmm(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct stat status;
    dev_t device = fs_peek(((const struct path_args *)bound)->path, FS_FOLLOW, &status) ? status.st_rdev : 0;
    *ret = list_new(call->arena);
    (*ret)->flavor = FLAVOR_TUPLE;
    list_add(*ret, value_int(call->arena, major(device)));
    list_add(*ret, value_int(call->arena, minor(device)));
    return 0;
}

struct access_args {
    const char *path;
    const char *mode;
};

static const struct param access_params[] = {
    PARAM(access_args, path, P_ABS_PATH, .required = true, .doc = "The path."),
    PARAM(access_args, mode, P_STRING, .required = true, .doc = "f for existence, or one of r, w and x."),
};

static int file_access(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static const struct {
        const char *letter;
        const char *number;
        int mode;
    } modes[] = { { "f", "0", F_OK }, { "r", "4", R_OK }, { "w", "2", W_OK }, { "x", "1", X_OK } };
    const struct access_args *args = bound;
    FS_WORKING_ON(args->path);
    for (size_t row = 0; row < ARRAY_LENGTH(modes); row++) {
        if (text_equal(args->mode, modes[row].letter) || text_equal(args->mode, modes[row].number)) {
            *ret = value_bool(access(args->path, modes[row].mode) == 0);
            return 0;
        }
    }
    return err_set_kind(err, ERR_USAGE, "Invalid mode specified.");
}

static const struct function path_functions[] = {
    { "file.basename", file_basename, SIGNATURE(path_args, text_params), .doc = "Return a path's last part." },
    { "file.dirname", file_dirname, SIGNATURE(path_args, text_params), .doc = "Return a path without its last part." },
    { "file.normpath", file_normpath, SIGNATURE(path_args, text_params),
      .doc = "Return a path without doubled slashes, `.` and `..`." },
    { "file.pardir", file_pardir, .doc = "Return `..`." },
    { "file.join", file_join, SIGNATURE(join_args, join_params), .doc = "Join the parts of a path." },
    { "file.file_exists", file_is_type, SIGNATURE(path_args, path_params), .variant = S_IFREG,
      .doc = "Return whether a path leads to a regular file." },
    { "file.directory_exists", file_is_type, SIGNATURE(path_args, path_params), .variant = S_IFDIR,
      .doc = "Return whether a path leads to a folder." },
    { "file.is_link", file_is_type, SIGNATURE(path_args, link_params), .variant = S_IFLNK,
      .doc = "Return whether a path is a symbolic link." },
    { "file.is_chrdev", file_is_type, SIGNATURE(path_args, path_params), .variant = S_IFCHR,
      .doc = "Return whether a path leads to a character device." },
    { "file.is_blkdev", file_is_type, SIGNATURE(path_args, path_params), .variant = S_IFBLK,
      .doc = "Return whether a path leads to a block device." },
    { "file.is_fifo", file_is_type, SIGNATURE(path_args, path_params), .variant = S_IFIFO,
      .doc = "Return whether a path leads to a FIFO." },
    { "file.is_hardlink", file_is_hardlink, SIGNATURE(path_args, path_params),
      .doc = "Return whether a file has more than one name." },
    { "file.path_exists_glob", file_path_exists_glob, SIGNATURE(path_args, path_params),
      .doc = "Return whether any path matches a glob." },
    { "file.get_devmm", file_get_devmm, SIGNATURE(path_args, path_params),
      .doc = "Return a device's major and minor number." },
    { "file.access", file_access, SIGNATURE(access_args, access_params),
      .doc = "Return whether pinch may find, read, write or run a path." },
};
REGISTER_FUNCTIONS(path_functions);
