/* Describing what is at a path, for the journal and for undo. */
#include "states/host/journal/snapshot.h"

#include <linux/fs.h>
#include <sys/ioctl.h>

#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/stall.h"
#include "states/host/flags.h"

static struct value *time_value(struct arena *arena, struct timespec time)
{
    struct value *pair = list_new(arena);
    list_add(pair, value_int(arena, time.tv_sec));
    list_add(pair, value_int(arena, time.tv_nsec));
    return pair;
}

static void look_inside(struct arena *arena, const struct fs_place *place, bool whole, struct value *snapshot)
{
    FS_WORKING_ON(place->real);
    struct err unreadable = { .arena = arena };
    AUTO_CLOSE int fd = fs_open_for_xattrs(place, &unreadable);
    if (fd < 0)
        return;
    struct value *xattrs;
    if (fs_read_xattrs(arena, fd, place->path, &xattrs, &unreadable) == 0 && xattrs->length > 0)
        dict_set(snapshot, "xattrs", xattrs);
    int flags = 0;
    if (ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 && flags_replace(0, flags) != 0)
        dict_set_int(snapshot, "flags", flags_replace(0, flags));
    const char *digest;
    if (whole && fs_is_file(place) && place->status.st_size <= SNAPSHOT_DIGEST_SIZE_MAX &&
        digest_fd(arena, "sha256", fd, place->path, &digest, &unreadable) == 0)
        dict_set_string(snapshot, "sha256", digest);
}

struct value *snapshot_take(struct arena *arena, const struct fs_place *place, bool whole)
{
    if (!place->exists)
        return value_null();
    const struct stat *status = &place->status;
    struct value *snapshot = dict_new(arena);
    dict_set_int(snapshot, "mode", status->st_mode);
    dict_set_int(snapshot, "uid", status->st_uid);
    dict_set_int(snapshot, "gid", status->st_gid);
    dict_set(snapshot, "atime", time_value(arena, status->st_atim));
    dict_set(snapshot, "mtime", time_value(arena, status->st_mtim));
    if (fs_is_file(place)) {
        dict_set_int(snapshot, "size", status->st_size);
        dict_set_int(snapshot, "inode", (int64_t)status->st_ino);
        dict_set_int(snapshot, "filesystem", (int64_t)status->st_dev);
        dict_set_int(snapshot, "links", (int64_t)status->st_nlink);
    }
    const char *target;
    if (fs_is_file(place) || fs_is_folder(place))
        look_inside(arena, place, whole, snapshot);
    else if (!fs_is_link(place))
        dict_set_int(snapshot, "device", (int64_t)status->st_rdev);
    else if (fs_read_link(arena, place, &target, &(struct err){ .arena = arena }) == 0)
        dict_set_string(snapshot, "target", target);
    return snapshot;
}

int snapshot_at(struct arena *arena, const char *real, bool whole, struct value **ret, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(arena, real, FS_LITERAL, &place, err) < 0)
        return -1;
    *ret = snapshot_take(arena, &place, whole);
    return 0;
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

bool snapshot_same_time(const struct value *a, const struct value *b)
{
    struct timespec first[2];
    struct timespec second[2];
    snapshot_times(a, first);
    snapshot_times(b, second);
    return first[1].tv_sec == second[1].tv_sec && first[1].tv_nsec == second[1].tv_nsec;
}

bool snapshot_equal(const struct value *a, const struct value *b, bool whole)
{
    static const char *const numbers[] = { "mode", "uid", "gid", "device", "flags" };
    for (size_t index = 0; index < ARRAY_LENGTH(numbers); index++) {
        if (dict_int(a, numbers[index], 0) != dict_int(b, numbers[index], 0))
            return false;
    }
    if (!text_equal(value_text(dict_get(a, "target")), value_text(dict_get(b, "target"))) ||
        !same_xattrs(dict_get(a, "xattrs"), dict_get(b, "xattrs")))
        return false;
    if (!whole || snapshot_type(a) != S_IFREG)
        return true;
    if (dict_get(a, "sha256") && dict_get(b, "sha256"))
        return same_bytes(dict_get(a, "sha256"), dict_get(b, "sha256"));
    return dict_int(a, "size", 0) == dict_int(b, "size", 0) && snapshot_same_time(a, b);
}

mode_t snapshot_type(const struct value *snapshot)
{
    return (mode_t)dict_int(snapshot, "mode", 0) & S_IFMT;
}

struct fs_attributes snapshot_attributes(const struct value *snapshot)
{
    struct stat status = {
        .st_mode = (mode_t)dict_int(snapshot, "mode", 0),
        .st_uid = (uid_t)dict_int(snapshot, "uid", 0),
        .st_gid = (gid_t)dict_int(snapshot, "gid", 0),
    };
    return fs_attributes_of(&status);
}

static int64_t number_at(const struct value *list, size_t index)
{
    return value_is(list_at(list, index), V_INT) ? list->items[index]->integer : 0;
}

void snapshot_times(const struct value *snapshot, struct timespec ret[2])
{
    for (size_t index = 0; index < 2; index++) {
        const struct value *pair = dict_get(snapshot, index == 0 ? "atime" : "mtime");
        ret[index] = (struct timespec){ (time_t)number_at(pair, 0), (long)number_at(pair, 1) };
    }
}

struct value *snapshot_xattrs(struct arena *arena, const struct value *snapshot)
{
    struct value *xattrs = dict_new(arena);
    DICT_EACH (pair, dict_get(snapshot, "xattrs")) {
        if (value_text(pair->key) && value_text(pair->value))
            dict_set(xattrs, pair->key->text, value_bytes(arena, pair->value->text, pair->value->length));
    }
    return xattrs;
}
