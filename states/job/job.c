/* Making a job, and what it keeps for its length. */
#include "states/job/job.h"

#include <sys/time.h>
#include <time.h>

#include "common/fs/stall.h"
#include "states/job/opts.h"
#include "states/job/real_host.h"

#define RECENT_COUNT 127

/* Each state asks for the same few caches dozens of times. Their names are literals, so an address stands for one. */
static struct recent_cache {
    const struct job *job;
    const struct value *caches;
    const char *name;
    void *object;
} recent_caches[RECENT_COUNT];

/* Salt's job ids are the time in UTC, to the microsecond. */
static const char *jid_now(struct arena *arena)
{
    struct timeval now;
    struct tm utc;
    char seconds[32];
    gettimeofday(&now, NULL);
    strftime(seconds, sizeof seconds, "%Y%m%d%H%M%S", gmtime_r(&now.tv_sec, &utc));
    return arena_printf(arena, "%s%06ld", seconds, (long)now.tv_usec);
}

struct job *job_new(struct arena *arena, struct value *opts, struct upstream *upstream)
{
    struct job *job = ARENA_NEW(arena, struct job);
    job->arena = arena;
    job->opts = opts;
    job->upstream = upstream;
    job->real_host = &real_host_direct;
    job->jid = jid_now(arena);
    job->caches = dict_new(arena);
    /* An earlier job may have had this address. */
    memset(recent_caches, 0, sizeof recent_caches);
    return job;
}

/* Each module keeps its own zeroed struct here by name, so that struct job need not know of it. */
void *job_cache(struct job *job, const char *name, size_t size)
{
    static const struct object_class cache_class = { .name = "cache" };
    struct recent_cache *recent = &recent_caches[(uintptr_t)name % RECENT_COUNT];
    if (recent->name == name && recent->job == job && recent->caches == job->caches)
        return recent->object;
    struct value *cache = dict_get(job->caches, name);
    if (!cache) {
        cache = value_object(job->arena, &cache_class, arena_zero(job->arena, size));
        dict_set(job->caches, name, cache);
    }
    *recent = (struct recent_cache){ job, job->caches, name, cache->object };
    return cache->object;
}

const char *job_own_path(const struct job *job, struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/pinch/%s", opts_text(job->opts, "cachedir"), name);
}

double job_mount_timeout(const struct job *job)
{
    double seconds = dict_number(dict_get(job->opts, "pinch"), "mount_timeout", 0);
    return seconds > 0 ? seconds : FS_STALL_SECONDS;
}
