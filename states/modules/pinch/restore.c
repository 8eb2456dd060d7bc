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

bool restore_needs_removal(const struct trace *trace, const struct snapshot *now)
{
    mode_t type = snapshot_type(now);
    if (type == 0 || !trace->saved)
        return false;
    if (type != snapshot_type(&trace->before))
        return true;
    /* Writing to a name that has become a hard link would change the other names too. */
    if (type == S_IFREG)
        return now->links > 1 && now->inode != trace->before.inode;
    return type != S_IFDIR && type != S_IFLNK;
}

int restore_clear(struct host *host, const struct trace *trace, const struct snapshot *now, struct err *err)
{
    static const int locks = FS_IMMUTABLE_FL | FS_APPEND_FL;
    int flags = now->flags;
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

/* `fd` is set for a content that lies in a file of its own. */
static int open_copy(struct arena *arena, const struct history *history, const struct trace *trace,
                     struct fs_content *ret, int *fd, struct err *err)
{
    const struct value *bytes = dict_get(trace->saved, "content");
    if (value_text(bytes)) {
        *ret = fs_content_bytes(bytes->text, bytes->length);
        return 0;
    }
    const char *stored = path_join(arena, history->folder, path_basename(dict_text(trace->saved, "stored", "absent")));
    *fd = open(stored, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (*fd < 0)
        return err_sys(err, errno, "open", stored);
    *ret = fs_content_file(*fd, stored);
    return 0;
}

int restore_check_copy(struct arena *arena, const struct history *history, const struct trace *trace, struct err *err)
{
    if (!trace->saved || !S_ISREG(trace->before.mode))
        return 0;
    struct fs_content content;
    AUTO_CLOSE int fd = -1;
    AUTO(digest_free) struct digest *digest = NULL;
    if (open_copy(arena, history, trace, &content, &fd, err) < 0 || digest_start(arena, "sha256", &digest, err) < 0 ||
        fs_content_each(&content, add_to_digest, digest, err) < 0)
        return -1;
    if (trace->before.sha256 && !text_equal(trace->before.sha256, digest_hex(digest)))
        return err_set(err, "its copy in the journal is damaged");
    return 0;
}

static int restore_file(struct host *host, const struct history *history, const struct trace *trace,
                        const struct fs_attributes *wanted, struct err *err)
{
    struct fs_content content;
    AUTO_CLOSE int fd = -1;
    if (restore_check_copy(host->arena, history, trace, err) < 0 ||
        open_copy(host->arena, history, trace, &content, &fd, err) < 0)
        return -1;
    return host_rewrite_content(host, trace->path, FS_NO_FOLLOW, &content, wanted, err);
}

int restore_name(struct host *host, const struct rename *rename, struct err *err)
{
    if (check_way(host->arena, rename->from, err) < 0 || check_way(host->arena, rename->to, err) < 0)
        return -1;
    return host_rename(host, rename->to, rename->from, err);
}

int restore_entry(struct host *host, const struct history *history, const struct trace *trace, const char *twin,
                  struct err *err)
{
    mode_t type = snapshot_type(&trace->before);
    if (type == 0 || !trace->saved)
        return 0;
    struct fs_attributes wanted = snapshot_attributes(&trace->before);
    wanted.optional = FS_ALL_ATTRIBUTES;
    const char *target = trace->before.target;
    struct snapshot now;
    if (check_way(host->arena, trace->path, err) < 0 || snapshot_at(host->arena, trace->path, true, &now, err) < 0)
        return -1;
    switch (type) {
    case S_IFREG:
        if (twin)
            return host_make_hardlink(host, trace->path, twin, err);
        if (snapshot_same_content(&now, &trace->before))
            return 0;
        return restore_file(host, history, trace, &wanted, err);
    case S_IFDIR:
        wanted.mode |= S_IRWXU;
        return host_make_folders_as(host, trace->path, &wanted, err);
    case S_IFLNK:
        return host_make_symlink(host, trace->path, target ? target : "", &wanted, err);
    default:
        return host_make_node(host, trace->path, type, (dev_t)trace->before.device, &wanted, err);
    }
}

int restore_attributes(struct host *host, const struct trace *trace, bool with_times, struct err *err)
{
    const struct snapshot *before = &trace->before;
    const char *path = trace->path;
    mode_t type = snapshot_type(before);
    if (type == 0)
        return 0;
    struct fs_attributes wanted = snapshot_attributes(before);
    struct fs_attributes owner = wanted;
    owner.has_mode = false;
    struct snapshot now;
    /* A new owner clears capabilities, an ACL moves the mode, and flags may forbid all the rest. */
    if (check_way(host->arena, path, err) < 0 || host_set_attributes(host, path, FS_NO_FOLLOW, &owner, err) < 0 ||
        snapshot_at(host->arena, path, false, &now, err) < 0)
        return -1;
    if ((before->xattrs || now.xattrs) && host_set_xattrs(host, path, snapshot_xattrs(host->arena, before), err) < 0)
        return -1;
    if ((now.mode != before->mode || before->xattrs || now.xattrs) &&
        host_set_attributes(host, path, FS_NO_FOLLOW, &wanted, err) < 0)
        return -1;
    if (with_times && host_set_times(host, path, FS_NO_FOLLOW, before->times, err) < 0 && !fs_is_refusal(err->errnum))
        return -1;
    if (before->flags != now.flags)
        return set_flags(host, path, before->flags, err);
    return 0;
}
