/* Reading whole files and listing folders. */
#include "common/fs/read.h"

#include <dirent.h>
#include <fcntl.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/stall.h"

#define FIRST_READ_SIZE 4096

DEFINE_CLEANUP(DIR *, closedir);

ssize_t fs_read_full(int fd, void *buffer, size_t size, const char *path, struct err *err)
{
    size_t filled = 0;
    while (filled < size) {
        ssize_t count = read(fd, (char *)buffer + filled, size - filled);
        if (count < 0 && errno != EINTR)
            return err_sys(err, errno, "read", path);
        if (count == 0)
            break;
        if (count > 0)
            filled += (size_t)count;
    }
    return (ssize_t)filled;
}

int fs_read_fd(struct arena *arena, int fd, const char *path, size_t limit, struct value **ret, struct err *err)
{
    /* Most files are small, and take no more of the arena than they need. */
    char first[FIRST_READ_SIZE];
    size_t wanted = sizeof first;
    ssize_t count = fs_read_full(fd, first, wanted, path, err);
    if (count < 0)
        return -1;
    struct buf content = { .arena = arena };
    buf_add(&content, first, (size_t)count);
    while ((size_t)count == wanted && content.length <= limit) {
        size_t allowed = limit - content.length;
        wanted = content.length <= allowed ? content.length : allowed + 1;
        count = fs_read_full(fd, buf_reserve(&content, wanted), wanted, path, err);
        if (count < 0)
            return -1;
        buf_set_length(&content, content.length + (size_t)count);
    }
    if (content.length > limit) {
        err_record_errno(err, EFBIG, "read", path);
        err->text = arena_printf(err->arena, "%s (the limit is %zu bytes)", err->text, limit);
        return -1;
    }
    *ret = buf_value(&content);
    return 0;
}

int fs_read_file(struct arena *arena, const char *path, size_t limit, struct value **ret, struct err *err)
{
    FS_WORKING_ON(path);
    AUTO_CLOSE int fd = TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    return fs_read_fd(arena, fd, path, limit, ret, err);
}

int fs_list_folder_at(struct arena *arena, int at, const char *name, const char *path, struct value **ret,
                      struct err *err)
{
    /* A look must not make a folder seem used. Only its owner and root may ask for that. */
    AUTO_CLOSE int fd = TEMP_FAILURE_RETRY(openat(at, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOATIME));
    if (fd < 0 && errno == EPERM)
        fd = TEMP_FAILURE_RETRY(openat(at, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    AUTO(closedir) DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return err_sys(err, errno, "open", path);
    fd_take(&fd);
    struct value *names = list_new(arena);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry && errno == 0)
            break;
        if (!entry && errno != EINTR)
            return err_sys(err, errno, "list", path);
        if (entry && !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            list_add_string(names, entry->d_name);
    }
    list_sort(names);
    *ret = names;
    return 0;
}

int fs_list_folder(struct arena *arena, const char *path, struct value **ret, struct err *err)
{
    FS_WORKING_ON(path);
    return fs_list_folder_at(arena, AT_FDCWD, path, path, ret, err);
}

int fs_digest_file(struct arena *arena, const char *type, const char *path, const char **ret, struct err *err)
{
    FS_WORKING_ON(path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    return digest_fd(arena, type, fd, path, ret, err);
}
