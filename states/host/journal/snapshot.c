/* Describing what is at a path, for the journal and for undo. */
#include "states/host/journal/snapshot.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/stall.h"
#include "states/host/flags.h"

/* The places in the stored list. */
enum {
    AT_MODE,
    AT_UID,
    AT_GID,
    AT_ACCESS,
    AT_ACCESS_NS,
    AT_MODIFICATION,
    AT_MODIFICATION_NS,
    AT_SIZE,
    AT_INODE,
    AT_FILESYSTEM,
    AT_LINKS,
    AT_MORE,
};

static void look_inside(struct arena *arena, const struct fs_place *place, bool whole, struct snapshot *snapshot)
{
    FS_WORKING_ON(place->real);
    struct err unreadable = { .arena = arena };
    AUTO_CLOSE int fd = fs_open_for_xattrs(place, &unreadable);
    if (fd < 0)
        return;
    struct value *xattrs;
    if (fs_read_xattrs(arena, fd, place->path, &xattrs, &unreadable) == 0 && xattrs->length > 0)
        snapshot->xattrs = xattrs;
    int flags = 0;
    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0)
        snapshot->flags = flags_replace(0, flags);
    /* Looking must not change the time of access, which the state may have just set. Only an owner may ask this. */
    (void)fcntl(fd, F_SETFL, O_NOATIME | O_NONBLOCK);
    if (whole && fs_is_file(place) && place->status.st_size <= SNAPSHOT_DIGEST_SIZE_MAX)
        (void)digest_fd(arena, "sha256", fd, place->path, &snapshot->sha256, &unreadable);
}

struct snapshot snapshot_take(struct arena *arena, const struct fs_place *place, bool whole)
{
    if (!place->exists)
        return (struct snapshot){ 0 };
    const struct stat *status = &place->status;
    struct snapshot snapshot = {
        .mode = status->st_mode,
        .uid = status->st_uid,
        .gid = status->st_gid,
        .times = { status->st_atim, status->st_mtim },
    };
    if (fs_is_file(place)) {
        snapshot.size = status->st_size;
        snapshot.inode = (int64_t)status->st_ino;
        snapshot.filesystem = (int64_t)status->st_dev;
        snapshot.links = (int64_t)status->st_nlink;
    }
    if (fs_is_file(place) || fs_is_folder(place))
        look_inside(arena, place, whole, &snapshot);
    else if (fs_is_link(place))
        (void)fs_read_link(arena, place, &snapshot.target, &(struct err){ .arena = arena });
    else
        snapshot.device = (int64_t)status->st_rdev;
    return snapshot;
}

int snapshot_at(struct arena *arena, const char *real, bool whole, struct snapshot *ret, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(arena, real, FS_LITERAL, &place, err) < 0)
        return -1;
    *ret = snapshot_take(arena, &place, whole);
    return 0;
}

struct snapshot snapshot_copy(struct arena *arena, const struct snapshot *snapshot)
{
    struct snapshot copy = *snapshot;
    if (copy.sha256)
        copy.sha256 = arena_strdup(arena, copy.sha256);
    if (copy.target)
        copy.target = arena_strdup(arena, copy.target);
    if (copy.xattrs)
        copy.xattrs = value_copy(arena, copy.xattrs);
    return copy;
}

struct value *snapshot_encode(struct arena *arena, const struct snapshot *snapshot)
{
    if (snapshot->mode == 0)
        return value_null();
    const int64_t numbers[AT_MORE] = {
        [AT_MODE] = snapshot->mode,
        [AT_UID] = snapshot->uid,
        [AT_GID] = snapshot->gid,
        [AT_ACCESS] = snapshot->times[0].tv_sec,
        [AT_ACCESS_NS] = snapshot->times[0].tv_nsec,
        [AT_MODIFICATION] = snapshot->times[1].tv_sec,
        [AT_MODIFICATION_NS] = snapshot->times[1].tv_nsec,
        [AT_SIZE] = snapshot->size,
        [AT_INODE] = snapshot->inode,
        [AT_FILESYSTEM] = snapshot->filesystem,
        [AT_LINKS] = snapshot->links,
    };
    struct value *stored = list_new(arena);
    for (size_t index = 0; index < AT_MORE; index++)
        list_add(stored, value_int(arena, numbers[index]));
    struct value *more = dict_new(arena);
    if (snapshot->sha256)
        dict_set_string(more, "sha256", snapshot->sha256);
    if (snapshot->target)
        dict_set_string(more, "target", snapshot->target);
    if (snapshot->device)
        dict_set_int(more, "device", snapshot->device);
    if (snapshot->xattrs)
        dict_set(more, "xattrs", snapshot->xattrs);
    if (snapshot->flags)
        dict_set_int(more, "flags", snapshot->flags);
    if (more->length > 0)
        list_add(stored, more);
    return stored;
}

static int64_t number_at(const struct value *list, size_t index)
{
    return value_is(list_at(list, index), V_INT) ? list->items[index]->integer : 0;
}

static struct timespec time_at(const struct value *list, size_t index)
{
    return (struct timespec){ (time_t)number_at(list, index), (long)number_at(list, index + 1) };
}

static struct snapshot numbers_of_list(const struct value *stored)
{
    return (struct snapshot){
        .mode = (mode_t)number_at(stored, AT_MODE),
        .uid = (uid_t)number_at(stored, AT_UID),
        .gid = (gid_t)number_at(stored, AT_GID),
        .times = { time_at(stored, AT_ACCESS), time_at(stored, AT_MODIFICATION) },
        .size = number_at(stored, AT_SIZE),
        .inode = number_at(stored, AT_INODE),
        .filesystem = number_at(stored, AT_FILESYSTEM),
        .links = number_at(stored, AT_LINKS),
    };
}

static struct snapshot numbers_of_dict(const struct value *stored)
{
    return (struct snapshot){
        .mode = (mode_t)dict_int(stored, "mode", 0),
        .uid = (uid_t)dict_int(stored, "uid", 0),
        .gid = (gid_t)dict_int(stored, "gid", 0),
        .times = { time_at(dict_get(stored, "atime"), 0), time_at(dict_get(stored, "mtime"), 0) },
        .size = dict_int(stored, "size", 0),
        .inode = dict_int(stored, "inode", 0),
        .filesystem = dict_int(stored, "filesystem", 0),
        .links = dict_int(stored, "links", 0),
    };
}

struct snapshot snapshot_decode(const struct value *stored)
{
    bool is_list = value_is(stored, V_LIST);
    struct snapshot snapshot = is_list ? numbers_of_list(stored) : numbers_of_dict(stored);
    const struct value *more = is_list ? list_at(stored, AT_MORE) : stored;
    snapshot.sha256 = value_text(dict_get(more, "sha256"));
    snapshot.target = value_text(dict_get(more, "target"));
    snapshot.device = dict_int(more, "device", 0);
    snapshot.xattrs = dict_get(more, "xattrs");
    snapshot.flags = (int)dict_int(more, "flags", 0);
    return snapshot;
}

/* Storing does not keep text and bytes apart. */
static bool same_bytes(const struct value *a, const struct value *b)
{
    return value_text(a) && value_text(b) && a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

static bool same_xattrs(const struct value *a, const struct value *b)
{
    DICT_EACH (pair, a) {
        if (!same_bytes(pair->value, dict_get(b, value_text(pair->key) ? pair->key->text : "")))
            return false;
    }
    return dict_length(a) == dict_length(b);
}

bool snapshot_same_time(const struct snapshot *a, const struct snapshot *b)
{
    return a->times[1].tv_sec == b->times[1].tv_sec && a->times[1].tv_nsec == b->times[1].tv_nsec;
}

bool snapshot_same_content(const struct snapshot *a, const struct snapshot *b)
{
    if (!S_ISREG(a->mode) || !S_ISREG(b->mode))
        return false;
    if (a->sha256 && b->sha256)
        return text_equal(a->sha256, b->sha256);
    return a->size == b->size && snapshot_same_time(a, b);
}

bool snapshot_equal(const struct snapshot *a, const struct snapshot *b, bool whole)
{
    if (a->mode != b->mode || a->uid != b->uid || a->gid != b->gid || a->device != b->device || a->flags != b->flags)
        return false;
    if (!text_equal(a->target, b->target) || !same_xattrs(a->xattrs, b->xattrs))
        return false;
    return !whole || !S_ISREG(a->mode) || snapshot_same_content(a, b);
}

mode_t snapshot_type(const struct snapshot *snapshot)
{
    return snapshot->mode & S_IFMT;
}

struct fs_attributes snapshot_attributes(const struct snapshot *snapshot)
{
    struct stat status = { .st_mode = snapshot->mode, .st_uid = snapshot->uid, .st_gid = snapshot->gid };
    return fs_attributes_of(&status);
}

struct value *snapshot_xattrs(struct arena *arena, const struct snapshot *snapshot)
{
    struct value *xattrs = dict_new(arena);
    DICT_EACH (pair, snapshot->xattrs) {
        if (value_text(pair->key) && value_text(pair->value))
            dict_set(xattrs, pair->key->text, value_bytes(arena, pair->value->text, pair->value->length));
    }
    return xattrs;
}
