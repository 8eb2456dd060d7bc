/* file.* functions that read a file or what is known about it. */
#include <sys/statvfs.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"
#include "states/core/function.h"
#include "states/host/flags.h"
#include "states/kit/file/ownership.h"

#define READ_SIZE_MAX ((int64_t)FS_READ_MAX)

struct stats_args {
    const char *path;
    const char *hash_type;
    bool follow_symlinks;
};

static const struct param stats_params[] = {
    PARAM(stats_args, path, P_PATH, .required = true, .doc = "The path."),
    PARAM(stats_args, hash_type, P_STRING, .doc = "Also return the file's digest of this type."),
    PARAM(stats_args, follow_symlinks, P_BOOL, .fallback = "true", .doc = "Describe what a link points to."),
};

static const struct param field_params[] = {
    PARAM(stats_args, path, P_PATH, .required = true, .doc = "The path."),
    PARAM(stats_args, follow_symlinks, P_BOOL, .fallback = "true", .doc = "Describe what a link points to."),
};

static const char *type_name(mode_t mode)
{
    static const struct {
        mode_t type;
        const char *name;
    } types[] = { { S_IFDIR, "dir" },  { S_IFCHR, "char" }, { S_IFBLK, "block" },
                  { S_IFLNK, "link" }, { S_IFIFO, "pipe" }, { S_IFSOCK, "socket" } };
    for (size_t row = 0; row < ARRAY_LENGTH(types); row++) {
        if (types[row].type == (mode & S_IFMT))
            return types[row].name;
    }
    return "file";
}

static struct value *seconds(struct arena *arena, struct timespec time)
{
    return value_float(arena, (double)time.tv_sec + (double)time.tv_nsec * 1e-9);
}

static const char *resolved(struct arena *arena, const char *path)
{
    FS_WORKING_ON(path);
    AUTO_FREE char *real = realpath(path, NULL);
    FS_PLACE(dangling);
    if (!real && fs_locate(arena, path, FS_FOR_SOURCE, &dangling, &(struct err){ .arena = arena }) == 0)
        return dangling.real;
    return arena_strdup(arena, real ? real : path);
}

static int describe(struct arena *arena, const struct stats_args *args, struct value **ret, struct err *err)
{
    struct stat status;
    if (!(args->follow_symlinks && fs_peek(args->path, FS_FOLLOW, &status)) &&
        !fs_peek(args->path, FS_NO_FOLLOW, &status)) {
        if (errno == ENOENT || errno == ENOTDIR)
            return err_set_kind(err, ERR_MISSING, "Path not found: %s", args->path);
        return err_sys(err, errno, "stat", args->path);
    }
    *ret = dict_new(arena);
    dict_set_int(*ret, "inode", (int64_t)status.st_ino);
    dict_set_int(*ret, "uid", status.st_uid);
    dict_set_int(*ret, "gid", status.st_gid);
    dict_set(*ret, "group", group_name_of(arena, status.st_gid));
    dict_set(*ret, "user", user_name_of(arena, status.st_uid));
    dict_set(*ret, "atime", seconds(arena, status.st_atim));
    dict_set(*ret, "mtime", seconds(arena, status.st_mtim));
    dict_set(*ret, "ctime", seconds(arena, status.st_ctim));
    dict_set_int(*ret, "size", status.st_size);
    dict_set(*ret, "mode", mode_text(arena, status.st_mode));
    dict_set_string(*ret, "type", type_name(status.st_mode));
    return 0;
}

static int file_stats(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct stats_args *args = bound;
    if (describe(call->arena, args, ret, err) < 0)
        return -1;
    dict_set_string(*ret, "target",
                    args->follow_symlinks ? resolved(call->arena, args->path) : path_normal(call->arena, args->path));
    if (text_is_empty(args->hash_type))
        return 0;
    FS_PLACE(place);
    const char *digest;
    if (fs_locate(call->arena, args->path, FS_FOR_SOURCE, &place, err) < 0 ||
        fs_digest(call->arena, &place, args->hash_type, &digest, err) < 0)
        return -1;
    dict_set_string(*ret, "sum", digest);
    return 0;
}

static int file_get_field(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (describe(call->arena, bound, ret, err) < 0)
        return -1;
    *ret = dict_get(*ret, text_after(call->function->name, "file.get_"));
    return 0;
}

struct path_args {
    const char *path;
    bool canonicalize;
    bool binary;
};

static const struct param absolute_params[] = {
    PARAM(path_args, path, P_ABS_PATH, .required = true, .doc = "The path."),
};

static int file_lstat(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct stat status;
    *ret = dict_new(call->arena);
    if (!fs_peek(((const struct path_args *)bound)->path, FS_NO_FOLLOW, &status))
        return 0;
    dict_set(*ret, "st_atime", seconds(call->arena, status.st_atim));
    dict_set(*ret, "st_ctime", seconds(call->arena, status.st_ctim));
    dict_set_int(*ret, "st_gid", status.st_gid);
    dict_set_int(*ret, "st_mode", status.st_mode);
    dict_set(*ret, "st_mtime", seconds(call->arena, status.st_mtim));
    dict_set_int(*ret, "st_nlink", (int64_t)status.st_nlink);
    dict_set_int(*ret, "st_size", status.st_size);
    dict_set_int(*ret, "st_uid", status.st_uid);
    return 0;
}

static int file_statvfs(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *path = ((const struct path_args *)bound)->path;
    FS_WORKING_ON(path);
    struct statvfs disk;
    if (statvfs(path, &disk) < 0)
        return err_sys(err, errno, "statvfs", path);
    const struct {
        const char *name;
        uint64_t number;
    } fields[] = { { "f_bavail", disk.f_bavail },  { "f_bfree", disk.f_bfree },   { "f_blocks", disk.f_blocks },
                   { "f_bsize", disk.f_bsize },    { "f_favail", disk.f_favail }, { "f_ffree", disk.f_ffree },
                   { "f_files", disk.f_files },    { "f_flag", disk.f_flag },     { "f_frsize", disk.f_frsize },
                   { "f_namemax", disk.f_namemax } };
    *ret = dict_new(call->arena);
    for (size_t row = 0; row < ARRAY_LENGTH(fields); row++)
        dict_set_int(*ret, fields[row].name, (int64_t)fields[row].number);
    return 0;
}

static int file_readdir(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *path = ((const struct path_args *)bound)->path;
    struct value *names;
    if (!fs_peek_type(path, S_IFDIR))
        return err_set_kind(err, ERR_MISSING, "A valid directory was not specified: %s", path);
    if (fs_list_folder(call->arena, path, &names, err) < 0)
        return -1;
    *ret = list_of_strings(call->arena, ".", "..", NULL);
    list_extend(*ret, names);
    return 0;
}

static const struct param readlink_params[] = {
    PARAM(path_args, path, P_ABS_PATH, .required = true, .doc = "The link."),
    PARAM(path_args, canonicalize, P_BOOL, .doc = "Follow it, and all further links, to the end."),
};

static int file_readlink(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct path_args *args = bound;
    FS_PLACE(place);
    const char *target;
    if (fs_locate(call->arena, args->path, FS_NO_FOLLOW | FS_FOR_SOURCE, &place, err) < 0)
        return -1;
    if (!fs_is_link(&place))
        return err_set_kind(err, place.exists ? ERR_USAGE : ERR_MISSING, "A valid link was not specified: %s",
                            args->path);
    if (fs_read_link(call->arena, &place, &target, err) < 0)
        return -1;
    *ret = value_string(call->arena, args->canonicalize ? resolved(call->arena, args->path) : target);
    return 0;
}

static const struct param read_params[] = {
    PARAM(path_args, path, P_PATH, .required = true, .doc = "The file."),
    PARAM(path_args, binary, P_BOOL, .doc = "Return bytes, as is done anyway unless they are UTF-8."),
};

static int file_read(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct path_args *args = bound;
    FS_PLACE(place);
    if (fs_locate(call->arena, args->path, FS_FOR_SOURCE, &place, err) < 0 ||
        fs_read_place(call->arena, &place, FS_READ_MAX, ret, err) < 0)
        return -1;
    if (args->binary || !utf8_valid((*ret)->text, (*ret)->length))
        *ret = value_bytes(call->arena, (*ret)->text, (*ret)->length);
    return 0;
}

struct seek_args {
    const char *path;
    int64_t size;
    int64_t offset;
};

static const struct param seek_params[] = {
    PARAM(seek_args, path, P_PATH, .required = true, .doc = "The file."),
    PARAM(seek_args, size, P_INT, .required = true, .doc = "How many bytes."),
    PARAM(seek_args, offset, P_INT, .required = true, .doc = "From where."),
};

static int file_seek_read(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct seek_args *args = bound;
    if (args->size < 0 || args->size > READ_SIZE_MAX)
        return err_set_kind(err, ERR_USAGE, "size must be from 0 to %zu", FS_READ_MAX);
    FS_WORKING_ON(args->path);
    FS_PLACE(place);
    if (fs_locate(call->arena, args->path, FS_FOR_SOURCE, &place, err) < 0)
        return -1;
    AUTO_CLOSE int fd = fs_open(&place, 0, err);
    if (fd < 0)
        return -1;
    if (lseek(fd, args->offset, SEEK_SET) < 0)
        return err_sys(err, errno, "seek", args->path);
    char *bytes = arena_zero(call->arena, (size_t)args->size + 1);
    ssize_t count = fs_read_full(fd, bytes, (size_t)args->size, args->path, err);
    *ret = value_bytes(call->arena, bytes, count < 0 ? 0 : (size_t)count);
    return count < 0 ? -1 : 0;
}

struct usage {
    struct value *shared; /* inodes of files that have several names */
    int64_t bytes;
};

static int add_usage(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    struct usage *usage = context;
    if (!fs_is_file(place))
        return 0;
    size_t known = usage->shared->length;
    if (place->status.st_nlink > 1)
        dict_put(usage->shared, value_int(usage->shared->arena, (int64_t)place->status.st_ino), value_null());
    if (place->status.st_nlink < 2 || usage->shared->length > known)
        usage->bytes += place->status.st_size;
    return 0;
}

static int file_diskusage(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct usage usage = { .shared = dict_new(call->arena) };
    FS_PLACE(place);
    if (fs_locate(call->arena, ((const struct path_args *)bound)->path, FS_FOR_SOURCE, &place, err) < 0 ||
        add_usage(&usage, &place, "", err) < 0 ||
        (fs_is_folder(&place) &&
         fs_walk(call->arena, &place, &(struct fs_visitor){ add_usage, NULL, &usage }, err) < 0))
        return -1;
    *ret = value_int(call->arena, usage.bytes);
    return 0;
}

static int add_flags(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    struct value *found = context;
    int flags;
    if (fs_read_flags(place, &flags, &(struct err){ .arena = found->arena }) == 0) {
        struct value *letters = dict_child_list(found, place->path);
        for (const char *letter = flags_to_letters(found->arena, flags); *letter; letter++)
            list_add(letters, value_string_n(found->arena, letter, 1));
    }
    return FS_SKIP;
}

static int file_lsattr(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *path = ((const struct path_args *)bound)->path;
    FS_PLACE(place);
    if (fs_locate(call->arena, path, FS_FOR_SOURCE, &place, err) < 0)
        return -1;
    if (!place.exists)
        return err_set_kind(err, ERR_MISSING, "File or directory does not exist: %s", path);
    *ret = dict_new(call->arena);
    if (fs_is_folder(&place))
        return fs_walk(call->arena, &place, &(struct fs_visitor){ add_flags, NULL, *ret }, err);
    add_flags(*ret, &place, "", err);
    return 0;
}

static const struct function status_functions[] = {
    { "file.stats", file_stats, SIGNATURE(stats_args, stats_params),
      .doc = "Return a path's type, owner, mode, size and times." },
    { "file.get_user", file_get_field, SIGNATURE(stats_args, field_params), .doc = "Return the name of the owner." },
    { "file.get_group", file_get_field, SIGNATURE(stats_args, field_params), .doc = "Return the name of the group." },
    { "file.get_uid", file_get_field, SIGNATURE(stats_args, field_params), .doc = "Return the owner's number." },
    { "file.get_gid", file_get_field, SIGNATURE(stats_args, field_params), .doc = "Return the group's number." },
    { "file.get_mode", file_get_field, SIGNATURE(stats_args, field_params), .doc = "Return the mode in octal." },
    { "file.lstat", file_lstat, SIGNATURE(path_args, absolute_params), .doc = "Return what lstat(2) says of a path." },
    { "file.statvfs", file_statvfs, SIGNATURE(path_args, absolute_params),
      .doc = "Return what statvfs(3) says of a path's filesystem." },
    { "file.readdir", file_readdir, SIGNATURE(path_args, absolute_params), .doc = "Return the names in a folder." },
    { "file.readlink", file_readlink, SIGNATURE(path_args, readlink_params), .doc = "Return what a link points to." },
    { "file.read", file_read, SIGNATURE(path_args, read_params), .doc = "Return a file's content." },
    { "file.seek_read", file_seek_read, SIGNATURE(seek_args, seek_params), .doc = "Return a part of a file." },
    { "file.diskusage", file_diskusage, SIGNATURE(path_args, absolute_params),
      .doc = "Return the size of all files at or below a path." },
    { "file.lsattr", file_lsattr, SIGNATURE(path_args, absolute_params),
      .doc = "Return the chattr flags of a file, or of what a folder holds." },
};
REGISTER_FUNCTIONS(status_functions);
