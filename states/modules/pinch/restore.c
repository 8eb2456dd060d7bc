/* Putting one file, folder or link back as the journal recorded it. */
#include "states/modules/pinch/restore.h"

#include <fcntl.h>
#include <linux/fs.h>

#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/replace.h"
#include "states/host/edit.h"
#include "states/host/flags.h"
#include "states/host/journal/snapshot.h"
#include "states/host/write.h"

/* The journal names places without links. One that has come in between would lead the change elsewhere. */
static int check_way(struct arena *arena, const char *path, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(arena, path, FS_LITERAL, &place, err) < 0)
        return -1;
    if (place.blocked == ENOTDIR)
        return err_set(err, "a link or a file has taken the place of its folder");
    return 0;
}

static int set_flags(struct host *host, const char *path, int wanted, struct err *err)
{
    FS_PLACE(place);
    int present;
    if (fs_locate(host->arena, path, FS_NO_FOLLOW, &place, err) < 0 || fs_read_flags(&place, &present, err) < 0)
        return -1;
    return host_set_flags(host, path, flags_replace(present, wanted), err);
}

bool restore_needs_removal(const struct trace *trace, const struct value *now)
{
    mode_t type = snapshot_type(now);
    if (type == 0 || !trace->saved)
        return false;
    if (type != snapshot_type(trace->before))
        return true;
    /* Writing to a name that has become a hard link would change the other names too. */
    if (type == S_IFREG)
        return dict_int(now, "links", 1) > 1 && dict_int(now, "inode", 0) != dict_int(trace->before, "inode", 0);
    return type != S_IFDIR && type != S_IFLNK;
}

int restore_clear(struct host *host, const struct trace *trace, const struct value *now, struct err *err)
{
    static const int locks = FS_IMMUTABLE_FL | FS_APPEND_FL;
    int flags = (int)dict_int(now, "flags", 0);
    if ((flags & locks) && set_flags(host, trace->path, flags & ~locks, err) < 0)
        return -1;
    if (!restore_needs_removal(trace, now))
        return 0;
    if (check_way(host->arena, trace->path, err) < 0)
        return -1;
    return host_remove(host, trace->path, err);
}

static int add_to_digest(void *context, const void *bytes, size_t length, struct err *err)
{
    digest_add(context, bytes, length);
    return 0;
}

static int restore_file(struct host *host, const struct history *history, const struct trace *trace,
                        const struct fs_attributes *wanted, struct err *err)
{
    const struct value *bytes = dict_get(trace->saved, "content");
    struct fs_content content = fs_content_bytes(value_text(bytes), value_text(bytes) ? bytes->length : 0);
    AUTO_CLOSE int fd = -1;
    if (!value_text(bytes)) {
        const char *name = path_basename(dict_text(trace->saved, "stored", "absent"));
        const char *stored = path_join(host->arena, history->folder, name);
        fd = open(stored, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
        if (fd < 0)
            return err_sys(err, errno, "open", stored);
        content = fs_content_file(fd, stored);
    }
    AUTO(digest_free) struct digest *digest = NULL;
    if (digest_start(host->arena, "sha256", &digest, err) < 0 ||
        fs_content_each(&content, add_to_digest, digest, err) < 0)
        return -1;
    const char *expected = dict_text(trace->before, "sha256", NULL);
    if (expected && !text_equal(expected, digest_hex(digest)))
        return err_set(err, "its copy in the journal is damaged");
    return host_rewrite_content(host, trace->path, FS_NO_FOLLOW, &content, wanted, err);
}

int restore_entry(struct host *host, const struct history *history, const struct trace *trace, const char *twin,
                  struct err *err)
{
    mode_t type = snapshot_type(trace->before);
    if (type == 0 || !trace->saved)
        return 0;
    struct fs_attributes wanted = snapshot_attributes(trace->before);
    wanted.optional = FS_ALL_ATTRIBUTES;
    const char *target = value_text(dict_get(trace->before, "target"));
    struct value *now;
    if (check_way(host->arena, trace->path, err) < 0 || snapshot_at(host->arena, trace->path, true, &now, err) < 0)
        return -1;
    switch (type) {
    case S_IFREG:
        if (twin)
            return host_make_hardlink(host, trace->path, twin, err);
        if (dict_get(now, "sha256") && text_equal(dict_text(now, "sha256", ""), dict_text(trace->before, "sha256", "")))
            return 0;
        return restore_file(host, history, trace, &wanted, err);
    case S_IFDIR:
        wanted.mode |= S_IRWXU;
        return host_make_folders_as(host, trace->path, &wanted, err);
    case S_IFLNK:
        return host_make_symlink(host, trace->path, target ? target : "", &wanted, err);
    default:
        return host_make_node(host, trace->path, type, (dev_t)dict_int(trace->before, "device", 0), &wanted, err);
    }
}

int restore_attributes(struct host *host, const struct trace *trace, bool with_times, struct err *err)
{
    const struct value *before = trace->before;
    const char *path = trace->path;
    mode_t type = snapshot_type(before);
    if (type == 0)
        return 0;
    struct fs_attributes wanted = snapshot_attributes(before);
    struct fs_attributes owner = wanted;
    owner.has_mode = false;
    struct timespec times[2];
    snapshot_times(before, times);
    struct value *now;
    /* A new owner clears capabilities, an ACL moves the mode, and flags may forbid all the rest. */
    if (check_way(host->arena, path, err) < 0 || host_set_attributes(host, path, FS_NO_FOLLOW, &owner, err) < 0 ||
        snapshot_at(host->arena, path, false, &now, err) < 0)
        return -1;
    if ((dict_get(before, "xattrs") || dict_get(now, "xattrs")) &&
        host_set_xattrs(host, path, snapshot_xattrs(host->arena, before), err) < 0)
        return -1;
    if (host_set_attributes(host, path, FS_NO_FOLLOW, &wanted, err) < 0 ||
        (with_times && host_set_times(host, path, FS_NO_FOLLOW, times, err) < 0 && !fs_is_refusal(err->errnum)))
        return -1;
    int flags = (int)dict_int(before, "flags", 0);
    if (flags != dict_int(now, "flags", 0))
        return set_flags(host, path, flags, err);
    return 0;
}
