#include "agent/session/file_cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "common/crypto/digest.h"
#include "common/fs/private.h"
#include "common/log.h"
#include "common/text.h"

#define NAME_TAIL_MAX 100
/* For a file that is held in memory because the cache cannot be written. */
#define IN_MEMORY_MAX ((int64_t)64 << 20)

struct wanted {
    struct channel *channel;
    const char *saltenv, *path;
    const char *hash_type, *hash;
};

struct value *file_request(struct arena *arena, const char *command, const char *saltenv, const char *path)
{
    struct value *load = dict_new(arena);
    dict_set_string(load, "cmd", command);
    dict_set_string(load, "path", path);
    dict_set_string(load, "saltenv", saltenv);
    return load;
}

/*
 * One flat folder, and names that start with a digest: nothing that the master names can lead out of it. The name ends
 * as the file's does, for tools that go by extension.
 */
static const char *cache_name(struct arena *arena, const char *saltenv, const char *path)
{
    const char *whole = arena_printf(arena, "%zu:%s%s", strlen(saltenv), saltenv, path);
    const char *tail = basename(path);
    if (strlen(tail) > NAME_TAIL_MAX)
        tail = "";
    return arena_printf(arena, "%.32s-%s", digest_sha256(arena, whole, strlen(whole)), tail);
}

static int ask_hash(struct arena *arena, struct wanted *file, struct err *err)
{
    struct value *answer;
    if (channel_request(file->channel, arena, file_request(arena, "_file_hash", file->saltenv, file->path), &answer,
                        err) < 0)
        return -1;
    file->hash = dict_text(answer, "hsum", NULL);
    file->hash_type = dict_text(answer, "hash_type", "sha256");
    if (!file->hash)
        return err_set_kind(err, ERR_MISSING, "salt://%s is not in saltenv '%s'", file->path, file->saltenv);
    return 0;
}

/* Stops as soon as the hash fits, which spares the request for the empty last chunk. ERR_DENIED if it never does. */
static int download(struct arena *parent, const struct wanted *file, int fd, const char *target, int64_t size_max,
                    struct err *err)
{
    struct digest *digest;
    if (digest_start(parent, file->hash_type, &digest, err) < 0)
        return -1;
    for (int64_t offset = 0; !text_equal(digest_hex(digest), file->hash);) {
        AUTO_ARENA struct arena *arena = arena_scratch(parent);
        struct value *request = file_request(arena, "_serve_file", file->saltenv, file->path);
        struct value *answer;
        dict_set_int(request, "loc", offset);
        if (channel_request(file->channel, arena, request, &answer, err) < 0)
            return -1;
        const struct value *data = dict_get(answer, "data");
        if (!value_text(data) || data->length == 0)
            return err_set_kind(err, ERR_DENIED, "its content does not match the hash that the master gives");
        offset += (int64_t)data->length;
        if (offset > size_max)
            return err_set(err, "it is too large to hold in memory while the cache cannot be written");
        if (fs_write_all(fd, data->text, data->length, target, err) < 0)
            return -1;
        digest_add(digest, data->text, data->length);
    }
    return 0;
}

static int download_to_cache(struct arena *arena, const struct wanted *file, const char *folder, const char *path,
                             struct err *err)
{
    char *staged = arena_printf(arena, "%s/.part-XXXXXX", folder);
    if (fs_make_folders(folder, 0700, err) < 0)
        return -1;
    AUTO_CLOSE int fd = mkostemp(staged, O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "create", staged);
    int status = download(arena, file, fd, staged, INT64_MAX, err);
    if (status == 0 && (close(fd_take(&fd)) < 0 || rename(staged, path) < 0))
        status = err_sys(err, errno, "save", path);
    if (status < 0)
        unlink(staged);
    return status;
}

/* The descriptor stays open until the job ends. */
static int download_to_memory(struct arena *arena, const struct wanted *file, const char **ret, struct err *err)
{
    AUTO_CLOSE int fd = memfd_create("pinch-file", MFD_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "memfd_create", NULL);
    if (download(arena, file, fd, "memory", IN_MEMORY_MAX, err) < 0)
        return -1;
    *ret = arena_printf(arena, "/proc/%d/fd/%d", (int)getpid(), fd_take(&fd));
    return 0;
}

static int bring_up_to_date(struct arena *arena, const struct wanted *file, const char **ret, struct err *err)
{
    const char *folder =
        arena_printf(arena, "%s/pinch/files", dict_text(file->channel->opts, "cachedir", "/var/cache/salt/minion"));
    const char *path = arena_printf(arena, "%s/%s", folder, cache_name(arena, file->saltenv, file->path));
    const char *cached;
    *ret = path;
    if (digest_file(arena, file->hash_type, path, &cached, err) == 0 && text_equal(cached, file->hash))
        return 0;
    err_clear(err);
    if (download_to_cache(arena, file, folder, path, err) == 0)
        return 0;
    if (!err->errnum)
        return -1;
    log_warning("Holding salt://%s in memory: %s", file->path, err->text);
    err_clear(err);
    return download_to_memory(arena, file, ret, err);
}

int file_cache_get(struct channel *channel, struct arena *arena, const char *saltenv, const char *path,
                   const char **ret, struct err *err)
{
    struct wanted file = { .channel = channel, .saltenv = saltenv, .path = path };
    for (int tries = 1;; tries++) {
        if (ask_hash(arena, &file, err) < 0)
            return -1;
        if (bring_up_to_date(arena, &file, ret, err) == 0)
            return 0;
        if (err->kind != ERR_DENIED || tries == FILE_FETCH_TRIES)
            return err_set(err, "fetching salt://%s: %s", path, err->text);
    }
}
