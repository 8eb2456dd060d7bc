/* The marks of missing journals: empty files, whose time is the message. */
#include "states/host/journal/gap.h"

#include <fcntl.h>
#include <time.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/host/journal/store.h"
#include "states/job/opts.h"

#define INCOMPLETE_MARK "incomplete"
#define JID_MAX 256

static const char *mark_path(const struct job *job, struct arena *arena)
{
    return job_own_path(job, arena, "unrecorded");
}

/* For a cache that is read-only. The spare lock of state runs lies there too. */
static const char *spare_path(const struct job *job, struct arena *arena)
{
    const char *own = mark_path(job, arena);
    return arena_printf(arena, "%s/pinch-unrecorded-%.16s", path_dirname(arena, opts_text(job->opts, "pidfile")),
                        digest_sha256(arena, own, strlen(own)));
}

void gap_prepare(const struct job *job, struct arena *arena)
{
    /* It counts only once it is readable. */
    AUTO_CLOSE int fd = open(mark_path(job, arena), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IWUSR);
}

static int set_mark(const char *path, const char *jid, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    (void)fs_write_all(fd, jid, strlen(jid), path, err);
    /* The kernel's own time for files lags by a tick, and this one is compared with the journals' headers. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (fchmod(fd, 0600) < 0 || futimens(fd, (struct timespec[]){ now, now }) < 0)
        return err_sys(err, errno, "mark", path);
    return 0;
}

void gap_record(const struct job *job, struct arena *arena, const char *folder)
{
    struct err err = { .arena = arena };
    if (folder && set_mark(path_join(arena, folder, INCOMPLETE_MARK), "", &err) == 0)
        return;
    if (set_mark(mark_path(job, arena), job->jid, &err) == 0)
        return;
    const char *spare = spare_path(job, arena);
    if (fs_make_folders(path_dirname(arena, spare), 0755, &err) == 0 && set_mark(spare, job->jid, &err) == 0)
        return;
    if (store_exists(job, arena))
        log_warning("Undo will not know that job %s has no journal: %s", job->jid, err.text);
}

static struct gap read_mark(struct arena *arena, const char *path)
{
    struct gap gap = { 0 };
    struct stat status;
    if (!fs_peek(path, FS_NO_FOLLOW, &status) || status.st_mode != (S_IFREG | 0600) || status.st_uid != geteuid())
        return gap;
    gap.time = (double)status.st_mtime + (double)status.st_mtim.tv_nsec / 1e9;
    struct value *jid;
    if (status.st_size > 0 && fs_read_file(arena, path, JID_MAX, &jid, &(struct err){ .arena = arena }) == 0)
        gap.jid = jid->text;
    return gap;
}

struct gap gap_latest(const struct job *job, struct arena *arena)
{
    struct gap own = read_mark(arena, mark_path(job, arena));
    struct gap spare = read_mark(arena, spare_path(job, arena));
    return spare.time > own.time ? spare : own;
}

bool gap_is_in(const struct job *job, struct arena *arena, const char *folder, const char *jid)
{
    return fs_peek_type(path_join(arena, folder, INCOMPLETE_MARK), S_IFREG) ||
           text_equal(gap_latest(job, arena).jid, jid);
}
