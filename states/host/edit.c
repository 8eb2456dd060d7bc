/* Saving an edited file through the gate, unless another writer has changed it meanwhile. */
#include "states/host/edit.h"

#include "common/base/buf.h"
#include "common/fs/as_owner.h"
#include "common/fs/edit.h"
#include "common/fs/read.h"
#include "common/fs/writers.h"
#include "states/host/gate.h"
#include "states/host/journal/paths.h"
#include "states/host/turn.h"
#include "states/host/write.h"

/* Growth is safe to keep only when it cannot be the work of another job, which may have added the very same lines. */
static struct fs_edit to_fs_edit(const struct host *host, const struct host_edit *edit)
{
    struct fs_edit result = { .old = edit->old, .new = edit->new, .may_grow = turn_covers_reading(host->job) };
    if (!edit->old)
        result.old = value_string(host->arena, "");
    if (edit->wanted)
        result.wanted = *edit->wanted;
    return result;
}

static int take_turn(struct host *host, const char *path, unsigned flags, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(host->arena, path, flags, &place, err) < 0)
        return -1;
    return gate_take_turn(host, &place, err);
}

int host_edit_take_turn(struct host *host, const char *path, struct err *err)
{
    return take_turn(host, path, FS_FOLLOW, err);
}

static int begin(struct host *host, const struct host_edit *edit, bool may_grow, struct err *err)
{
    FS_PLACE(place);
    if (take_turn(host, edit->path, edit->flags, err) < 0 ||
        fs_locate(host->arena, edit->path, edit->flags, &place, err) < 0)
        return -1;
    struct fs_edit change = to_fs_edit(host, edit);
    change.may_grow &= may_grow;
    int status = fs_edit_check(host->arena, &place, &change, err);
    if (status == FS_EDIT_OUTDATED)
        return turn_outdated(host->job, edit->path, err);
    return status;
}

int host_edit_begin(struct host *host, const struct host_edit *edit, struct err *err)
{
    return begin(host, edit, true, err);
}

int host_edit_file(struct host *host, const struct host_edit *edit, struct err *err)
{
    FS_PLACE(place);
    if (host_edit_begin(host, edit, err) < 0 || gate_open(host, edit->path, edit->flags, GATE_ENTRY, &place, err) < 0)
        return -1;
    struct fs_edit change = to_fs_edit(host, edit);
    journal_expect(host, &place, change.old);
    struct fs_own_identity own;
    int status = fs_edit(host->arena, &place, &change, err);
    if (status < 0 && !place.exists && fs_become_owner(edit->wanted, &own, err)) {
        status = fs_edit(host->arena, &place, &change, err);
        fs_leave_owner(&own);
    }
    gate_close(host, &place, GATE_ENTRY, status, err);
    journal_expect(host, &place, status == FS_EDIT_OK ? change.new : change.old);
    if (status == FS_EDIT_OUTDATED)
        return turn_outdated(host->job, edit->path, err);
    turn_end(host->job);
    return status;
}

int host_edit_remove(struct host *host, const char *path, const struct value *old, struct err *err)
{
    if (begin(host, &(struct host_edit){ .path = path, .old = old, .new = old }, false, err) < 0)
        return -1;
    int status = host_remove(host, path, err);
    turn_end(host->job);
    return status;
}

static int collect(void *context, const void *bytes, size_t length, struct err *err)
{
    struct buf *all = context;
    if (all->length + length > FS_READ_MAX)
        return err_set(err, "a file that is open for writing takes at most %zu MiB", FS_READ_MAX >> 20);
    buf_add(all, bytes, length);
    return 0;
}

int host_rewrite_content(struct host *host, const char *path, unsigned flags, const struct fs_content *content,
                         const struct fs_attributes *wanted, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(host->arena, path, flags, &place, err) < 0)
        return -1;
    /* A program that has the file open would go on writing to the old one after a rename, so that case is an edit. */
    if (!fs_is_file(&place) || !fs_has_writer(host->arena, &place))
        return host_write_content(host, path, flags, content, wanted, err);
    struct value *old;
    struct buf new = { .arena = host->arena };
    if (fs_content_each(content, collect, &new, err) < 0)
        return err_note(err, "write %s", path);
    if (gate_take_turn(host, &place, err) < 0 || fs_read_place(host->arena, &place, FS_READ_MAX, &old, err) < 0)
        return -1;
    return host_edit_file(host, &(struct host_edit){ path, flags, old, buf_value(&new), wanted }, err);
}
