/* Writing an archive's members into the target folder. */
#include "states/modules/archive/unpack.h"

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/replace.h"
#include "states/host/write.h"
#include "states/kit/file/aside.h"
#include "states/kit/file/ownership.h"

/* A larger member waits in a temporary file until it is whole. */
#define MEMORY_MEMBER_MAX ((size_t)1 << 20)
/* Past this many members, one sync of the filesystem is cheaper than one of each new file. */
#define SINGLY_SYNCED_MAX 64

/* A folder gets its mode and time last, since filling it changes the one and may need the other. */
struct pending_folder {
    struct pending_folder *next;
    const char *path;
    struct fs_attributes wanted;
    struct timespec time;
};

struct unpacker {
    struct host *host;
    const struct unpacking *unpacking;
    struct archive_reader *reader;
    const char *real_target;
    char *buffer;
    struct pending_folder *folders;
    struct arena *arena;
};

static struct fs_attributes attributes_of(const struct unpacker *unpacker, const struct archive_member *member)
{
    struct job *job = unpacker->host->job;
    struct arena *arena = unpacker->host->arena;
    const struct unpacking *unpacking = unpacker->unpacking;
    struct fs_attributes wanted = { .user = member->status.st_uid, .group = member->status.st_gid };
    wanted.optional = FS_USER | FS_GROUP | FS_MODE;
    wanted.has_user = wanted.has_group = unpacking->keep_owner;
    bool by_name = unpacking->keep_owner && !unpacking->numeric_owner;
    uid_t user;
    gid_t group;
    if (by_name && member->user && user_id_of(job, value_string(arena, member->user), &user))
        wanted.user = user;
    if (by_name && member->group && group_id_of(job, value_string(arena, member->group), &group))
        wanted.group = group;

    mode_t mask = umask(0);
    umask(mask);
    wanted.has_mode = member->has_mode && (unpacking->keep_mode || unpacking->kind == ARCHIVE_TAR);
    wanted.mode = member->status.st_mode & (unpacking->keep_mode ? FS_MODE_BITS : ACCESSPERMS & ~mask);
    return wanted;
}

static int set_time(const struct unpacker *unpacker, const char *path, struct timespec time, struct err *err)
{
    if (!unpacker->unpacking->keep_times)
        return 0;
    const struct timespec times[] = { time, time };
    if (host_set_times(unpacker->host, path, FS_NO_FOLLOW, times, err) < 0 && !fs_is_refusal(err->errnum))
        return -1;
    err_clear(err);
    return 0;
}

/* `filled` bytes are in the buffer already. Returns a descriptor of a file without a name. */
static int spool_member(const struct unpacker *unpacker, ssize_t filled, struct err *err)
{
    AUTO_CLOSE int fd = fs_open_spool(err);
    if (fd < 0)
        return -1;
    for (; filled > 0; filled = archive_read(unpacker->reader, unpacker->buffer, MEMORY_MEMBER_MAX, err)) {
        if (fs_write_all(fd, unpacker->buffer, (size_t)filled, "a temporary file", err) < 0)
            return -1;
    }
    if (filled < 0)
        return -1;
    return fd_take(&fd);
}

static int make_entry(const struct unpacker *unpacker, const struct archive_member *member, const char *path,
                      const struct fs_content *content, const struct fs_attributes *wanted, struct err *err)
{
    mode_t type = member->status.st_mode & S_IFMT;
    if (type == S_IFLNK) {
        const char *target = member->symlink ? member->symlink : "";
        if (unpacking_transform(unpacker->host->arena, unpacker->unpacking, true, &target, err) < 0)
            return -1;
        return host_make_symlink(unpacker->host, path, target, wanted, err);
    }
    if (type == S_IFIFO || type == S_IFCHR || type == S_IFBLK)
        return host_make_node(unpacker->host, path, type, member->status.st_rdev, wanted, err);
    return host_write_content(unpacker->host, path, FS_NO_FOLLOW, content, wanted, err);
}

static int unpack_entry(const struct unpacker *unpacker, const struct archive_member *member, const char *path,
                        struct err *err)
{
    ssize_t filled = archive_read(unpacker->reader, unpacker->buffer, MEMORY_MEMBER_MAX, err);
    if (filled < 0)
        return -1;
    AUTO_CLOSE int spool = -1;
    struct fs_content content = fs_content_bytes(unpacker->buffer, (size_t)filled);
    if ((size_t)filled == MEMORY_MEMBER_MAX) {
        spool = spool_member(unpacker, filled, err);
        if (spool < 0)
            return -1;
        content = fs_content_file(spool, member->name);
    }
    struct fs_attributes wanted = attributes_of(unpacker, member);
    if (make_entry(unpacker, member, path, &content, &wanted, err) < 0)
        return -1;
    return set_time(unpacker, path, member->status.st_mtim, err);
}

/* The listing has ruled out the archive's own links. This is for those that were in the folder before. */
static int resolve(const struct unpacker *unpacker, const char *name, const char **ret, struct err *err)
{
    struct arena *arena = unpacker->host->arena;
    const char *relative;
    *ret = NULL;
    if (unpacking_path(arena, unpacker->unpacking, name, &relative, err) < 0)
        return -1;
    if (!relative)
        return 0;
    FS_PLACE(place);
    const char *path = path_normal(arena, path_join(arena, unpacker->real_target, relative));
    if (fs_locate(arena, path, FS_NO_FOLLOW, &place, err) < 0)
        return -1;
    if (!path_below(place.real, unpacker->real_target))
        return err_set(err, "Refusing to extract '%s': a link leads it out of the target folder", name);
    *ret = path;
    return 0;
}

/* Writing in place would also change the file's other names, which may lie outside the target. */
static int unpack_detached(const struct unpacker *unpacker, const struct archive_member *member, const char *path,
                           struct err *err)
{
    struct host *host = unpacker->host;
    struct stat present;
    if (!fs_peek(path, FS_NO_FOLLOW, &present) || !S_ISREG(present.st_mode) || present.st_nlink < 2)
        return unpack_entry(unpacker, member, path, err);
    struct value *asides = dict_new(host->arena);
    if (aside_add(host, asides, path, err) < 0 || unpack_entry(unpacker, member, path, err) < 0)
        return aside_put_back(host, asides, err);
    return aside_discard(host, asides, err);
}

static bool is_spared(enum sparing spares, const struct archive_member *member, const char *path)
{
    struct stat present;
    if (spares == SPARE_NOTHING || !fs_peek(path, FS_NO_FOLLOW, &present))
        return false;
    return spares == SPARE_ALL || S_ISDIR(present.st_mode) ||
           (spares == SPARE_NEWER && present.st_mtime >= member->status.st_mtime);
}

static int unpack_member(struct unpacker *unpacker, const struct archive_member *member, struct err *err)
{
    const char *path;
    const char *original = NULL;
    if (resolve(unpacker, member->name, &path, err) < 0 ||
        (path && member->hardlink && resolve(unpacker, member->hardlink, &original, err) < 0))
        return -1;
    if (!path || text_equal(original, path) || is_spared(unpacker->unpacking->spares, member, path))
        return 0;
    if (S_ISDIR(member->status.st_mode)) {
        struct pending_folder *folder = ARENA_NEW(unpacker->arena, struct pending_folder);
        *folder = (struct pending_folder){ unpacker->folders, arena_strdup(unpacker->arena, path),
                                           attributes_of(unpacker, member), member->status.st_mtim };
        unpacker->folders = folder;
        return host_make_folders(unpacker->host, path, err);
    }
    if (host_make_folders(unpacker->host, path_dirname(unpacker->host->arena, path), err) < 0)
        return -1;
    if (original)
        return host_make_hardlink(unpacker->host, path, original, err);
    return unpack_detached(unpacker, member, path, err);
}

static int finish_folders(const struct unpacker *unpacker, struct err *err)
{
    for (const struct pending_folder *folder = unpacker->folders; folder; folder = folder->next) {
        if (host_set_attributes(unpacker->host, folder->path, FS_NO_FOLLOW, &folder->wanted, err) < 0 ||
            set_time(unpacker, folder->path, folder->time, err) < 0)
            return -1;
    }
    return 0;
}

int unpacking_run(struct host *host, const struct unpacking *unpacking, struct err *err)
{
    FS_PLACE(target);
    AUTO_CLOSE int fd = source_open(host->arena, &unpacking->source, err);
    AUTO(archive_close) struct archive_reader *reader = NULL;
    if (fd < 0 || fs_locate(host->arena, unpacking->target, FS_FOLLOW, &target, err) < 0 ||
        archive_open(host->arena, fd, unpacking->shown_source, unpacking->kind, unpacking->password, &reader, err) < 0)
        return -1;
    struct unpacker unpacker = { .unpacking = unpacking, .reader = reader, .real_target = target.real };
    unpacker.arena = host->arena;
    unpacker.buffer = arena_zero(host->arena, MEMORY_MEMBER_MAX);

    struct archive_member member;
    size_t count = 0;
    int found;
    while ((found = archive_next(reader, &member, err)) > 0) {
        AUTO_ARENA struct arena *scratch = arena_scratch(host->arena);
        struct host for_member = { .job = host->job, .arena = scratch, .syncs_later = ++count > SINGLY_SYNCED_MAX };
        unpacker.host = &for_member;
        int status = unpack_member(&unpacker, &member, err);
        unpacker.host = host;
        if (status < 0)
            return err_note(err, "extracting %s", unpacking->shown_source);
    }
    unpacker.host = host;
    if (found < 0 || finish_folders(&unpacker, err) < 0)
        return -1;
    if (count > SINGLY_SYNCED_MAX)
        return host_sync_filesystem(host, target.real, err);
    return 0;
}
