/* One job: a call from the master or the command line, and all that it leads to. It has a process to itself. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

struct effect_scope;
struct upstream;
struct state_run;
struct real_host;
struct rehearsal;

/* Salt's codes for a job's return. */
enum job_retcode {
    RETCODE_OK = 0,
    RETCODE_FAILED = 1, /* also a state tree that does not compile */
    RETCODE_STATE_FAILED = 2,
    RETCODE_PILLAR_FAILED = 5,
};

struct job {
    struct arena *arena;
    struct value *opts;        /* Salt's minion settings, defaults filled in and paths below root_dir */
    struct upstream *upstream; /* where files and pillar come from */
    const struct real_host *real_host;
    const char *jid;
    struct value *request; /* the job as the master published it, or NULL for a local call */

    /* NULL until first read: use job_grains and job_pillar. A daemon may hand in what it already has. */
    struct value *grains;
    struct value *pillar;
    bool ignores_pillar_errors; /* the run in progress was forced */

    struct state_run *run;       /* the innermost state run in progress, or NULL */
    struct rehearsal *rehearsal; /* set in the throwaway copy of the host that a rehearsal runs in */
    int retcode;                 /* a function sets this to report failure along with its result */
    unsigned call_depth;
    bool command_timed_out; /* the latest one did, which the 1 that cmd.retcode returns does not tell */

    struct effect_scope *effect_scope; /* of the innermost step or function at work, or NULL */
    bool is_planning;                  /* a state is deciding what to do, so the gate lets no change pass */

    /* Rises with each write and each command that may change the host, so a cache can tell that it may be stale. */
    uint64_t host_changes;
    uint64_t plain_writes; /* those of them that were writes to a file that holds no accounts */

    struct value *caches;
};

struct job *job_new(struct arena *arena, struct value *opts, struct upstream *upstream);

/* Memory that a family keeps for the length of the job, such as the package list. It starts zeroed. */
void *job_cache(struct job *job, const char *name, size_t size);
#define JOB_CACHE(job, type) ((type *)job_cache(job, #type, sizeof(type)))

/* A path under <cachedir>/pinch, where all of pinch's own files live. Makes no folder. */
const char *job_own_path(const struct job *job, struct arena *arena, const char *name);

/* How many seconds a file operation may go without an answer: for fs_stall_watch. */
double job_mount_timeout(const struct job *job);
