/* Writing, locking and reading the daemon's versioned files. */
#include "agent/daemon/stored.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/codec/msgpack.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/job/opts.h"

const char *stored_path(struct arena *arena, const struct value *opts, const char *name)
{
    return arena_printf(arena, "%s/pinch/%s", opts_text(opts, "cachedir"), name);
}

struct value *stored_names(struct arena *arena, const char *folder)
{
    struct err err = { .arena = arena };
    struct value *names;
    if (fs_list_folder(arena, folder, &names, &err) < 0)
        return list_new(arena);
    struct value *whole = list_new(arena);
    LIST_EACH (name, names) {
        /* A name with a dot in front is a file that is still being written. */
        if (name->text[0] != '.')
            list_add(whole, name);
    }
    return whole;
}

struct value *stored_encode(struct arena *arena, const char *key, struct value *content)
{
    struct value *file = dict_new(arena);
    dict_set_int(file, "version", STORED_VERSION);
    dict_set(file, key, content);
    return msgpack_bytes(arena, file);
}

int stored_save_locked(const char *path, const struct value *bytes, bool durable, int *ret, struct err *err)
{
    const char *folder = path_dirname(err->arena, path);
    char *staged = arena_printf(err->arena, "%s/.part-XXXXXX", folder);
    if (fs_make_folders(folder, 0700, err) < 0)
        return -1;
    AUTO_CLOSE int fd = mkostemp(staged, O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "create", path);
    /* Locked before it gets its name, so that nobody ever finds it unlocked and takes it for abandoned. */
    (void)flock(fd, LOCK_EX);
    int status = fs_write_all(fd, bytes->text, bytes->length, path, err);
    if (status == 0 && durable)
        status = fs_sync(fd, path, err);
    if (status == 0 && rename(staged, path) < 0)
        status = err_sys(err, errno, "rename onto", path);
    if (status < 0) {
        unlink(staged);
        return -1;
    }
    AUTO_CLOSE int parent = durable ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (parent >= 0)
        (void)fsync(parent);
    *ret = fd_take(&fd);
    return 0;
}

int stored_open(const char *path)
{
    return open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

bool stored_lock(int fd)
{
    struct stat file;
    /* The former holder may have removed or replaced the file before it let go. */
    return flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &file) == 0 && file.st_nlink > 0;
}

struct value *stored_read(struct arena *arena, int fd, const char *path)
{
    struct err err = { .arena = arena };
    struct value *bytes;
    struct value *file;
    if (fs_read_fd(arena, fd, path, FS_READ_MAX, &bytes, &err) < 0 ||
        msgpack_decode(arena, bytes->text, bytes->length, &file, &err) < 0)
        return NULL;
    return dict_int(file, "version", 0) == STORED_VERSION ? file : NULL;
}
