/* The files `progress` and `undone` in a journal's folder. */
#include "states/modules/pinch/progress.h"

#include <fcntl.h>

#include "common/fs/path.h"
#include "common/fs/read.h"

#define PROGRESS_FILE "progress"
#define UNDONE_MARK "undone"

int progress_load(struct arena *arena, const struct history *history, struct progress *ret, struct err *err)
{
    const char *path = path_join(arena, history->folder, PROGRESS_FILE);
    size_t count = history->change_count;
    *ret = (struct progress){ .marks = arena_zero(arena, count + 1), .count = count, .dirty_from = count, .fd = -1 };
    struct stat status;
    if (!fs_peek(path, FS_NO_FOLLOW, &status) || status.st_size == 0)
        return 0;
    struct value *marks;
    if (fs_read_file(arena, path, count, &marks, err) < 0)
        return -1;
    memcpy(ret->marks, marks->text, marks->length);
    ret->saved_at = status.st_mtim;
    return 0;
}

enum progress_mark progress_of(const struct progress *progress, const struct origin *change)
{
    return progress->marks[change->index];
}

bool progress_is_done(const struct progress *progress, const struct origin *change)
{
    return progress_of(progress, change) >= MARK_TAKEN_BACK;
}

/* The folder's time is its place in the history, so each change to its entries is followed by this. */
static void keep_place(const char *folder, const struct stat *before)
{
    (void)utimensat(AT_FDCWD, folder, (struct timespec[]){ before->st_atim, before->st_mtim }, 0);
}

void progress_open(struct arena *arena, const struct history *history, struct progress *progress)
{
    struct stat status;
    if (!fs_peek(history->folder, FS_NO_FOLLOW, &status))
        return;
    progress->fd =
        open(path_join(arena, history->folder, PROGRESS_FILE), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    keep_place(history->folder, &status);
}

void progress_set(struct progress *progress, const struct origin *change, enum progress_mark mark)
{
    progress->marks[change->index] = (uint8_t)mark;
    if (change->index < progress->dirty_from)
        progress->dirty_from = change->index;
    if (change->index >= progress->dirty_to)
        progress->dirty_to = change->index + 1;
}

void progress_save(struct progress *progress)
{
    size_t from = progress->dirty_from;
    if (progress->fd < 0 || from >= progress->dirty_to)
        return;
    size_t length = progress->dirty_to - from;
    /* After a failure the range stays, so the file never has a later mark without an earlier one. */
    if (TEMP_FAILURE_RETRY(pwrite(progress->fd, progress->marks + from, length, (off_t)from)) != (ssize_t)length)
        return;
    progress->dirty_from = progress->count;
    progress->dirty_to = 0;
}

void progress_close(struct progress *progress)
{
    progress_save(progress);
    fd_close(&progress->fd);
}

int progress_finish(struct arena *arena, const struct history *history, struct err *err)
{
    struct stat status;
    if (!fs_peek(history->folder, FS_NO_FOLLOW, &status))
        return err_sys(err, errno, "stat", history->folder);
    const char *path = path_join(arena, history->folder, UNDONE_MARK);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return err_sys(err, errno, "create", path);
    unlink(path_join(arena, history->folder, PROGRESS_FILE));
    keep_place(history->folder, &status);
    return 0;
}

bool progress_has_begun(struct arena *arena, const char *folder)
{
    return fs_peek_type(path_join(arena, folder, PROGRESS_FILE), S_IFREG);
}

bool progress_is_finished(struct arena *arena, const char *folder)
{
    return fs_peek_type(path_join(arena, folder, UNDONE_MARK), S_IFREG);
}
