/* The ring of recent jobs, and the file that keeps it. */
#include "agent/daemon/seen.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/private.h"

/* The file is this line, then the ring's slots in the host's byte order. */
#define HEADER "pinch seen 1\n"
#define HEADER_SIZE (sizeof HEADER - 1)
#define JID_DIGITS 20

static size_t slots_used(const struct seen *seen)
{
    return seen->count < SEEN_JOBS_MAX ? (size_t)seen->count : SEEN_JOBS_MAX;
}

static bool save_slots(const struct seen *seen, size_t first, size_t count)
{
    size_t size = count * sizeof *seen->jobs;
    return pwrite(seen->fd, seen->jobs + first, size, (off_t)(HEADER_SIZE + first * sizeof *seen->jobs)) ==
           (ssize_t)size;
}

static void save_whole(struct seen *seen)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    fd_close(&seen->fd);
    /* Its mode is no reason to give up a file that is our own. */
    if (access(seen->path, W_OK) < 0 && errno == EACCES)
        unlink(seen->path);
    if (fs_make_folders(path_dirname(arena, seen->path), 0700, &err) == 0)
        seen->fd = open(seen->path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (seen->fd >= 0 && write(seen->fd, HEADER, HEADER_SIZE) == HEADER_SIZE && save_slots(seen, 0, slots_used(seen)))
        return;
    log_debug("Cannot save %s: %s", seen->path, strerror(errno));
    fd_close(&seen->fd);
}

void seen_open(struct seen *seen, struct arena *arena, const char *path)
{
    *seen = (struct seen){ .path = arena_strdup(arena, path), .fd = -1 };
    seen->jobs = arena_array(arena, SEEN_JOBS_MAX, sizeof *seen->jobs);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char header[HEADER_SIZE];
    if (fd < 0 || read(fd, header, sizeof header) != sizeof header || memcmp(header, HEADER, sizeof header) != 0 ||
        read(fd, seen->jobs, SEEN_JOBS_MAX * sizeof *seen->jobs) < 0)
        return;
    /*
     * The file holds no count. The highest number that lies in its proper slot gives it, so a garbled slot is passed
     * over.
     */
    for (size_t slot = 0; slot < SEEN_JOBS_MAX; slot++) {
        uint64_t number = seen->jobs[slot].number;
        if (number > seen->count && number < INT64_MAX && (number - 1) % SEEN_JOBS_MAX == slot)
            seen->count = number;
    }
}

static struct seen_job describe(const char *jid, uint64_t key_tag, int64_t serial)
{
    struct seen_job job = { .key_tag = key_tag, .serial = (uint64_t)serial };
    unsigned char hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const unsigned char *)jid, strlen(jid));
    memcpy(&job.jid_hash, hash, sizeof job.jid_hash);
    /* Without its century, the time fits. */
    if (strspn(jid, "0123456789") == JID_DIGITS)
        job.jid_time = strtoull(jid + 2, NULL, 10);
    return job;
}

/*
 * A replay may be older than the ring. It then lies behind a job that we took, both by the master's count and by its
 * time. Neither is enough alone: the masters of a cluster share a key but not a count, and clocks step.
 */
static bool repeats(const struct seen_job *job, const struct seen_job *earlier)
{
    return job->jid_hash == earlier->jid_hash || (job->serial && job->key_tag == earlier->key_tag &&
                                                  job->serial <= earlier->serial && job->jid_time <= earlier->jid_time);
}

bool seen_admit(struct seen *seen, const char *jid, uint64_t key_tag, int64_t serial)
{
    struct seen_job job = describe(jid, key_tag, serial);
    for (size_t slot = 0; slot < slots_used(seen); slot++) {
        if (repeats(&job, &seen->jobs[slot]))
            return false;
    }
    size_t slot = (size_t)(seen->count % SEEN_JOBS_MAX);
    job.number = ++seen->count;
    seen->jobs[slot] = job;
    /* The cache may have been cleared under the daemon, and a write to the removed file would be lost. */
    struct stat file;
    bool intact =
        seen->fd >= 0 && fstat(seen->fd, &file) == 0 && file.st_nlink > 0 && file.st_size > (off_t)HEADER_SIZE;
    if (!intact || !save_slots(seen, slot, 1))
        save_whole(seen);
    return true;
}
