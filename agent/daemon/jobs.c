/* Queueing jobs, starting their workers and answering for those that die. */
#include "agent/daemon/jobs.h"

#include "agent/daemon/control.h"
#include "agent/daemon/execute.h"
#include "agent/daemon/records.h"
#include "agent/daemon/supervisor.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/job/opts.h"

#define FORK_AGAIN_MS 1000
/* How often to look at jobs that an earlier daemon started, which are not our children. */
#define RECORDS_LOOK_MS 1000
#define RECORDS_AT_ONCE 256

static void return_failure(struct supervisor *supervisor, const struct value *request, const char *master,
                           const char *jid, const char *message)
{
    AUTO_ARENA struct arena *arena = arena_new();
    log_error("Job %s (%s) failed: %s", jid, value_str(arena, dict_get(request, "fun")), message);
    if (execute_wants_return(request))
        outbox_return(supervisor, execute_failure(arena, value_copy(arena, request), message), master, jid);
    else
        record_remove(supervisor->opts, jid);
}

static bool has_place(const struct supervisor *supervisor, bool express)
{
    int64_t configured = opts_int(supervisor->opts, "process_count_max");
    int64_t places = configured > 0 ? configured : JOBS_RUNNING_DEFAULT;
    if (express)
        places = JOBS_EXPRESS_MAX;
    for (const struct peer *peer = supervisor->peers; peer; peer = peer->next) {
        /* A worker that has returned may only be waiting for the master's answer, so it gives up its place. */
        bool is_working = peer->role == ROLE_JOB && peer->pid && !peer->returned;
        if (is_working && peer->express == express)
            places--;
    }
    return places > 0;
}

static bool start(struct supervisor *supervisor, struct peer *job)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    if (supervisor->stopping || !supervisor_due(supervisor, supervisor->fork_due))
        return false;
    if (peer_start(supervisor, job, &err) == 0)
        return true;
    log_error("Job %s must wait: %s", job->jid, err.text);
    supervisor->fork_due = supervisor->now + FORK_AGAIN_MS;
    supervisor_again(supervisor);
    return false;
}

static void enqueue(struct supervisor *supervisor, struct peer *job)
{
    if (supervisor->waiting_count >= JOBS_WAITING_MAX || supervisor->waiting_bytes > JOBS_WAITING_BYTES_MAX) {
        const char *message = arena_printf(job->arena, "The job was not started: %zu others are waiting already.",
                                           supervisor->waiting_count);
        return_failure(supervisor, job->request, job->master, job->jid, message);
        peer_free(job);
        return;
    }
    /* The record is left unlocked, so that the next daemon reports the job if this one ends first. */
    AUTO_CLOSE int record = record_save(supervisor->opts, job->request, job->master ? job->master : "", 0);
    struct peer **place = &supervisor->waiting;
    /* An express job goes behind the other express jobs, and any other job to the end. */
    while (*place && (!job->express || (*place)->express))
        place = &(*place)->next;
    job->next = *place;
    *place = job;
    supervisor->waiting_count++;
    supervisor->waiting_bytes += arena_used(job->arena);
}

void jobs_accept(struct supervisor *supervisor, const struct value *request, const char *master)
{
    struct peer *job = peer_new(ROLE_JOB);
    job->request = value_copy(job->arena, request);
    job->jid = value_str(job->arena, dict_get(job->request, "jid"));
    job->master = master ? arena_strdup(job->arena, master) : NULL;
    job->express = execute_is_express(request);
    /* Ordinary jobs start in the order of their arrival, even when a place has just come free. */
    bool may_pass = job->express || !supervisor->waiting;
    if (!may_pass || !has_place(supervisor, job->express) || !start(supervisor, job))
        enqueue(supervisor, job);
}

struct value *jobs_own_request(struct arena *arena, const char *function, struct value *arg)
{
    /* A job id is the time, so two requests in the same microsecond would share one. */
    static char last_jid[32];
    const char *jid;
    do
        jid = job_new(arena, NULL, NULL)->jid;
    while (text_equal(jid, last_jid));
    strncpy(last_jid, jid, sizeof last_jid - 1);
    struct value *request = dict_new(arena);
    dict_set_string(request, "fun", function);
    dict_set(request, "arg", arg ? arg : list_new(arena));
    dict_set_string(request, "jid", jid);
    return request;
}

static void left_queue(struct supervisor *supervisor, const struct peer *job)
{
    supervisor->waiting_count--;
    supervisor->waiting_bytes -= arena_used(job->arena);
}

static struct peer *find(struct peer *first, const char *jid)
{
    while (first && !text_equal(first->jid, jid))
        first = first->next;
    return first;
}

static bool is_ours(const struct supervisor *supervisor, const char *jid)
{
    return find(supervisor->peers, jid) || find(supervisor->waiting, jid) ||
           outbox_has_return(&supervisor->outbox, jid);
}

/* Answers for the jobs of an earlier daemon whose workers have ended without a result. */
static void follow_records(struct supervisor *supervisor)
{
    AUTO_ARENA struct arena *arena = arena_new();
    size_t count;
    const struct record *records = records_read(arena, supervisor->opts, &count);
    supervisor->records_due = INT64_MAX;
    supervisor->outbox.spool_due = 0;
    for (const struct record *record = records; record < records + count; record++) {
        if (is_ours(supervisor, record->jid) || (record->alive && !record->master))
            continue;
        const char *message = "The job was not started: the daemon ended while it was waiting.";
        if (record->pid)
            message = arena_printf(arena,
                                   "The job's worker (pid %d) ended without a result, after a restart of the "
                                   "daemon or the host.",
                                   (int)record->pid);
        if (record->alive || supervisor->outbox.count >= RECORDS_AT_ONCE)
            supervisor->records_due = supervisor->now + RECORDS_LOOK_MS;
        else if (record->master)
            return_failure(supervisor, record->request, record->master, record->jid, message);
        else
            record_remove(supervisor->opts, record->jid);
    }
}

void jobs_turn(struct supervisor *supervisor)
{
    /* A record is as safe as the spool, so it stays until there is a master to tell. */
    const struct uplink *uplink = supervisor_uplink(supervisor, NULL);
    while ((!uplink || uplink_can_send(uplink)) && supervisor_due(supervisor, supervisor->records_due))
        follow_records(supervisor);
    for (struct peer **place = &supervisor->waiting; *place;) {
        struct peer *job = *place;
        struct peer *behind = job->next;
        if (has_place(supervisor, job->express) && start(supervisor, job)) {
            *place = behind;
            left_queue(supervisor, job);
        } else if (job->express) {
            /* The ordinary jobs behind it have places of their own. */
            place = &job->next;
        } else {
            break;
        }
    }
}

void jobs_returned(struct supervisor *supervisor, struct peer *job, const struct value *load)
{
    job->returned = true;
    if (!value_is(load, V_DICT)) {
        jobs_settle(supervisor, job->jid);
        return;
    }
    outbox_return(supervisor, load, job->master, job->jid);
    if (!job->master)
        outbox_share(supervisor, load, NULL);
}

void jobs_died(struct supervisor *supervisor, struct peer *job, const char *cause)
{
    job->returned = true;
    return_failure(supervisor, job->request, job->master, job->jid,
                   arena_printf(job->arena, "The job's worker (pid %d) %s.", (int)job->pid, cause));
}

void jobs_settle(struct supervisor *supervisor, const char *jid)
{
    struct peer *job = find(supervisor->peers, jid);
    record_remove(supervisor->opts, jid);
    if (job && job->wire.fd >= 0)
        wire_send(&job->wire, CONTROL_SETTLED, NULL, 0);
}

bool jobs_cancel(struct supervisor *supervisor, const char *jid)
{
    struct peer **place = &supervisor->waiting;
    while (*place && !text_equal((*place)->jid, jid))
        place = &(*place)->next;
    struct peer *job = *place;
    if (!job)
        return false;
    *place = job->next;
    left_queue(supervisor, job);
    return_failure(supervisor, job->request, job->master, job->jid, "The job was not started: it was cancelled.");
    peer_free(job);
    return true;
}

static void describe_peers(struct value *jobs, const struct peer *first, const char *jid)
{
    for (const struct peer *job = first; job; job = job->next) {
        if (job->role != ROLE_JOB || (jid && !text_equal(job->jid, jid)))
            continue;
        /* Null keeps the record of a job that has returned from listing it as running. */
        if (job->returned)
            dict_set(jobs, job->jid, value_null());
        else
            dict_set(jobs, job->jid, record_describe(jobs->arena, job->request, job->pid));
    }
}

struct value *jobs_describe(struct supervisor *supervisor, struct arena *arena, const char *jid)
{
    struct value *jobs = dict_new(arena);
    describe_peers(jobs, supervisor->peers, jid);
    describe_peers(jobs, supervisor->waiting, jid);
    size_t count = 0;
    const struct record *records = NULL;
    /* The master polls for single jobs often, and one that is found already spares the disk. */
    if (!jid || jobs->length == 0)
        records = records_read(arena, supervisor->opts, &count);
    for (size_t index = 0; index < count; index++) {
        const struct record *record = &records[index];
        if (record->alive && !dict_get(jobs, record->jid) && (!jid || text_equal(record->jid, jid)))
            dict_set(jobs, record->jid, record_describe(arena, record->request, record->pid));
    }
    struct value *jids = dict_keys(arena, jobs);
    struct value *described = list_new(arena);
    list_sort(jids);
    LIST_EACH (known, jids) {
        if (!value_is_none(dict_lookup(jobs, known)))
            list_add(described, dict_lookup(jobs, known));
    }
    return described;
}
