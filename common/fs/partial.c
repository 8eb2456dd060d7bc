/* Making locked partial files, and clearing away those that nobody holds. */
#include "common/fs/partial.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/fs/private.h"

#define OPEN_ENTRY (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

DEFINE_CLEANUP(DIR *, closedir);

static void remove_entry(int at, const char *name)
{
    if (unlinkat(at, name, 0) == 0)
        return;
    int fd = openat(at, name, OPEN_ENTRY | O_DIRECTORY);
    AUTO(closedir) DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing) {
        fd_close(&fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        unlinkat(fd, entry->d_name, 0);
    unlinkat(at, name, AT_REMOVEDIR);
}

void fs_partial_drop(struct fs_partial *partial)
{
    if (!partial->path)
        return;
    remove_entry(AT_FDCWD, partial->path);
    fd_close(&partial->fd);
    partial->path = NULL;
}

/* False when a sweep took the entry in the moment before its lock. Where locks do not work, no sweep takes any. */
static bool claim(int fd)
{
    struct stat status;
    (void)TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    return fstat(fd, &status) < 0 || status.st_nlink > 0;
}

int fs_partial_file(struct arena *arena, const char *folder, const char *prefix, struct fs_partial *ret,
                    struct err *err)
{
    if (fs_make_folders(folder, 0700, err) < 0)
        return -1;
    for (;;) {
        char *path = arena_printf(arena, "%s/%sXXXXXX", folder, prefix);
        AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
        if (fd < 0)
            return err_sys(err, errno, "create a file in", folder);
        if (claim(fd)) {
            *ret = (struct fs_partial){ fd_take(&fd), path };
            return 0;
        }
    }
}

int fs_partial_folder(struct arena *arena, const char *folder, const char *prefix, struct fs_partial *ret,
                      struct err *err)
{
    for (;;) {
        char *path = arena_printf(arena, "%s/%sXXXXXX", folder, prefix);
        if (!mkdtemp(path))
            return err_sys(err, errno, "create a folder in", folder);
        AUTO_CLOSE int fd = open(path, OPEN_ENTRY | O_DIRECTORY);
        if (fd < 0 && errno != ENOENT)
            return err_sys(err, errno, "open", path);
        if (fd >= 0 && claim(fd)) {
            *ret = (struct fs_partial){ fd_take(&fd), path };
            return 0;
        }
    }
}

int fs_partial_keep(struct fs_partial *partial, const char *path, struct err *err)
{
    /* Closing a copy reports a failed write, and leaves the lock in place for the rename. */
    int copy = fcntl(partial->fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || close(copy) < 0 || rename(partial->path, path) < 0)
        return err_sys(err, errno, "save", path);
    fd_close(&partial->fd);
    partial->path = NULL;
    return 0;
}

void fs_partial_sweep(const char *folder, const char *prefix)
{
    AUTO(closedir) DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!text_starts_with(entry->d_name, prefix))
            continue;
        AUTO_CLOSE int fd = openat(dirfd(listing), entry->d_name, OPEN_ENTRY);
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() && flock(fd, LOCK_EX | LOCK_NB) == 0)
            remove_entry(dirfd(listing), entry->d_name);
    }
}
