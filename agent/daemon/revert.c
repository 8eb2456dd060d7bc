/* revert_after: taking a run back when the master cannot be reached after it. */
#include "agent/daemon/revert.h"

#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "agent/daemon/control.h"
#include "agent/daemon/execute.h"
#include "agent/daemon/jobs.h"
#include "agent/daemon/stored.h"
#include "agent/daemon/supervisor.h"
#include "agent/session/master.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/core/function.h"
#include "states/engine/lock.h"
#include "states/engine/run.h"
#include "states/host/journal/journal.h"
#include "states/job/conceal/conceal.h"
#include "states/modules/pinch/undo.h"

#define FOLDER "revert"
#define TRY_MS_MAX 10000
#define PAUSE_SECONDS 0.5

struct guard {
    struct value *terms; /* {jid, seconds}; in a record of release 0.1 also `services` */
    struct spool_claim file;
};

static int save_guard(struct job *job, struct guard *guard, struct err *err)
{
    int fd;
    if (stored_save_locked(guard->file.path, stored_encode(job->arena, "guard", guard->terms), true, &fd, err) < 0)
        return err_note(err, "revert_after");
    fd_close(&guard->file.fd);
    guard->file.fd = fd;
    return 0;
}

static int begin_run(struct state_run *run, struct err *err)
{
    struct job *job = run->job;
    const struct value *given = dict_get(run->keywords, "revert_after");
    const struct channel *channel = master_channel(job->upstream);
    double seconds;
    if (value_is_none(given))
        return 0;
    if (!text_to_float(value_str(run->arena, given), &seconds) || !(seconds > 0 && seconds <= REVERT_SECONDS_MAX))
        return err_set(err, "revert_after must be a number of seconds, above 0 and at most %d", REVERT_SECONDS_MAX);
    if (run->dry_run || run->mock || job->rehearsal)
        return 0;
    if (!job->request || !channel || !control_parent())
        return err_set(err, "revert_after works only in a run that the daemon makes for its master");
    struct guard *guard = JOB_CACHE(job, struct guard);
    if (!guard->terms) {
        guard->terms = dict_new(job->arena);
        guard->file.fd = -1;
        guard->file.path =
            arena_printf(job->arena, "%s/%s", stored_path(job->arena, job->opts, FOLDER), nonce_new().text);
    }
    dict_set_string(guard->terms, "jid", job->jid);
    dict_set(guard->terms, "seconds", value_float(job->arena, seconds));
    journal_insist(job);
    return save_guard(job, guard, err);
}

static const struct run_observer revert_observers[] = {
    { "revert_after", .begin = begin_run },
};
REGISTER_RUN_OBSERVERS(revert_observers);

static void take_over(struct supervisor *supervisor, struct arena *arena, const char *path)
{
    struct value *request = jobs_own_request(arena, REVERT_FUNCTION, NULL);
    dict_set_string(request, "guard", path);
    dict_set_bool(request, "return_job", false);
    jobs_accept(supervisor, request, NULL);
}

/* With a `jid`, only those of that job. */
static void take_over_guards(struct supervisor *supervisor, const char *jid)
{
    AUTO_ARENA struct arena *arena = arena_new();
    const char *folder = stored_path(arena, supervisor->opts, FOLDER);
    const struct value *names = stored_names(arena, folder);
    LIST_EACH (name, names) {
        const char *path = path_join(arena, folder, name->text);
        AUTO_CLOSE int fd = jid ? stored_open(path) : -1;
        const struct value *terms = fd >= 0 ? dict_get(stored_read(arena, fd, path), "guard") : NULL;
        if (!jid || text_equal(dict_text(terms, "jid", NULL), jid))
            take_over(supervisor, arena, path);
    }
}

void revert_resume(struct supervisor *supervisor)
{
    take_over_guards(supervisor, NULL);
}

static const char *guard_taken_over(const struct value *request)
{
    return dict_get(request, "tgt") ? NULL : dict_text(request, "guard", NULL);
}

void revert_worker_died(struct supervisor *supervisor, const struct peer *worker, int status)
{
    const char *path = guard_taken_over(worker->request);
    /* One that crashed on a guard would crash again. */
    bool was_ended = WIFSIGNALED(status) && (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL);
    if (!path)
        take_over_guards(supervisor, worker->jid);
    else if (was_ended)
        take_over(supervisor, worker->arena, path);
}

bool revert_is_resumed(struct job *job)
{
    const char *path = guard_taken_over(job->request);
    AUTO_CLOSE int fd = path ? stored_open(path) : -1;
    /* A worker of an earlier daemon may still hold it, and nobody else would notice if that one were killed. */
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0 && stored_lock(fd)) {
        struct guard *guard = JOB_CACHE(job, struct guard);
        guard->terms = dict_get(stored_read(job->arena, fd, path), "guard");
        guard->file = (struct spool_claim){ .fd = fd_take(&fd), .path = path };
    }
    return path != NULL;
}

static bool daemon_hears_a_master(struct job *job, struct arena *arena, double seconds)
{
    struct err err = { .arena = arena };
    struct value *status = NULL;
    (void)control_ask(arena, job->opts, control_question(arena, "status"), seconds, &status, &err);
    LIST_EACH (master, dict_get(status, "masters")) {
        if (dict_flag(master, "connected", false))
            return true;
    }
    return false;
}

/* Over new connections, since those that are established may outlive a firewall's change. */
static bool reaches_master(struct job *job, const struct channel *usual, int64_t deadline)
{
    for (int64_t now; (now = clock_monotonic_ms()) < deadline; clock_sleep(PAUSE_SECONDS)) {
        AUTO_ARENA struct arena *arena = arena_scratch(job->arena);
        struct err err = { .arena = arena };
        struct channel channel = { .arena = arena, .opts = usual->opts, .session = usual->session };
        channel.deadline = deadline - now < TRY_MS_MAX ? deadline : now + TRY_MS_MAX;
        struct value *load = dict_new(arena);
        struct value *answer;
        dict_set_string(load, "cmd", "_file_envs");
        bool answered =
            channel_request(&channel, arena, load, &answer, &err) == 0 && channel_reaches_publishes(&channel);
        channel_disconnect(&channel);
        if (answered && daemon_hears_a_master(job, arena, (double)(channel.deadline - now) / 1000))
            return true;
    }
    return false;
}

/* The journals of release 0.1 hold no services. Its records name those that watched a change. */
static struct value *restart_recorded(struct job *job, const struct value *services)
{
    struct value *outcomes = dict_new(job->arena);
    DICT_EACH (service, services) {
        struct err err = { .arena = job->arena };
        struct value *arguments = list_of_strings(job->arena, value_str(job->arena, service->key), NULL);
        struct value *outcome;
        if (function_call(job, job->arena, &(struct invocation){ "service.restart", arguments, NULL, ORIGIN_STATE },
                          &outcome, &err) < 0)
            outcome = value_string(job->arena, err.text);
        dict_put(outcomes, service->key, outcome);
    }
    return outcomes;
}

/* The run in the way may be waiting for the very master that was lost. */
static int undo_first_in_line(struct job *job, const struct value *terms, struct value **ret, struct err *err)
{
    struct undo_request request = {
        .jid = dict_text(terms, "jid", ""), .partial = true, .starts_stopped = true, .holds_lock = true
    };
    if (run_lock_take(job, REVERT_FUNCTION, RUN_QUEUE_SEIZE, err) < 0)
        return -1;
    int status = undo_run(&(struct host){ .job = job, .arena = job->arena }, &request, ret, err);
    if (status == 0 && dict_get(terms, "services") && dict_length(dict_get(*ret, "changes")) > 0)
        dict_set(*ret, "restarted", restart_recorded(job, dict_get(terms, "services")));
    run_lock_release(job);
    return status;
}

static struct value *take_back(struct job *job, const struct value *terms)
{
    struct arena *arena = job->arena;
    struct err err = { .arena = arena };
    const char *jid = dict_text(terms, "jid", "");
    const char *cause = arena_printf(arena, "The master could not be reached within %g seconds after job %s.",
                                     dict_number(terms, "seconds", 0), jid);
    struct value *report;
    if (undo_first_in_line(job, terms, &report, &err) == 0) {
        const char *extent = dict_flag(report, "result", false) ? "Its changes" : "Only some of its changes";
        dict_set(report, "comment", value_printf(arena, "%s %s were taken back.", cause, extent));
    } else {
        report = dict_new(arena);
        dict_set_string(report, "jid", jid);
        dict_set_bool(report, "result", false);
        dict_set(report, "comment", value_printf(arena, "%s Nothing was taken back: %s", cause, err.text));
    }
    journal_close(job);
    log_error("%s", dict_text(report, "comment", ""));
    return concealed(arena, report);
}

struct value *revert_unless_reached(struct job *job, struct channel *channel)
{
    const struct guard *guard = JOB_CACHE(job, struct guard);
    if (!dict_get(guard->terms, "jid") || !channel->session)
        return NULL;
    journal_close(job);
    double seconds = dict_number(guard->terms, "seconds", 0);
    if (reaches_master(job, channel, clock_monotonic_ms() + (int64_t)(seconds * 1000)))
        return NULL;
    job->request = jobs_own_request(job->arena, REVERT_FUNCTION,
                                    list_of_strings(job->arena, dict_text(guard->terms, "jid", ""), NULL));
    struct value *load = execute_failure(job->arena, job->request, "");
    dict_set(load, "return", take_back(job, guard->terms));
    return load;
}

void revert_finish(struct job *job)
{
    struct guard *guard = JOB_CACHE(job, struct guard);
    if (guard->file.path)
        spool_remove(&guard->file);
}
