/* Making, renaming and removing folders, links and device nodes. */
#include "common/fs/tree.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/fs/mounts.h"
#include "common/fs/scratch.h"
#include "common/fs/stall.h"
#include "common/fs/vital.h"
#include "common/fs/walk.h"

/* Finishes an entry that was just made beside the place, or takes it away again. */
static int dress_new(const struct fs_place *place, const char *name, int unlink_flags,
                     const struct fs_attributes *wanted, struct err *err)
{
    if (!fs_attributes_any(wanted))
        return 0;
    struct fs_place made = *place;
    made.name = name;
    made.borrowed = false;
    if (fs_refresh(&made, err) == 0 && fs_set_attributes(&made, wanted, err) == 0)
        return 0;
    (void)TEMP_FAILURE_RETRY(unlinkat(place->folder, name, unlink_flags));
    return -1;
}

int fs_make_folder(const struct fs_place *place, const struct fs_attributes *wanted, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_folder(place, "mkdir", err) < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(mkdirat(place->folder, place->name, fs_first_mode(wanted, 0777))) < 0)
        return err_sys(err, errno, "mkdir", place->path);
    return dress_new(place, place->name, AT_REMOVEDIR, wanted, err);
}

int fs_make_node(const struct fs_place *place, mode_t type, dev_t device, const struct fs_attributes *wanted,
                 struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_folder(place, "mknod", err) < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(mknodat(place->folder, place->name, type | fs_first_mode(wanted, 0666), device)) < 0)
        return err_sys(err, errno, "mknod", place->path);
    return dress_new(place, place->name, 0, wanted, err);
}

static int move_into_place(const struct fs_place *place, const char *temporary, struct err *err)
{
    if (TEMP_FAILURE_RETRY(renameat(place->folder, temporary, place->folder, place->name)) == 0)
        return 0;
    int cause = errno;
    (void)TEMP_FAILURE_RETRY(unlinkat(place->folder, temporary, 0));
    return err_sys(err, cause, "rename onto", place->path);
}

int fs_make_symlink(struct arena *arena, const struct fs_place *place, const char *target,
                    const struct fs_attributes *wanted, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_folder(place, "symlink", err) < 0)
        return -1;
    const char *name = place->exists ? fs_scratch_name(arena, place->real) : place->name;
    if (TEMP_FAILURE_RETRY(symlinkat(target, place->folder, name)) < 0)
        return err_sys(err, errno, "symlink", place->path);
    if (dress_new(place, name, 0, wanted, err) < 0)
        return -1;
    return place->exists ? move_into_place(place, name, err) : 0;
}

int fs_make_hardlink(struct arena *arena, const struct fs_place *place, const struct fs_place *target, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_folder(place, "link", err) < 0 || fs_need_existing(target, "link to", err) < 0)
        return -1;
    if (place->exists && fs_same_file(&place->status, &target->status))
        return 0;
    const char *name = place->exists ? fs_scratch_name(arena, place->real) : place->name;
    if (TEMP_FAILURE_RETRY(linkat(target->folder, target->name, place->folder, name, 0)) < 0)
        return err_sys(err, errno, "link", place->path);
    return place->exists ? move_into_place(place, name, err) : 0;
}

int fs_remove(const struct fs_place *place, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (!place->exists)
        return 0;
    if (TEMP_FAILURE_RETRY(unlinkat(place->folder, place->name, fs_is_folder(place) ? AT_REMOVEDIR : 0)) < 0 &&
        errno != ENOENT)
        return err_sys(err, errno, "remove", place->path);
    return 0;
}

static int remove_visited(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    return fs_remove(place, err);
}

int fs_check_removable(struct arena *arena, const struct fs_place *place, struct err *err)
{
    if (!fs_is_folder(place))
        return 0;
    if (fs_check_expendable(arena, place, "remove", err) < 0)
        return -1;
    const char *mount = fs_mount_below(arena, place->real);
    if (mount)
        return err_set(err, "remove %s: a filesystem is mounted at %s", place->path, mount);
    return 0;
}

int fs_remove_tree(struct arena *arena, const struct fs_place *place, struct err *err)
{
    struct fs_failures failures = { 0 };
    if (fs_check_removable(arena, place, err) < 0)
        return -1;
    if (fs_is_folder(place))
        fs_walk_all(arena, place, &(struct fs_visitor){ .leave = remove_visited }, &failures, err);
    /* If another program has removed the folder itself, that is as good. */
    if (failures.count > 0 && !fs_is_gone(failures.first.errnum))
        return fs_failures_report(&failures, err);
    return fs_remove(place, err);
}

int fs_rename(const struct fs_place *from, const struct fs_place *to, struct err *err)
{
    FS_WORKING_ON(to->real);
    if (fs_need_existing(from, "rename", err) < 0 || fs_need_folder(to, "rename onto", err) < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(renameat(from->folder, from->name, to->folder, to->name)) == 0)
        return 0;
    int cause = errno;
    return err_sys(err, cause, arena_printf(err->arena, "rename %s to", from->path), to->path);
}

int fs_set_times(const struct fs_place *place, const struct timespec times[2], struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_existing(place, "set the times of", err) < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(utimensat(place->folder, place->name, times, AT_SYMLINK_NOFOLLOW)) < 0)
        return err_sys(err, errno, "set the times of", place->path);
    return 0;
}
