/*
 * Byte 0 of the lock file is the lock itself. Each run, active or waiting, also holds the byte at its time of arrival,
 * and waits for all bytes before that one: so the queue is first come, first served, and no one keeps a list. These
 * are POSIX record locks, which the processes that a run forks do not inherit.
 *
 * A run that seizes the lock holds byte 1, which comes before every arrival.
 *
 * The lock file lies in the cache. A run that cannot write there makes a spare one beside the pid file, and every run
 * takes each of the two that exists, in that order.
 */
#include "states/engine/lock.h"

#include <fcntl.h>
#include <signal.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "states/job/opts.h"

#define LOCK_NAME "state.lock"

/* When a run that is in the way gets each signal, and when it is given up on. */
#define SEIZE_TERM_MS 2000
#define SEIZE_KILL_MS 7000
#define SEIZE_END_MS 60000
#define SEIZE_PAUSE_SECONDS 0.05

struct run_lock {
    bool held;
    int fd, spare; /* each may be -1 */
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
    /* The kernel names any one lock in the range, so both sides of it remain. A length of 0 reaches to the end. */
    int64_t count = 1 + count_holders(fd, start, range.l_start);
    if (range.l_len > 0)
        count += count_holders(fd, range.l_start + range.l_len, end);
    return count;
}

static const char *describe_holder(struct arena *arena, int fd)
{
    char text[512];
    ssize_t length = pread(fd, text, sizeof text, 0);
    if (length > 0)
        return text_strip(arena, arena_copy(arena, text, (size_t)length));
    return "Another state run is starting";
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

static const char *spare_path(const struct job *job, struct arena *arena)
{
    const char *own = job_own_path(job, arena, LOCK_NAME);
    return arena_printf(arena, "%s/pinch-state-%.16s.lock", path_dirname(arena, opts_text(job->opts, "pidfile")),
                        digest_sha256(arena, own, strlen(own)));
}

static int create(const char *path, mode_t folder_mode, struct err *err)
{
    if (fs_make_folders(path_dirname(err->arena, path), folder_mode, err) < 0)
        return -1;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    return fd;
}

static int not_locked(int fd, const char *path, struct err *err)
{
    if (errno == EAGAIN || errno == EACCES)
        return err_set_kind(err, ERR_DENIED, "%s", describe_holder(err->arena, fd));
    return err_sys(err, errno, "lock", path);
}

/* The pid is the kernel's word on who holds the lock at this moment. It is 0 for another namespace's process. */
static pid_t pid_in_the_way(int fd, short type)
{
    struct flock range = { .l_type = type, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1 };
    if (fcntl(fd, F_GETLK, &range) < 0 || range.l_type == F_UNLCK)
        return 0;
    return range.l_pid;
}

static int seize(int fd, short type)
{
    int64_t start = clock_monotonic_ms();
    pid_t warned = 0;
    while (lock_range(fd, F_SETLK, type, 0, 1) < 0) {
        int64_t waited = clock_monotonic_ms() - start;
        if ((errno != EAGAIN && errno != EACCES) || waited > SEIZE_END_MS)
            return -1;
        pid_t holder = waited >= SEIZE_TERM_MS ? pid_in_the_way(fd, type) : 0;
        if (holder > 0 && holder != warned) {
            kill(holder, SIGTERM);
            log_warning("Ending the run with pid %d, which holds the run lock", (int)holder);
            warned = holder;
        } else if (holder > 0 && waited >= SEIZE_KILL_MS) {
            kill(holder, SIGKILL);
        }
        clock_sleep(SEIZE_PAUSE_SECONDS);
    }
    return 0;
}

/* Only a run that may queue waits for the lock. */
static int lock_first_byte(int fd, short type, int64_t queue)
{
    if (queue == RUN_QUEUE_SEIZE)
        return seize(fd, type);
    return lock_range(fd, queue > 0 ? F_SETLKW : F_SETLK, type, 0, 1);
}

static int await_earlier_runs(int fd, off_t arrival)
{
    if (lock_range(fd, F_SETLKW, F_RDLCK, 1, arrival - 1) < 0)
        return -1;
    return lock_range(fd, F_SETLK, F_UNLCK, 1, arrival - 1);
}

static int take_turn(int fd, const char *path, int64_t queue, struct err *err)
{
    off_t arrival = queue == RUN_QUEUE_SEIZE ? 1 : 2 + (off_t)(clock_monotonic_seconds() * 1e6);
    int64_t ahead = count_holders(fd, 1, arrival);
    if (ahead > 0 && ahead >= queue)
        return err_set_kind(err, ERR_DENIED, "%s", describe_holder(err->arena, fd));
    if (lock_range(fd, F_SETLKW, F_WRLCK, arrival, 1) < 0)
        return not_locked(fd, path, err);
    if (queue > 0 && await_earlier_runs(fd, arrival) < 0)
        return not_locked(fd, path, err);
    if (lock_first_byte(fd, F_WRLCK, queue) < 0)
        return not_locked(fd, path, err);
    return 0;
}

static int take_with_cache(struct run_lock *lock, const char *path, const char *spare, int64_t queue, struct err *err)
{
    if (take_turn(lock->fd, path, queue, err) < 0)
        return -1;
    lock->spare = open(spare, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (lock->spare < 0)
        return 0;
    return take_turn(lock->spare, spare, queue, err);
}

/* A read lock needs no writing, and excludes a run that found the cache writable. `err` says why this one does not. */
static int take_without_cache(struct run_lock *lock, const char *path, const char *spare, int64_t queue,
                              struct err *err)
{
    const char *cause = err->text;
    lock->spare = create(spare, 0755, err);
    if (lock->spare < 0)
        return err_note(err, "taking the lock of state runs: %s; and for a spare one", cause);
    err_clear(err);
    lock->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (lock->fd < 0 && errno != ENOENT && errno != ENOTDIR)
        return err_sys(err, errno, "open", path);
    if (lock->fd >= 0 && lock_first_byte(lock->fd, F_RDLCK, queue) < 0)
        return not_locked(lock->fd, path, err);
    return take_turn(lock->spare, spare, queue, err);
}

int run_lock_take(struct job *job, const char *function, int64_t queue, struct err *err)
{
    const char *path = job_own_path(job, job->arena, LOCK_NAME);
    const char *spare = spare_path(job, job->arena);
    struct run_lock lock = { .held = true, .fd = create(path, 0700, err), .spare = -1 };
    bool writable = lock.fd >= 0;
    int status;
    if (writable)
        status = take_with_cache(&lock, path, spare, queue, err);
    else
        status = take_without_cache(&lock, path, spare, queue, err);
    if (status < 0) {
        fd_close(&lock.fd);
        fd_close(&lock.spare);
        return -1;
    }
    if (writable)
        announce(job, lock.fd, function);
    if (lock.spare >= 0)
        announce(job, lock.spare, function);
    *JOB_CACHE(job, struct run_lock) = lock;
    return 0;
}

void run_lock_release(struct job *job)
{
    struct run_lock *lock = JOB_CACHE(job, struct run_lock);
    if (lock->held) {
        fd_close(&lock->spare);
        fd_close(&lock->fd);
    }
    lock->held = false;
}

static const char *holder_of(struct arena *arena, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (fd >= 0 && count_holders(fd, 0, 1) > 0)
        return describe_holder(arena, fd);
    return NULL;
}

const char *run_lock_holder(struct job *job, struct arena *arena)
{
    /* Closing any descriptor of the file would free our own lock. */
    if (JOB_CACHE(job, struct run_lock)->held)
        return NULL;
    const char *holder = holder_of(arena, spare_path(job, arena));
    if (holder)
        return holder;
    return holder_of(arena, job_own_path(job, arena, LOCK_NAME));
}
