/* The journals' folders and files on disk. */
#include "states/host/journal/store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#include "common/base/length_prefix.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/fs/tree.h"

#define PLAIN_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"
#define PLAIN_NAME_MAX 100
#define LOG_SIZE_MAX ((size_t)1 << 30)

struct store_limits store_limits(const struct job *job)
{
    double megabytes = dict_number(dict_get(job->opts, "pinch"), "undo_megabytes", STORE_DEFAULT_MEGABYTES);
    int64_t eighth = (int64_t)(megabytes * (1 << 20) / 8);
    return (struct store_limits){ .content = 2 * eighth, .records = eighth, .together = 5 * eighth };
}

bool store_exists(const struct job *job, struct arena *arena)
{
    return fs_peek_type(job_own_path(job, arena, "undo"), S_IFDIR);
}

const char *store_folder(const struct job *job, struct arena *arena, const char *jid)
{
    size_t length = strlen(jid);
    bool plain = length > 0 && length <= PLAIN_NAME_MAX && strspn(jid, PLAIN_CHARACTERS) == length;
    return path_join(arena, job_own_path(job, arena, "undo"), plain ? jid : digest_sha256(arena, jid, length));
}

int store_list(const struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    const char *top = job_own_path(job, arena, "undo");
    struct value *names = NULL;
    if (fs_list_folder(arena, top, &names, err) < 0 && err->errnum != ENOENT)
        return -1;
    err_clear(err);
    /* Job ids come from the clocks of two machines, so the folder's own time decides. */
    struct value *keyed = list_new(arena);
    LIST_EACH (name, names) {
        const char *folder = path_join(arena, top, name->text);
        struct stat status;
        if (fs_peek(folder, FS_NO_FOLLOW, &status) && S_ISDIR(status.st_mode))
            list_add(keyed, value_printf(arena, "%020lld%09ld %s", (long long)status.st_mtime, status.st_mtim.tv_nsec,
                                         folder));
    }
    list_sort(keyed);
    *ret = list_new(arena);
    for (size_t index = keyed->length; index > 0; index--)
        list_add_string(*ret, strchr(keyed->items[index - 1]->text, ' ') + 1);
    return 0;
}

void store_remove(struct arena *arena, const char *folder)
{
    struct err err = { .arena = arena };
    FS_PLACE(place);
    if (fs_locate(arena, folder, FS_NO_FOLLOW, &place, &err) < 0 || fs_remove_tree(arena, &place, &err) < 0)
        log_warning("Cannot remove an undo journal: %s", err.text);
}

static int64_t size_of(struct arena *arena, const char *folder)
{
    struct value *names = NULL;
    int64_t size = 0;
    (void)fs_list_folder(arena, folder, &names, &(struct err){ .arena = arena });
    LIST_EACH (name, names) {
        struct stat status;
        if (fs_peek(path_join(arena, folder, name->text), FS_NO_FOLLOW, &status))
            size += status.st_size;
    }
    return size;
}

void store_prune(const struct job *job, struct arena *arena, const char *spared)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct value *folders = NULL;
    int64_t room = store_limits(job).together;
    (void)store_list(job, scratch, &folders, &(struct err){ .arena = scratch });
    LIST_EACH (folder, folders) {
        if (text_equal(folder->text, spared))
            continue;
        room -= size_of(scratch, folder->text);
        if ((room < 0 || folder_index >= STORE_JOURNALS_MAX) && !store_is_in_use(scratch, folder->text))
            store_remove(scratch, folder->text);
    }
}

int store_open_log(struct arena *arena, const char *folder, struct err *err)
{
    const char *path = path_join(arena, folder, "log");
    int fd = TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    (void)TEMP_FAILURE_RETRY(flock(fd, LOCK_SH));
    return fd;
}

bool store_is_in_use(struct arena *arena, const char *folder)
{
    AUTO_CLOSE int fd = open(path_join(arena, folder, "log"), O_RDONLY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

int64_t store_room_on_disk(const char *folder)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) < 0)
        return INT64_MAX;
    return (disk.f_flag & ST_RDONLY) ? 0 : (int64_t)((uint64_t)disk.f_bavail * disk.f_frsize / 4);
}

/* NULL where the log ends. */
static struct value *next_record(struct arena *arena, const struct value *log, size_t *at)
{
    if (log->length - *at < LENGTH_PREFIX_SIZE)
        return NULL;
    size_t length = length_prefix_read(log->text + *at);
    size_t start = *at + LENGTH_PREFIX_SIZE;
    struct value *record;
    if (length > log->length - start ||
        msgpack_decode(arena, log->text + start, length, &record, &(struct err){ .arena = arena }) < 0 ||
        !value_is(record, V_DICT))
        return NULL;
    *at = start + length;
    return record;
}

int store_each_record(struct arena *arena, const char *folder, store_visitor *visit, void *context, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    const char *path = path_join(arena, folder, "log");
    struct value *log;
    if (fs_read_file(scratch, path, LOG_SIZE_MAX, &log, err) < 0)
        return -1;
    if (log->length == 0)
        return err_set_kind(err, ERR_MISSING, "%s is empty", path);
    int64_t version = dict_int(next_record(scratch, log, &(size_t){ 0 }), "version", 0);
    if (version == 0)
        return err_set(err, "%s is damaged", path);
    if (version > STORE_VERSION)
        return err_set(err, "%s has format %lld, and this pinch reads formats up to %d", path, (long long)version,
                       STORE_VERSION);
    for (size_t at = 0;;) {
        AUTO_ARENA struct arena *visited = arena_scratch(scratch);
        const struct value *record = next_record(visited, log, &at);
        if (!record)
            return 0;
        visit(context, record);
    }
}

const char *store_across_rename(struct arena *arena, const char *path, const char *from, const char *to)
{
    const char *other = to;
    const char *rest = path_below(path, from);
    if (!rest) {
        other = from;
        rest = path_below(path, to);
    }
    if (!rest)
        return path;
    return *rest ? path_join(arena, other, rest) : other;
}
