/* revert_after: taking a run back when the master cannot be reached after it. */
#include "agent/daemon/revert.h"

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
#include "states/engine/run.h"
#include "states/engine/traits.h"
#include "states/host/journal/journal.h"
#include "states/job/conceal/conceal.h"
#include "states/modules/pinch/undo.h"
#include "states/tree/compile/graph.h"

#define FOLDER "revert"
#define REPORT_FUNCTION "pinch.revert_after"
#define TRY_MS_MAX 10000
#define PAUSE_SECONDS 0.5

struct guard {
    /* {jid, seconds, services}. Each service has the tags of the changed states that it watches, or null. */
    struct value *terms;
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

static void note_service(struct state_run *run, const struct value *low)
{
    struct job *job = run->job;
    struct guard *guard = JOB_CACHE(job, struct guard);
    if (!guard->terms || !chunk_has_trait(job->arena, low, STATE_RESTARTS_SERVICE))
        return;
    const struct value *watched = run_changed_watches(job, job->arena);
    bool listens = text_starts_with(dict_text(low, "__id__", ""), "listener_");
    if (!listens && watched->length == 0)
        return;
    struct value *services = dict_child(guard->terms, "services");
    const char *name = value_str(job->arena, dict_get(low, "name"));
    LIST_EACH (chunk, watched)
        list_add_string(dict_child_list(services, name), concealed_tag(job->arena, chunk_tag(job->arena, chunk)->text));
    if (listens)
        dict_set(services, name, value_null());
    struct err err = { .arena = job->arena };
    if (save_guard(job, guard, &err) < 0)
        log_error("%s", err.text);
}

static const struct run_observer revert_observers[] = {
    { "revert_after", .begin = begin_run, .state_begin = note_service },
};
REGISTER_RUN_OBSERVERS(revert_observers);

void revert_resume(struct supervisor *supervisor)
{
    AUTO_ARENA struct arena *arena = arena_new();
    const char *folder = stored_path(arena, supervisor->opts, FOLDER);
    const struct value *names = stored_names(arena, folder);
    LIST_EACH (name, names) {
        struct value *request = jobs_own_request(arena, REPORT_FUNCTION, NULL);
        dict_set_string(request, "guard", path_join(arena, folder, name->text));
        dict_set_bool(request, "return_job", false);
        jobs_accept(supervisor, request, NULL);
    }
}

bool revert_is_resumed(struct job *job)
{
    const char *path = dict_get(job->request, "tgt") ? NULL : dict_text(job->request, "guard", NULL);
    AUTO_CLOSE int fd = path ? stored_open(path) : -1;
    if (fd >= 0 && stored_lock(fd)) {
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

static struct value *restart_services(struct job *job, const struct value *services, const struct value *restored)
{
    struct value *outcomes = dict_new(job->arena);
    /* The tags were masked at different times, when different secrets were known. */
    struct value *tags = list_new(job->arena);
    LIST_EACH (tag, restored)
        list_add_string(tags, concealed_tag(job->arena, value_str(job->arena, tag)));
    DICT_EACH (service, services) {
        bool affected = value_is_none(service->value) && list_length(restored) > 0;
        LIST_EACH (tag, service->value)
            affected |= list_contains_text(tags, concealed_tag(job->arena, value_str(job->arena, tag)));
        struct err err = { .arena = job->arena };
        struct value *arguments = list_of_strings(job->arena, value_str(job->arena, service->key), NULL);
        struct value *outcome;
        if (!affected)
            continue;
        if (function_call(job, job->arena, &(struct invocation){ "service.restart", arguments, NULL, ORIGIN_STATE },
                          &outcome, &err) < 0)
            outcome = value_string(job->arena, err.text);
        dict_put(outcomes, service->key, outcome);
    }
    return outcomes;
}

static struct value *take_back(struct job *job, const struct value *terms)
{
    struct arena *arena = job->arena;
    struct err err = { .arena = arena };
    struct undo_request request = { .jid = dict_text(terms, "jid", "") };
    const char *cause = arena_printf(arena, "The master could not be reached within %g seconds after job %s.",
                                     dict_number(terms, "seconds", 0), request.jid);
    struct value *report;
    if (undo_run(&(struct host){ .job = job, .arena = arena }, &request, &report, &err) == 0) {
        dict_set(report, "restarted", restart_services(job, dict_get(terms, "services"), dict_get(report, "states")));
        dict_set(report, "comment", value_printf(arena, "%s Its file changes were taken back.", cause));
    } else {
        report = dict_new(arena);
        dict_set_string(report, "jid", request.jid);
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
    job->request = jobs_own_request(job->arena, REPORT_FUNCTION,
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
