/* Fetching the master's files into the cache, unless the copy there is current. */
#include "agent/session/file_cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/job/opts.h"

#define NAME_TAIL_MAX 100
#define PARTIAL_PREFIX ".part-"

/* For files that are held in memory because the cache cannot be written. */
#define IN_MEMORY_MAX ((int64_t)64 << 20)
#define DESCRIPTORS_MAX 32
#define OVERFLOW_PARENT "/dev/shm"
#define OVERFLOW_PREFIX "pinch-files-"

/* The file changed on the master while it was fetched. */
#define CHANGING ERR_DENIED

/* Places in the master's list of a file's status. Backends other than roots give the mode at most. */
enum {
    STAT_MODE = 0,
    STAT_SIZE = 6,
    STAT_MTIME = 8,
    STAT_CTIME = 9,
};

struct wanted {
    struct file_cache *cache;
    const char *saltenv, *path;
    const char *hash_type, *hash;
    int64_t mode, size, mtime, ctime; /* each -1 when the master does not say */
    const char *seen_hash;            /* of the content that the master served last, or NULL */
};

static struct value *file_request(struct arena *arena, const char *command, const char *saltenv, const char *path)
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
    /* The length in front keeps the environment and the path from running into each other. */
    const char *whole = arena_printf(arena, "%zu:%s%s", strlen(saltenv), saltenv, path);
    const char *tail = basename(path);
    if (strlen(tail) > NAME_TAIL_MAX)
        tail = "";
    return arena_printf(arena, "%.32s-%s", digest_sha256(arena, whole, strlen(whole)), tail);
}

/* _file_hash answers "" for a missing file and for a failure. This one answers ["", None] for the former. */
struct value *file_hash_request(struct arena *arena, const char *saltenv, const char *path)
{
    return file_request(arena, "_file_hash_and_stat", saltenv, path);
}

static int64_t stat_field(const struct value *status, size_t place)
{
    const struct value *field = list_at(status, place);
    return value_is(field, V_INT) ? field->integer : -1;
}

static int ask_hash(struct arena *arena, struct wanted *file, struct err *err)
{
    struct value *request = file_hash_request(arena, file->saltenv, file->path);
    struct value *answer;
    if (channel_request(file->cache->channel, arena, request, &answer, err) < 0)
        return -1;
    const struct value *hash = list_at(answer, 0);
    const struct value *status = list_at(answer, 1);
    if (value_is_text(hash, "") && value_is_none(status))
        return err_set_kind(err, ERR_MISSING, "there is no such file");
    file->hash = dict_text(hash, "hsum", NULL);
    file->hash_type = dict_text(hash, "hash_type", "sha256");
    file->mode = stat_field(status, STAT_MODE);
    file->size = stat_field(status, STAT_SIZE);
    file->mtime = stat_field(status, STAT_MTIME);
    file->ctime = stat_field(status, STAT_CTIME);
    if (!file->hash)
        return err_set(err, "the master gives no hash for it");
    return 0;
}

static bool size_fits(const struct wanted *file, int64_t size)
{
    return file->size < 0 || file->size == size;
}

/*
 * The master caches hashes by mtime, so after an edit that keeps the mtime its hash is that of the former content.
 * Content that it serves twice in a row is not torn by a write, and is taken whatever the hash.
 */
static int check_unexpected(struct wanted *file, const char *hash, int64_t size, struct err *err)
{
    bool repeated = text_equal(hash, file->seen_hash);
    file->seen_hash = hash;
    if (repeated && size_fits(file, size))
        return 0;
    return err_set_kind(err, CHANGING, "its content does not match the hash that the master gives");
}

/* Stops as soon as hash and size fit, which spares the request for the empty last chunk. */
static int download(struct arena *parent, struct wanted *file, int fd, const char *target, int64_t size_max,
                    struct err *err)
{
    AUTO(digest_free) struct digest *digest = NULL;
    if (digest_start(parent, file->hash_type, &digest, err) < 0)
        return -1;
    for (int64_t offset = 0; !size_fits(file, offset) || !text_equal(digest_hex(digest), file->hash);) {
        AUTO_ARENA struct arena *arena = arena_scratch(parent);
        struct value *request = file_request(arena, "_serve_file", file->saltenv, file->path);
        struct value *answer;
        dict_set_int(request, "loc", offset);
        if (channel_request(file->cache->channel, arena, request, &answer, err) < 0)
            return -1;
        const struct value *data = dict_get(answer, "data");
        if (!value_text(data) || !value_truthy(dict_get(answer, "dest")))
            return err_set_kind(err, CHANGING, "the master has its hash, but does not serve it");
        if (data->length == 0)
            return check_unexpected(file, arena_strdup(parent, digest_hex(digest)), offset, err);
        offset += (int64_t)data->length;
        if (offset > size_max)
            return err_set(err, "it is too large to hold in memory while the cache cannot be written");
        if (fs_write_all(fd, data->text, data->length, target, err) < 0)
            return -1;
        digest_add(digest, data->text, data->length);
    }
    return 0;
}

static int download_to_cache(struct arena *arena, struct wanted *file, const char *folder, const char *path,
                             struct err *err)
{
    FS_PARTIAL(partial);
    if (fs_partial_file(arena, folder, PARTIAL_PREFIX, &partial, err) < 0 ||
        download(arena, file, partial.fd, partial.path, INT64_MAX, err) < 0)
        return -1;
    /* For copy_is_current, which must not depend on this host's clock. */
    if (file->ctime >= 0)
        (void)futimens(partial.fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, { .tv_sec = (time_t)file->ctime } });
    return fs_partial_keep(&partial, path, err);
}

/* The descriptor stays open until the job ends. */
static int download_to_descriptor(struct arena *arena, struct wanted *file, const char **ret, struct err *err)
{
    AUTO_CLOSE int fd = memfd_create("pinch-file", MFD_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "memfd_create", NULL);
    if (download(arena, file, fd, "memory", IN_MEMORY_MAX, err) < 0)
        return -1;
    file->cache->descriptors++;
    *ret = arena_printf(arena, "/proc/%d/fd/%d", (int)getpid(), fd_take(&fd));
    return 0;
}

static int download_to_overflow(struct arena *arena, struct wanted *file, const char **ret, struct err *err)
{
    struct fs_partial *overflow = &file->cache->overflow;
    FS_PARTIAL(partial);
    if (!overflow->path &&
        fs_partial_folder(file->cache->channel->arena, OVERFLOW_PARENT, OVERFLOW_PREFIX, overflow, err) < 0)
        return -1;
    if (fs_partial_file(arena, overflow->path, PARTIAL_PREFIX, &partial, err) < 0 ||
        download(arena, file, partial.fd, partial.path, IN_MEMORY_MAX, err) < 0)
        return -1;
    *ret = arena_printf(arena, "%s/%s", overflow->path, cache_name(arena, file->saltenv, file->path));
    return fs_partial_keep(&partial, *ret, err);
}

/* A descriptor needs no filesystem and leaves nothing behind, but a process has few of them. */
static int download_to_memory(struct arena *arena, struct wanted *file, const char **ret, struct err *err)
{
    if (file->cache->descriptors < DESCRIPTORS_MAX)
        return download_to_descriptor(arena, file, ret, err);
    return download_to_overflow(arena, file, ret, err);
}

/* An edit that keeps the mtime leaves the master's hash as it was, and shows only in the size or the ctime. */
static bool copy_is_current(struct arena *arena, struct wanted *file, const char *path)
{
    struct err unreadable = { .arena = arena };
    struct stat copy;
    const char *hash;
    if (stat(path, &copy) < 0 || fs_digest_file(arena, file->hash_type, path, &hash, &unreadable) < 0)
        return false;
    if (!file->seen_hash)
        file->seen_hash = hash;
    bool maybe_edited = file->ctime > file->mtime && file->ctime > copy.st_mtime;
    return text_equal(hash, file->hash) && size_fits(file, copy.st_size) && !maybe_edited;
}

static int bring_up_to_date(struct arena *arena, struct wanted *file, const char *folder, const char **ret,
                            struct err *err)
{
    const char *path = arena_printf(arena, "%s/%s", folder, cache_name(arena, file->saltenv, file->path));
    *ret = path;
    if (copy_is_current(arena, file, path) || download_to_cache(arena, file, folder, path, err) == 0)
        return 0;
    /* Only a failed system call can be the cache's fault. Memory is no cure for a failure of the master. */
    if (!err->errnum)
        return -1;
    log_at(file->cache->descriptors == 0 ? LEVEL_WARNING : LEVEL_DEBUG, "Holding salt://%s in memory: %s", file->path,
           err->text);
    err_clear(err);
    return download_to_memory(arena, file, ret, err);
}

int file_cache_get(struct file_cache *cache, struct arena *arena, const char *saltenv, const char *path,
                   struct cached_file *ret, struct err *err)
{
    const char *folder = arena_printf(arena, "%s/pinch/files", opts_text(cache->channel->opts, "cachedir"));
    if (!cache->swept) {
        fs_partial_sweep(folder, PARTIAL_PREFIX);
        fs_partial_sweep(OVERFLOW_PARENT, OVERFLOW_PREFIX);
        cache->swept = true;
    }
    struct wanted file = { .cache = cache, .saltenv = saltenv, .path = path };
    for (int tries = 1;; tries++) {
        if (ask_hash(arena, &file, err) < 0)
            return err_note(err, "fetching salt://%s", path);
        ret->mode = file.mode;
        if (bring_up_to_date(arena, &file, folder, &ret->path, err) == 0)
            return 0;
        if (err->kind != CHANGING || tries == FILE_FETCH_TRIES)
            return err_set(err, "fetching salt://%s: %s", path, err->text);
        err_clear(err);
    }
}

void file_cache_close(struct file_cache *cache)
{
    fs_partial_drop(&cache->overflow);
}
