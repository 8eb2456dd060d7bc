/*
 * Byte 0 of the lock file is the lock itself. Each run, active or waiting, also holds the byte at its time of arrival,
 * and waits for all bytes before that one: so the queue is first come, first served, and no one keeps a list. These
 * are POSIX record locks, which the processes that a run forks do not inherit.
 */
#include "states/engine/lock.h"

#include <fcntl.h>
#include <time.h>

#include "common/clock.h"
#include "common/fs/private.h"
#include "common/text.h"

#define LOCK_NAME "state.lock"

struct run_lock {
    bool held;
    int fd;
};

static int lock_range(int fd, int command, short type, off_t start, off_t length)
{
    struct flock range = { .l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length };
    return (int)TEMP_FAILURE_RETRY(fcntl(fd, command, &range));
}

/* The number of other processes that hold a byte in [start, end). */
static int64_t count_holders(int fd, off_t start, off_t end)
{
    struct flock range = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = end - start };
    if (start >= end || fcntl(fd, F_GETLK, &range) < 0 || range.l_type == F_UNLCK)
        return 0;
    return 1 + count_holders(fd, start, range.l_start) +
           (range.l_len > 0 ? count_holders(fd, range.l_start + range.l_len, end) : 0);
}

static const char *describe_holder(struct arena *arena, int fd)
{
    char text[512];
    ssize_t length = pread(fd, text, sizeof text, 0);
    return length > 0 ? text_strip(arena, arena_copy(arena, text, (size_t)length)) : "Another state run is starting";
}

static void announce(const struct job *job, int fd, const char *function)
{
    struct tm utc = { 0 };
    char started[64] = "";
    const char *microseconds = strlen(job->jid) >= 20 ? strptime(job->jid, "%Y%m%d%H%M%S", &utc) : NULL;
    if (microseconds)
        strftime(started, sizeof started, "%Y, %b %d %H:%M:%S.", &utc);
    const char *text =
        arena_printf(job->arena, "The function \"%s\" is running as PID %d and was started at %s%.6s with jid %s\n",
                     function, (int)getpid(), started, microseconds ? microseconds : "", job->jid);
    /* A full disk must not stop the run that would clean it up. Emptying the file first would make ext4 flush it. */
    ssize_t written = pwrite(fd, text, strlen(text), 0);
    (void)!ftruncate(fd, written > 0 ? written : 0);
}

int run_lock_take(struct job *job, const char *function, int64_t queue, struct err *err)
{
    const char *path = job_own_path(job, job->arena, LOCK_NAME);
    if (fs_make_folders(job_own_path(job, job->arena, ""), 0700, err) < 0)
        return -1;
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    off_t arrival = 2 + (off_t)(clock_monotonic_seconds() * 1e6);
    int64_t ahead = count_holders(fd, 1, arrival);
    if (ahead > 0 && ahead >= queue)
        return err_set_kind(err, ERR_DENIED, "%s", describe_holder(err->arena, fd));
    if (lock_range(fd, F_SETLKW, F_WRLCK, arrival, 1) < 0 ||
        (queue > 0 && (lock_range(fd, F_SETLKW, F_RDLCK, 1, arrival - 1) < 0 ||
                       lock_range(fd, F_SETLK, F_UNLCK, 1, arrival - 1) < 0)) ||
        lock_range(fd, queue > 0 ? F_SETLKW : F_SETLK, F_WRLCK, 0, 1) < 0) {
        if (errno == EAGAIN || errno == EACCES)
            return err_set_kind(err, ERR_DENIED, "%s", describe_holder(err->arena, fd));
        return err_sys(err, errno, "lock", path);
    }
    announce(job, fd, function);
    *JOB_CACHE(job, struct run_lock) = (struct run_lock){ true, fd_take(&fd) };
    return 0;
}

void run_lock_release(struct job *job)
{
    struct run_lock *lock = JOB_CACHE(job, struct run_lock);
    if (lock->held)
        fd_close(&lock->fd);
    lock->held = false;
}

const char *run_lock_holder(struct job *job, struct arena *arena)
{
    /* Closing any descriptor of the file would free our own lock. */
    if (JOB_CACHE(job, struct run_lock)->held)
        return NULL;
    AUTO_CLOSE int fd = open(job_own_path(job, arena, LOCK_NAME), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    return fd >= 0 && count_holders(fd, 0, 1) > 0 ? describe_holder(arena, fd) : NULL;
}
