/* Choosing a method for an edit, and the method that swaps in a new file. */
#include "common/fs/edit.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "common/fs/read.h"
#include "common/fs/replace.h"
#include "common/fs/scratch.h"
#include "common/fs/stall.h"
#include "common/fs/writers.h"
#include "common/os/interrupt.h"

static bool starts_with(const struct value *whole, const struct value *start)
{
    return whole->length >= start->length && memcmp(whole->text, start->text, start->length) == 0;
}

static bool is_whole_lines(const struct value *text)
{
    return text->length == 0 || text->text[text->length - 1] == '\n';
}

bool fs_edit_only_appends(const struct fs_edit *edit)
{
    return starts_with(edit->new, edit->old) && !fs_attributes_any(&edit->wanted);
}

int fs_edit_check_fd(struct arena *arena, int fd, const char *path, const struct fs_edit *edit, size_t *length,
                     struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct value *present;
    if (fs_read_fd(scratch, fd, path, FS_READ_MAX, &present, err) < 0)
        return -1;
    *length = present->length;
    if (!starts_with(present, edit->old))
        return FS_EDIT_OUTDATED;
    if (present->length == edit->old->length)
        return FS_EDIT_OK;
    bool lines_stay_apart = is_whole_lines(edit->old) && is_whole_lines(edit->new) && is_whole_lines(present);
    if (edit->may_grow && lines_stay_apart)
        return FS_EDIT_OK;
    return FS_EDIT_OUTDATED;
}

int fs_edit_check(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (!fs_is_file(place))
        return edit->old->length == 0 ? FS_EDIT_OK : FS_EDIT_OUTDATED;
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    size_t length;
    if (fd < 0)
        return -1;
    return fs_edit_check_fd(arena, fd, place->path, edit, &length, err);
}

static int rename_onto(const struct fs_place *place, const char *staged, unsigned flags)
{
    if (flags == 0)
        return (int)TEMP_FAILURE_RETRY(renameat(place->folder, staged, place->folder, place->name));
    return (int)TEMP_FAILURE_RETRY(syscall(SYS_renameat2, place->folder, staged, place->folder, place->name, flags));
}

static int rename_failure(const struct fs_place *place, struct err *err)
{
    if (!fs_is_refusal(errno))
        return err_sys(err, errno, "rename onto", place->path);
    return FS_EDIT_REFUSED;
}

static int swap_in_new_file(const struct fs_place *place, const char *staged, struct err *err)
{
    if (rename_onto(place, staged, RENAME_NOREPLACE) == 0)
        return FS_EDIT_OK;
    struct fs_place now = *place;
    if (fs_refresh(&now, err) < 0)
        return -1;
    if (now.exists)
        return FS_EDIT_OUTDATED;
    if (rename_onto(place, staged, 0) != 0)
        return rename_failure(place, err);
    return FS_EDIT_OK;
}

static bool same_owner_and_mode(const struct stat *a, const struct stat *b)
{
    return a->st_uid == b->st_uid && a->st_gid == b->st_gid && a->st_mode == b->st_mode;
}

/* Whether `name` stands for the open file, and that is still exactly as it was read. */
static bool is_untouched(const struct fs_place *place, const char *name, int fd, const struct fs_edit *edit,
                         struct arena *arena)
{
    struct err unreadable = { .arena = arena };
    struct fs_content old = fs_content_bytes(edit->old->text, edit->old->length);
    struct stat named;
    struct stat opened;
    bool equal;
    return lseek(fd, 0, SEEK_SET) == 0 && fs_content_equal(&old, fd, place->path, &equal, &unreadable) == 0 && equal &&
           fstat(fd, &opened) == 0 && fstatat(place->folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           fs_same_file(&named, &opened) && same_owner_and_mode(&named, &place->status);
}

/*
 * The lease holds up whoever opens the old file to write. The exchange keeps the old file under the staged name, where
 * a last look can tell that such a writer, or a rename, came in between.
 */
static int swap(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit, const char *staged,
                bool *keep_staged, struct err *err)
{
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    if (fd < 0)
        return -1;
    bool leased = fs_lease(fd, F_RDLCK);
    if ((!leased && fs_has_writer(arena, place)) || !is_untouched(place, place->name, fd, edit, arena))
        return FS_EDIT_OUTDATED;
    if (rename_onto(place, staged, RENAME_EXCHANGE) < 0) {
        if (errno == ENOENT || (leased && fs_lease_is_wanted(fd)))
            return FS_EDIT_OUTDATED;
        /* FUSE would keep a file that is open under a hidden name. */
        fd_close(&fd);
        if (rename_onto(place, staged, 0) != 0)
            return rename_failure(place, err);
        return FS_EDIT_OK;
    }
    if (is_untouched(place, staged, fd, edit, arena) && !(leased && fs_lease_is_wanted(fd)))
        return FS_EDIT_OK;
    if (rename_onto(place, staged, RENAME_EXCHANGE) == 0)
        return FS_EDIT_OUTDATED;
    *keep_staged = true;
    return err_sys(err, errno, arena_printf(err->arena, "put another program's version back from %s to", staged),
                   place->path);
}

static int edit_by_rename(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit,
                          struct err *err)
{
    struct fs_content content = fs_content_bytes(edit->new->text, edit->new->length);
    const char *staged = fs_scratch_name(arena, place->real);
    bool refused;
    if (fs_stage(arena, place, staged, &content, &edit->wanted, &refused, err) < 0) {
        if (!refused)
            return -1;
        err_clear(err);
        return FS_EDIT_REFUSED;
    }
    bool keep_staged = false;
    int status =
        place->exists ? swap(arena, place, edit, staged, &keep_staged, err) : swap_in_new_file(place, staged, err);
    if (!keep_staged)
        (void)TEMP_FAILURE_RETRY(unlinkat(place->folder, staged, 0));
    return status;
}

/* For a file that takes only whole content. */
static int overwrite(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit, struct err *err)
{
    struct fs_content content = fs_content_bytes(edit->new->text, edit->new->length);
    struct fs_edit exact = *edit;
    exact.may_grow = false;
    int status = fs_edit_check(arena, place, &exact, err);
    if (status == FS_EDIT_OK)
        return fs_overwrite(arena, place, &content, &edit->wanted, err);
    return status;
}

static int edit_existing(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit, struct err *err)
{
    if (fs_is_kernel_setting(place))
        return overwrite(arena, place, edit, err);
    bool keeps_inode = place->status.st_nlink > 1 || place->borrowed || fs_has_writer(arena, place);
    int status = FS_EDIT_REFUSED;
    if (fs_edit_only_appends(edit))
        status = fs_edit_in_place(arena, place, edit, err);
    if (status == FS_EDIT_REFUSED && !keeps_inode) {
        status = edit_by_rename(arena, place, edit, err);
        /* A program that appends all the time would spoil each try. In place, its lines can be moved along. */
        if (status == FS_EDIT_OUTDATED && edit->may_grow)
            status = FS_EDIT_REFUSED;
    }
    if (status == FS_EDIT_REFUSED)
        status = fs_edit_in_place(arena, place, edit, err);
    if (status == FS_EDIT_REFUSED)
        return overwrite(arena, place, edit, err);
    return status;
}

int fs_edit(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_folder(place, "create", err) < 0)
        return -1;
    INTERRUPTS_HELD;
    if (fs_is_file(place))
        return edit_existing(arena, place, edit, err);
    if (edit->old->length > 0)
        return FS_EDIT_OUTDATED;
    struct fs_content content = fs_content_bytes(edit->new->text, edit->new->length);
    int status = FS_EDIT_REFUSED;
    if (!place->exists)
        status = edit_by_rename(arena, place, edit, err);
    if (status == FS_EDIT_REFUSED)
        return fs_replace(arena, place, &content, &edit->wanted, err);
    return status;
}
