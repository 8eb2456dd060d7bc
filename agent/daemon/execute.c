/* Calling the functions of a published job, and building its return. */
#include "agent/daemon/execute.h"

#include "agent/config/arguments.h"
#include "agent/daemon/revert.h"
#include "agent/daemon/worker.h"
#include "agent/session/master.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/engine/run.h"
#include "states/facts/grains/grains.h"
#include "states/facts/pillar.h"
#include "states/job/conceal/conceal.h"
#include "states/job/unsupported.h"
#include "states/python/python.h"

#define BLACKOUT_MESSAGE                                                                                               \
    "Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains to resume operations. Only "          \
    "saltutil.refresh_pillar allowed in blackout mode."

struct result {
    struct value *value;
    int retcode;
    const char *outputter;
};

/*
 * These have places of their own, so that a busy minion still answers the master's polling and can be told to stop a
 * job.
 */
static bool is_express(const char *function)
{
    static const char *const names[] = {
        "test.ping",           "saltutil.find_job",      "saltutil.running",
        "saltutil.is_running", "saltutil.signal_job",    "saltutil.term_job",
        "saltutil.kill_job",   "saltutil.term_all_jobs", "saltutil.kill_all_jobs",
    };
    for (size_t index = 0; index < ARRAY_LENGTH(names); index++) {
        if (text_equal(function, names[index]))
            return true;
    }
    return false;
}

bool execute_is_express(const struct value *request)
{
    const char *function = dict_text(request, "fun", NULL);
    /* Jobs that wait for a lost master may hold all the other places. */
    return is_express(function) || text_equal(function, REVERT_FUNCTION);
}

/* Only a request that the master published has a target. The others are the daemon's own. */
bool execute_wants_return(const struct value *request)
{
    return dict_get(request, "tgt") || dict_flag(request, "return_job", true);
}

static bool is_scheduled(const struct value *request)
{
    return !dict_get(request, "tgt") && dict_get(request, "schedule");
}

static bool blacks_out(const struct value *flag, const struct value *whitelist, const char *function)
{
    return value_truthy(flag) && !list_contains_text(whitelist, function) && !value_is_text(whitelist, function);
}

static int check_blackout(struct job *job, const char *function, struct err *err)
{
    /* It is the way out of a blackout that the pillar declares. */
    if (text_equal(function, "saltutil.refresh_pillar"))
        return 0;
    /* The daemon has no pillar while the master fails to give one. What changes nothing need not wait for that. */
    struct value *pillar = job->pillar;
    const struct channel *channel = master_channel(job->upstream);
    bool reachable = channel && channel->session->signed_in;
    if (!pillar && reachable && !is_express(function) && job_pillar(job, &pillar, err) < 0)
        return err_note(err, "the pillar is needed to check minion_blackout");
    if (!is_express(function) && !channel && unsupported_check(job->opts, WORK_PILLAR, err) < 0)
        return err_note(err, "the pillar is needed to check minion_blackout");
    if (blacks_out(dict_get(pillar, "minion_blackout"), dict_get(pillar, "minion_blackout_whitelist"), function) ||
        blacks_out(job_grain(job, "minion_blackout"), job_grain(job, "minion_blackout_whitelist"), function))
        return err_set(err, BLACKOUT_MESSAGE);
    return 0;
}

/* An executor such as sudo changes how a job runs, so ignoring it would run the job otherwise than asked. */
static int check_executors(struct job *job, struct err *err)
{
    struct value *executors = dict_get(job->request, "module_executors");
    if (value_truthy(executors) && !value_is(executors, V_LIST))
        executors = list_of_strings(job->arena, value_str(job->arena, executors), NULL);
    LIST_EACH (executor, executors) {
        if (!value_is_text(executor, "direct_call"))
            return err_set(err, "Executor '%s' is not available", value_str(job->arena, executor));
    }
    return 0;
}

static struct result failed(struct job *job, const char *function, struct value *message)
{
    log_warning("Job %s (%s): %s", job->jid, function, message->text);
    return (struct result){ .value = message, .retcode = RETCODE_FAILED, .outputter = "nested" };
}

static struct result run_function(struct job *job, const char *name, const struct value *arg)
{
    struct arena *arena = job->arena;
    struct err err = { .arena = arena };
    if (check_blackout(job, name, &err) < 0 || check_executors(job, &err) < 0)
        return failed(job, name, value_printf(arena, "ERROR executing '%s': %s", name, err.text));

    struct value *positional;
    struct value *keywords;
    struct value *value;
    arguments_parse(arena, arg, !is_scheduled(job->request), &positional, &keywords);
    struct invocation invocation = { name, positional, keywords, ORIGIN_USER };
    const struct function *function = function_find(name);
    job->retcode = RETCODE_OK;
    if (function_call(job, arena, &invocation, &value, &err) < 0) {
        if (err.kind == ERR_UNAVAILABLE && !function)
            return failed(job, name, value_string(arena, err.text));
        if (err.kind == ERR_USAGE)
            return failed(job, name, value_printf(arena, "Passed invalid arguments to %s: %s", name, err.text));
        return failed(job, name, value_printf(arena, "ERROR: %s", err.text));
    }
    return (struct result){ value, function_retcode(job, value), function ? function->outputter : NULL };
}

static struct value *new_return(struct arena *arena, struct value *request)
{
    static const char *const echoed[] = { "user", "master_id", "schedule" };
    struct value *load = dict_new(arena);
    dict_set_string(load, "cmd", "_return");
    /* The master chooses the id of a job that it did not publish. */
    if (dict_get(request, "tgt"))
        dict_set(load, "jid", dict_get(request, "jid"));
    else if (value_is_text(dict_get(request, "return_job"), "nocache"))
        dict_set_string(load, "jid", "nocache");
    else
        dict_set_string(load, "jid", "req");
    struct value *function = dict_get(request, "fun");
    dict_set(load, "fun", function ? function : value_null());
    struct value *arguments = dict_get(request, "arg");
    dict_set(load, "fun_args", arguments ? concealed(arena, arguments) : list_new(arena));
    for (size_t index = 0; index < ARRAY_LENGTH(echoed); index++) {
        if (dict_get(request, echoed[index]))
            dict_set(load, echoed[index], dict_get(request, echoed[index]));
    }
    if (value_is(dict_get(request, "metadata"), V_DICT))
        dict_set(load, "metadata", dict_get(request, "metadata"));
    return load;
}

static struct value *single_return(struct arena *arena, struct value *request, struct result result)
{
    struct value *load = new_return(arena, request);
    dict_set(load, "return", result.value);
    dict_set_int(load, "retcode", result.retcode);
    dict_set_bool(load, "success", result.retcode == RETCODE_OK);
    if (result.outputter)
        dict_set_string(load, "out", result.outputter);
    return load;
}

struct value *execute_failure(struct arena *arena, struct value *request, const char *message)
{
    return single_return(arena, request, (struct result){ value_string(arena, message), RETCODE_FAILED, "nested" });
}

struct value *execute_abandon(struct job *job, const char *message)
{
    struct value *results = run_abandon(job, message);
    if (!results)
        return execute_failure(job->arena, job->request, arena_printf(job->arena, "ERROR: %s", message));
    return single_return(job->arena, job->request, (struct result){ results, job->retcode, "highstate" });
}

static void add_part(struct value *load, const char *key, const char *function, bool ordered, struct value *value)
{
    if (ordered)
        list_add(dict_child_list(load, key), value);
    else
        dict_set(dict_child(load, key), function, value);
}

/* A job of several functions, as from `salt '*' test.ping,test.echo`. One that fails does not stop the rest. */
static struct value *run_compound(struct job *job, const struct value *functions)
{
    struct value *load = new_return(job->arena, job->request);
    bool ordered = dict_flag(job->opts, "multifunc_ordered", false);
    LIST_EACH (function, functions) {
        const char *name = value_str(job->arena, function);
        struct result result = run_function(job, name, list_at(dict_get(job->request, "arg"), function_index));
        add_part(load, "return", name, ordered, result.value);
        add_part(load, "retcode", name, ordered, value_int(job->arena, result.retcode));
        add_part(load, "success", name, ordered, value_bool(result.retcode == RETCODE_OK));
    }
    return load;
}

static void fire_start_event(struct job *job)
{
    static const char *const echoed[] = { "jid", "fun", "tgt", "tgt_type", "user", "master_id", "metadata" };
    const char *id = value_str(job->arena, dict_get(job->opts, "id"));
    struct value *data = dict_new(job->arena);
    dict_set_string(data, "id", id);
    for (size_t index = 0; index < ARRAY_LENGTH(echoed); index++) {
        if (dict_get(job->request, echoed[index]))
            dict_set(data, echoed[index], dict_get(job->request, echoed[index]));
    }
    const char *tag = arena_printf(job->arena, "salt/job/%s/start/%s", job->jid, id);
    worker_send_event(job, master_event_load(job->arena, tag, data));
}

struct value *execute_request(struct job *job)
{
    const struct value *function = dict_get(job->request, "fun");
    const char *name = value_str(job->arena, function);
    log_at(execute_wants_return(job->request) ? LEVEL_INFO : LEVEL_DEBUG, "Running job %s for %s: %s", job->jid,
           dict_text(job->request, "user", "this minion"), name);
    if (dict_flag(job->request, "start_event", false))
        fire_start_event(job);
    if (list_length(function) > 0)
        return run_compound(job, function);
    return single_return(job->arena, job->request, run_function(job, name, dict_get(job->request, "arg")));
}

static void run_returner(struct job *job, const char *name, struct value *load)
{
    struct err err = { .arena = job->arena };
    if (python_return(job, name, load, &err) == 0)
        return;
    log_error("The returner %s did not get job %s: %s", name, job->jid, err.text);
    struct value *data = dict_new(job->arena);
    dict_set_string(data, "jid", job->jid);
    dict_set_string(data, "returner", name);
    dict_set_string(data, "error", err.text);
    worker_send_event(job, master_event_load(job->arena, "pinch/returner/failed", data));
}

void execute_returners(struct job *job, struct value *load)
{
    if (!dict_get(load, "fun"))
        return;
    struct value *names = list_new(job->arena);
    const char *setting = is_scheduled(job->request) ? "schedule_returner" : "return";
    const struct value *sources[] = { dict_get(job->request, "ret"), dict_get(job->opts, setting) };
    for (size_t index = 0; index < ARRAY_LENGTH(sources); index++) {
        const struct value *source = sources[index];
        list_extend(names, value_text(source) ? text_split(job->arena, source->text, ",") : source);
    }
    static const char *const passed_on[] = { "ret_config", "ret_kwargs" };
    for (size_t index = 0; index < ARRAY_LENGTH(passed_on); index++) {
        if (dict_get(job->request, passed_on[index]))
            dict_set(load, passed_on[index], dict_get(job->request, passed_on[index]));
    }
    /* A returner gets the job's own id and the minion's, which the master would otherwise fill in. */
    dict_remove(load, "cmd");
    dict_set_string(load, "jid", job->jid);
    dict_set(load, "id", dict_get(job->opts, "id"));
    struct value *done = list_new(job->arena);
    LIST_EACH (name, names) {
        if (value_truthy(name) && !list_contains(done, name))
            run_returner(job, value_str(job->arena, name), load);
        list_add(done, name);
    }
}
