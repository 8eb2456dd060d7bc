/*
 * A turn is a POSIX record lock on one byte of an empty file, chosen by a hash of the subject. It needs no room on any
 * disk, ends with its process, and is out of reach of other users, who cannot open the file.
 */
#include "states/host/turn.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"

#define HOST_LOCK_FILE "/run/pinch-edits.lock"
#define OWN_LOCK_NAME "edits.lock"
#define BYTES_FOR_A_SUBJECT 256
#define PAUSE_MAX_MS 20
#define STAT_SIZE_MAX 4096

struct turn {
    bool held;
    int fd; /* -1 where no lock can be had: then only the check at the moment of writing is left */
    off_t byte;
    bool covers_reading;
    bool outdated;
};

static struct turn *turn_of(struct job *job)
{
    return JOB_CACHE(job, struct turn);
}

static off_t byte_for(const char *subject)
{
    uint64_t hash[2];
    crypto_generichash((unsigned char *)hash, sizeof hash, (const unsigned char *)subject, strlen(subject), NULL, 0);
    return (off_t)(hash[0] >> 16) * BYTES_FOR_A_SUBJECT;
}

/* Root's jobs share one file, whatever their settings and the state of their cache. */
static int open_lock_file(struct job *job, struct arena *scratch)
{
    int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
    int fd = geteuid() == 0 ? open(HOST_LOCK_FILE, flags, 0600) : -1;
    if (fd >= 0)
        return fd;
    const char *folder = job_own_path(job, scratch, "");
    FS_WORKING_ON(folder);
    if (fs_make_folders(folder, 0700, &(struct err){ .arena = scratch }) < 0)
        return -1;
    return open(job_own_path(job, scratch, OWN_LOCK_NAME), flags, 0600);
}

static pid_t parent_of(struct arena *scratch, pid_t pid)
{
    struct value *status;
    const char *path = arena_printf(scratch, "/proc/%d/stat", (int)pid);
    if (fs_read_file(scratch, path, STAT_SIZE_MAX, &status, &(struct err){ .arena = scratch }) < 0)
        return 0;
    /* The process's name may itself hold parentheses. The state and the parent's pid follow the last one. */
    const char *after_name = strrchr(status->text, ')');
    if (after_name)
        return (pid_t)strtol(after_name + strlen(") S "), NULL, 10);
    return 0;
}

static bool is_ancestor(struct arena *scratch, pid_t other)
{
    for (pid_t pid = parent_of(scratch, getpid()); pid > 0; pid = parent_of(scratch, pid)) {
        if (pid == other)
            return true;
    }
    return false;
}

/* The limit is on each holder, so that a long queue that moves is no failure. */
static int wait_for_byte(struct arena *scratch, int fd, off_t byte, const char *subject, struct err *err)
{
    pid_t holder = -1;
    double deadline = 0;
    for (;;) {
        struct flock range = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };
        if (fcntl(fd, F_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES) || fcntl(fd, F_GETLK, &range) < 0)
            return 0;
        if (range.l_type == F_UNLCK)
            continue;
        if (range.l_pid != holder) {
            holder = range.l_pid;
            deadline = clock_monotonic_seconds() + TURN_WAIT_SECONDS;
            /* That job waits for the command that started this one. Its descendants take turns on the next byte. */
            if (is_ancestor(scratch, holder)) {
                byte++;
                continue;
            }
        }
        if (clock_monotonic_seconds() > deadline)
            return err_set(err, "Gave up waiting to edit %s: the job with PID %d has been at it for %d seconds",
                           subject, (int)holder, TURN_WAIT_SECONDS);
        clock_sleep((1 + randombytes_uniform(PAUSE_MAX_MS)) / 1000.0);
    }
}

int turn_take(struct job *job, const char *subject, struct err *err)
{
    struct turn *turn = turn_of(job);
    off_t byte = byte_for(subject);
    if (turn->held && turn->byte == byte)
        return 0;
    turn_end(job);
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    AUTO_CLOSE int fd = open_lock_file(job, scratch);
    if (fd >= 0 && wait_for_byte(scratch, fd, byte, subject, err) < 0)
        return -1;
    *turn = (struct turn){ .held = true, .fd = fd_take(&fd), .byte = byte };
    return 0;
}

void turn_end(struct job *job)
{
    struct turn *turn = turn_of(job);
    if (turn->held)
        fd_close(&turn->fd);
    *turn = (struct turn){ 0 };
}

bool turn_covers_reading(struct job *job)
{
    return turn_of(job)->covers_reading;
}

int turn_outdated(struct job *job, const char *name, struct err *err)
{
    turn_of(job)->outdated = true;
    return err_set(err, "Refusing to save %s: another program changed it each time that it was being edited", name);
}

bool turn_start_over(struct job *job, bool failed, int *tries)
{
    struct turn *turn = turn_of(job);
    if (failed && turn->outdated && ++*tries < TURN_TRIES) {
        turn->outdated = false;
        turn->covers_reading = turn->fd >= 0;
        /* Jobs without a lock would meet again and again. */
        if (*tries > 1 || turn->fd < 0)
            clock_sleep(randombytes_uniform((uint32_t)(PAUSE_MAX_MS * *tries)) / 1000.0);
        return true;
    }
    /* The turn belongs to an outer call that is starting over, and that one will end it. */
    bool is_of_outer_call = turn->covers_reading && *tries == 0;
    if (!is_of_outer_call)
        turn_end(job);
    return false;
}
