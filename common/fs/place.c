/* Looking at, opening and reading a place that locate.c has found. */
#include "common/fs/place.h"

#include <fcntl.h>
#include <limits.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"

#define RENAME_TRIES 40
#define RENAME_PAUSE_SECONDS 0.005
/* The kernel ends a lease that is wanted after 45 seconds. */
#define LEASE_TRIES 5000
#define LEASE_PAUSE_SECONDS 0.01

void fs_place_close(struct fs_place *place)
{
    fd_close(&place->folder);
}

/*
 * While libfuse renames onto a file, asking about that file can fail with ENOENT although its name is still found.
 * After a failed call, this pauses and returns true if that is so. It keeps errno.
 */
static bool waited_for_rename(const struct fs_place *place, int *tries)
{
    if (errno != ENOENT || ++*tries == RENAME_TRIES)
        return false;
    int fd = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    bool is_named = fd >= 0;
    fd_close(&fd);
    if (is_named)
        clock_sleep(RENAME_PAUSE_SECONDS);
    errno = ENOENT;
    return is_named;
}

/* With O_NONBLOCK an open does not wait for the lease of another job, or of a file server, by itself. */
static bool waited_for_lease(int *tries)
{
    if (errno != EWOULDBLOCK || ++*tries >= LEASE_TRIES)
        return false;
    clock_sleep(LEASE_PAUSE_SECONDS);
    return true;
}

int fs_refresh(struct fs_place *place, struct err *err)
{
    FS_WORKING_ON(place->real);
    int tries = 0;
    do
        place->exists =
            TEMP_FAILURE_RETRY(fstatat(place->folder, place->name, &place->status, AT_SYMLINK_NOFOLLOW)) == 0;
    while (!place->exists && waited_for_rename(place, &tries));
    if (place->exists || errno == ENOENT)
        return 0;
    return err_sys(err, errno, "stat", place->path);
}

bool fs_peek(const char *path, unsigned flags, struct stat *ret)
{
    FS_WORKING_ON(path);
    return TEMP_FAILURE_RETRY(fstatat(AT_FDCWD, path, ret, flags & FS_NO_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0)) == 0;
}

bool fs_peek_type(const char *path, mode_t type)
{
    struct stat status;
    return fs_peek(path, type == S_IFLNK ? FS_NO_FOLLOW : FS_FOLLOW, &status) && (status.st_mode & S_IFMT) == type;
}

int fs_locate_child(struct arena *arena, const struct fs_place *parent, const char *name, struct fs_place *ret,
                    struct err *err)
{
    FS_WORKING_ON(parent->real);
    *ret = (struct fs_place){
        .name = name,
        .path = path_join(arena, parent->path, name),
        .real = path_join(arena, parent->real, name),
        .borrowed = parent->borrowed,
    };
    ret->folder =
        TEMP_FAILURE_RETRY(openat(parent->folder, parent->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (ret->folder < 0)
        return err_sys(err, errno, "open", parent->path);
    return fs_refresh(ret, err);
}

int fs_need_folder(const struct fs_place *place, const char *op, struct err *err)
{
    if (place->blocked)
        return err_sys(err, place->blocked, op, place->path);
    return 0;
}

int fs_need_existing(const struct fs_place *place, const char *op, struct err *err)
{
    if (!place->exists)
        return err_sys(err, place->blocked ? place->blocked : ENOENT, op, place->path);
    return 0;
}

static int need_regular(const struct stat *status, const char *path, struct err *err)
{
    if (S_ISREG(status->st_mode))
        return 0;
    if (S_ISDIR(status->st_mode))
        return err_sys(err, EISDIR, "open", path);
    return err_set(err, "open %s: Not a regular file", path);
}

int fs_open(const struct fs_place *place, int flags, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_existing(place, "open", err) < 0 || need_regular(&place->status, place->path, err) < 0)
        return -1;
    flags |= O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int tries = 0;
    int lease_tries = 0;
    int fd;
    do
        fd = TEMP_FAILURE_RETRY(openat(place->folder, place->name, flags));
    while (fd < 0 && (waited_for_lease(&lease_tries) || waited_for_rename(place, &tries)));
    if (fd < 0)
        return err_sys(err, errno, "open", place->path);
    return fd;
}

int fs_read_place(struct arena *arena, const struct fs_place *place, size_t limit, struct value **ret, struct err *err)
{
    FS_WORKING_ON(place->real);
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    if (fd < 0)
        return -1;
    return fs_read_fd(arena, fd, place->path, limit, ret, err);
}

int fs_holds(const struct fs_place *place, const struct fs_content *content, bool *ret, struct err *err)
{
    FS_WORKING_ON(place->real);
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    if (fd < 0)
        return -1;
    return fs_content_equal(content, fd, place->path, ret, err);
}

int fs_digest(struct arena *arena, const struct fs_place *place, const char *type, const char **ret, struct err *err)
{
    FS_WORKING_ON(place->real);
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    if (fd < 0)
        return -1;
    return digest_fd(arena, type, fd, place->path, ret, err);
}

int fs_read_link(struct arena *arena, const struct fs_place *place, const char **ret, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_existing(place, "readlink", err) < 0)
        return -1;
    char target[PATH_MAX];
    ssize_t length = TEMP_FAILURE_RETRY(readlinkat(place->folder, place->name, target, sizeof target));
    if (length < 0)
        return err_sys(err, errno, "readlink", place->path);
    *ret = arena_copy(arena, target, (size_t)length);
    return 0;
}

int fs_list_place(struct arena *arena, const struct fs_place *place, struct value **ret, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_existing(place, "list", err) < 0)
        return -1;
    AUTO_CLOSE int fd =
        TEMP_FAILURE_RETRY(openat(place->folder, place->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (fd < 0)
        return err_sys(err, errno, "open", place->path);
    return fs_list_folder_at(arena, fd, ".", place->path, ret, err);
}
