/*
 * quirkfs STORE MOUNTPOINT: a direct_io filesystem that serves STORE/data, and misbehaves in each way that has a file
 * of its name in STORE/quirks. Quirks can come and go while it is mounted. docs/filesystems.md lists them.
 */
#define FUSE_USE_VERSION 31

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PMXCFS_FILE_MAX ((off_t)1 << 20)
#define WWW_DATA 33
#define SHORT_COUNT 7

static int data_folder;
static int quirk_folder;

static bool has(const char *quirk)
{
    return faccessat(quirk_folder, quirk, F_OK, 0) == 0;
}

static void hang_while(const char *quirk)
{
    while (has(quirk))
        usleep(50000);
}

static const char *stored(const char *path)
{
    return path[1] ? path + 1 : ".";
}

static int answer(long status)
{
    return status < 0 ? -errno : (int)status;
}

static bool is_private(const char *path)
{
    const char *found = strstr(path, "/priv");
    return found && (found[5] == '/' || found[5] == '\0');
}

static mode_t pmxcfs_mode(const char *path, mode_t mode)
{
    mode_t bits = S_ISREG(mode) ? 0640 : 0755;
    if (is_private(path))
        bits &= 0700;
    if (has("no-quorum"))
        bits &= 0555;
    return (mode & S_IFMT) | bits;
}

/* pmxcfs lets a guest's number have one configuration in the whole cluster. `except` is about to move. */
static bool guest_exists_elsewhere(const char *path, const char *except)
{
    const char *name = strrchr(path, '/') + 1;
    if (!has("pmxcfs") || !isdigit((unsigned char)*name) || strcmp(name + strspn(name, "0123456789"), ".conf") != 0)
        return false;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "nodes/*/{lxc,qemu-server}/%s", name);
    glob_t found = { 0 };
    bool elsewhere = false;
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t index = 0; index < found.gl_pathc; index++) {
        const char *other = found.gl_pathv[index];
        elsewhere = elsewhere || (strcmp(other, stored(path)) != 0 && strcmp(other, stored(except)) != 0);
    }
    globfree(&found);
    return elsewhere;
}

static bool is_fixed_link(const char *path)
{
    struct stat status;
    return has("pmxcfs") && fstatat(data_folder, stored(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISLNK(status.st_mode);
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
    config->direct_io = 1;
    config->entry_timeout = 0;
    config->attr_timeout = 0;
    config->use_ino = !has("pmxcfs");
    return NULL;
}

static int on_getattr(const char *path, struct stat *status, struct fuse_file_info *file)
{
    hang_while("hang");
    if (fstatat(data_folder, stored(path), status, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;
    if (has("zero-size") && S_ISREG(status->st_mode))
        status->st_size = 0;
    if (has("pmxcfs")) {
        status->st_uid = 0;
        status->st_gid = WWW_DATA;
        status->st_mode = pmxcfs_mode(path, status->st_mode);
        status->st_mtim.tv_nsec = 0;
        status->st_atim = status->st_mtim;
        status->st_ctim = status->st_mtim;
    }
    return 0;
}

static int on_readlink(const char *path, char *target, size_t size)
{
    ssize_t length = readlinkat(data_folder, stored(path), target, size - 1);
    if (length < 0)
        return -errno;
    target[length] = '\0';
    return 0;
}

static int on_readdir(const char *path, void *listing, fuse_fill_dir_t add, off_t offset, struct fuse_file_info *file,
                      enum fuse_readdir_flags flags)
{
    DIR *folder = opendir(stored(path));
    if (!folder)
        return -errno;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        add(listing, entry->d_name, NULL, 0, 0);
    closedir(folder);
    return 0;
}

static int open_stored(const char *path, mode_t mode, struct fuse_file_info *file)
{
    if ((file->flags & (O_CREAT | O_TRUNC)) && has("no-quorum"))
        return -EACCES;
    int fd = openat(data_folder, stored(path), file->flags | O_CLOEXEC, mode);
    file->fh = (uint64_t)fd;
    return fd < 0 ? -errno : 0;
}

static int on_open(const char *path, struct fuse_file_info *file)
{
    static unsigned opens;
    return has("blink") && ++opens % 4 != 0 ? -ENOENT : open_stored(path, 0, file);
}

static int on_create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    if (has("no-create"))
        return -EACCES;
    return guest_exists_elsewhere(path, path) ? -EEXIST : open_stored(path, mode, file);
}

static size_t shortened(size_t size)
{
    return has("short-io") && size > SHORT_COUNT ? SHORT_COUNT : size;
}

static int on_read(const char *path, char *bytes, size_t size, off_t offset, struct fuse_file_info *file)
{
    return answer(pread((int)file->fh, bytes, shortened(size), offset));
}

static int on_write(const char *path, const char *bytes, size_t size, off_t offset, struct fuse_file_info *file)
{
    hang_while("hang-on-write");
    if (has("no-quorum"))
        return -EACCES;
    if (has("pmxcfs") && offset + (off_t)size > PMXCFS_FILE_MAX)
        return -EFBIG;
    if (has("lose-writes"))
        return (int)size;
    return answer(pwrite((int)file->fh, bytes, shortened(size), offset));
}

static int on_truncate(const char *path, off_t length, struct fuse_file_info *file)
{
    struct stat status;
    if (has("no-truncate"))
        return -ENOSYS;
    if (has("no-quorum"))
        return -EACCES;
    if (has("pmxcfs") && length > PMXCFS_FILE_MAX)
        return -EFBIG;
    /* The real one crashes at the next read. */
    if (has("pmxcfs") && length > 0 && stat(stored(path), &status) == 0 && status.st_size == 0)
        _exit(1);
    return answer(truncate(stored(path), length));
}

static int on_flush(const char *path, struct fuse_file_info *file)
{
    bool written = (fcntl((int)file->fh, F_GETFL) & O_ACCMODE) != O_RDONLY;
    return written && has("fail-close") ? -EDQUOT : 0;
}

static int on_release(const char *path, struct fuse_file_info *file)
{
    return answer(close((int)file->fh));
}

static int on_fsync(const char *path, int data_only, struct fuse_file_info *file)
{
    return has("fail-fsync") ? -EIO : 0;
}

static int on_mkdir(const char *path, mode_t mode)
{
    return has("no-quorum") ? -EACCES : answer(mkdirat(data_folder, stored(path), mode));
}

static int on_unlink(const char *path)
{
    return has("no-quorum") || is_fixed_link(path) ? -EACCES : answer(unlinkat(data_folder, stored(path), 0));
}

static int on_rmdir(const char *path)
{
    return has("no-quorum") ? -EACCES : answer(unlinkat(data_folder, stored(path), AT_REMOVEDIR));
}

static int on_rename(const char *from, const char *to, unsigned flags)
{
    struct stat status;
    if (has("no-rename"))
        return -ENOSYS;
    if (flags != 0)
        return -EINVAL;
    if (has("no-quorum") || is_fixed_link(to))
        return -EACCES;
    if (guest_exists_elsewhere(to, from))
        return -EEXIST;
    /* Only an empty folder can move. */
    if (has("pmxcfs") && lstat(stored(from), &status) == 0 && S_ISDIR(status.st_mode))
        return rmdir(stored(from)) < 0 ? -errno : answer(mkdir(stored(to), status.st_mode));
    return answer(rename(stored(from), stored(to)));
}

static int on_symlink(const char *target, const char *path)
{
    return has("pmxcfs") ? -ENOSYS : answer(symlink(target, stored(path)));
}

static int on_link(const char *target, const char *path)
{
    return has("pmxcfs") ? -EPERM : answer(link(stored(target), stored(path)));
}

static int on_chmod(const char *path, mode_t mode, struct fuse_file_info *file)
{
    if (has("pmxcfs"))
        return (mode & 0777) == (is_private(path) ? 0600U : 0640U) ? 0 : -EPERM;
    if (has("deny-chmod"))
        return -EPERM;
    return has("ignore-chmod") ? 0 : answer(chmod(stored(path), mode));
}

static int on_chown(const char *path, uid_t user, gid_t group, struct fuse_file_info *file)
{
    if (has("pmxcfs"))
        return (user == 0 || user == (uid_t)-1) && (group == WWW_DATA || group == (gid_t)-1) ? 0 : -EPERM;
    return has("deny-chown") ? -EPERM : answer(lchown(stored(path), user, group));
}

static int on_utimens(const char *path, const struct timespec times[2], struct fuse_file_info *file)
{
    if (has("no-quorum"))
        return -EACCES;
    if (has("pmxcfs") && (times[0].tv_nsec == UTIME_OMIT || times[1].tv_nsec == UTIME_OMIT))
        return 0;
    return answer(utimensat(data_folder, stored(path), times, AT_SYMLINK_NOFOLLOW));
}

static const struct fuse_operations operations = {
    .init = on_init,
    .getattr = on_getattr,
    .readlink = on_readlink,
    .readdir = on_readdir,
    .open = on_open,
    .create = on_create,
    .read = on_read,
    .write = on_write,
    .truncate = on_truncate,
    .flush = on_flush,
    .release = on_release,
    .fsync = on_fsync,
    .mkdir = on_mkdir,
    .unlink = on_unlink,
    .rmdir = on_rmdir,
    .rename = on_rename,
    .symlink = on_symlink,
    .link = on_link,
    .chmod = on_chmod,
    .chown = on_chown,
    .utimens = on_utimens,
};

int main(int count, char **arguments)
{
    if (count != 3 || *arguments[2] != '/') {
        fputs("usage: quirkfs STORE /MOUNTPOINT\n", stderr);
        return 2;
    }
    if (chdir(arguments[1]) == 0) {
        quirk_folder = open("quirks", O_PATH | O_DIRECTORY | O_CLOEXEC);
        data_folder = open("data", O_PATH | O_DIRECTORY | O_CLOEXEC);
    }
    if (quirk_folder <= 0 || data_folder <= 0) {
        perror(arguments[1]);
        return 1;
    }
    char *words[] = { arguments[0], "-o", "default_permissions,allow_other,fsname=/dev/fuse" };
    struct fuse_args options = FUSE_ARGS_INIT(3, words);
    struct fuse *fuse = fuse_new(&options, &operations, sizeof operations, NULL);
    if (!fuse || fuse_mount(fuse, arguments[2]) < 0 || fuse_daemonize(0) < 0 || fchdir(data_folder) < 0)
        return 1;
    umask(0);
    _exit(fuse_loop(fuse) == 0 ? 0 : 1);
}
