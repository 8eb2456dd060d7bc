/* pinch.atomic: a run that takes itself back when a state fails. Salt's own minion refuses the name. */
#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/engine/internal.h"
#include "states/host/journal/journal.h"
#include "states/modules/pinch/undo.h"

#define RESULT_KEY "rollback_|-rollback_|-run_|-undone"

struct atomic_args {
    struct value *mods;
    struct value *test;
    struct value *keywords;
};

struct atomic_call {
    bool is_at_work;
};

static const struct param atomic_params[] = {
    PARAM(atomic_args, mods, P_ANY, .doc = "SLS names or globs. Without any, the highstate."),
    PARAM(atomic_args, test, P_ANY, .doc = "Make a dry run, which lists the states that could not be taken back."),
    PARAM_NAMED(atomic_args, keywords, "kwargs", P_KEYWORDS, .doc = "Options of state.apply."),
};

/* In the shape of a state's result, so that a stock master prints it. */
static struct value *add_result(struct state_run *run, bool succeeded, const char *comment)
{
    struct value *entry = dict_child(run->results, RESULT_KEY);
    dict_set_string(entry, "name", "run");
    dict_child(entry, "changes");
    dict_set_bool(entry, "result", succeeded);
    dict_set_string(entry, "comment", comment);
    dict_set_int(entry, "__run_num__", run->next_number++);
    dict_set_string(entry, "__id__", "rollback");
    return entry;
}

static void describe_states(struct buf *text, const char *heading, const struct value *states)
{
    if (list_length(states) > 0)
        buf_add_text(text, heading);
    LIST_EACH (state, states)
        buf_printf(text, "\n  %s: %s", dict_text(state, "function", ""), value_str(text->arena, dict_get(state, "id")));
}

static void describe_reasons(struct buf *text, const char *heading, const struct value *reasons)
{
    if (dict_length(reasons) > 0)
        buf_add_text(text, heading);
    DICT_EACH (pair, reasons)
        buf_printf(text, "\n  %s: %s", pair->key->text, value_str(text->arena, pair->value));
}

static const char *describe_rollback(struct arena *arena, const struct value *report)
{
    struct buf text = { .arena = arena };
    const char *jid = dict_text(report, "jid", "");
    const struct value *irreversible = dict_get(report, "irreversible");
    if (!dict_flag(report, "result", false))
        buf_printf(&text, "A state failed, and the rollback is NOT whole. 'pinch undo %s' goes on with it.", jid);
    else if (list_length(irreversible) > 0)
        buf_printf(&text, "A state failed, so job %s was taken back, except for the states below.", jid);
    else
        buf_printf(&text, "A state failed, so job %s was taken back.", jid);
    describe_reasons(&text, "\nRefused:", dict_get(report, "refused"));
    describe_reasons(&text, "\nKept:", dict_get(report, "kept"));
    describe_states(&text, "\nCannot be taken back:", irreversible);
    return buf_text(&text);
}

/* Nobody is there to tell a partial undo to go on, and the host is known to be broken as it is. */
static void roll_back(struct state_run *run)
{
    struct job *job = run->job;
    struct err err = { .arena = run->arena };
    struct undo_request request = { .jid = job->jid, .partial = true, .starts_stopped = true };
    struct value *report;
    if (undo_run(&(struct host){ .job = job, .arena = run->arena }, &request, &report, &err) == 0) {
        struct value *entry =
            add_result(run, dict_flag(report, "result", false), describe_rollback(run->arena, report));
        dict_set(entry, "changes", dict_get(report, "changes"));
        dict_set(entry, "refused", dict_get(report, "refused"));
        dict_set(entry, "kept", dict_get(report, "kept"));
        dict_set(entry, "irreversible", dict_get(report, "irreversible"));
    } else if (err.kind == ERR_MISSING) {
        add_result(run, true, "A state failed before anything had changed.");
    } else {
        add_result(run, false, arena_printf(run->arena, "A state failed, and so did the rollback: %s", err.text));
    }
    job->retcode = RETCODE_STATE_FAILED;
}

/* A result's key is MODULE_|-ID_|-NAME_|-FUNCTION. */
static struct value *summarize(struct arena *arena, const struct entry *result)
{
    const struct value *parts = text_split(arena, result->key->text, "_|-");
    struct value *state = dict_new(arena);
    dict_set(state, "function",
             value_printf(arena, "%s.%s", parts->items[0]->text, parts->items[parts->length - 1]->text));
    dict_set_string(state, "id", dict_text(result->value, "__id__", ""));
    return state;
}

static void list_irreversible(struct state_run *run)
{
    struct value *states = list_new(run->arena);
    DICT_EACH (result, run->results) {
        if (dict_flag(result->value, "irreversible", false))
            list_add(states, summarize(run->arena, result));
    }
    struct buf text = { .arena = run->arena };
    if (states->length == 0)
        buf_add_text(&text, "After a failure, every state could be taken back.");
    describe_states(&text, "After a failure, these states could not be taken back:", states);
    dict_set(add_result(run, true, buf_text(&text)), "irreversible", states);
}

static bool has_failure(const struct value *results)
{
    DICT_EACH (result, results) {
        if (result_verdict(result->value) == VERDICT_FAILED)
            return true;
    }
    return false;
}

static int begin_run(struct state_run *run, struct err *err)
{
    struct job *job = run->job;
    if (!JOB_CACHE(job, struct atomic_call)->is_at_work || run->outer)
        return 0;
    run->is_atomic = true;
    if (!run->dry_run && journal_check_writable(job, err) < 0)
        return err_note(err, "Refusing an atomic run");
    return 0;
}

/* The run still holds its lock here. */
static void end_run(struct state_run *run)
{
    if (!run->is_atomic || dict_length(run->results) == 0)
        return;
    if (run->dry_run)
        list_irreversible(run);
    else if (has_failure(run->results))
        roll_back(run);
}

static const struct run_observer atomic_observers[] = {
    { "atomic", .begin = begin_run, .end = end_run },
};
REGISTER_RUN_OBSERVERS(atomic_observers);

/* By way of state.apply, so that a policy that denies it denies this too. */
static int pinch_atomic(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct atomic_args *args = bound;
    struct job *job = call->job;
    if (dict_flag(args->keywords, "concurrent", false))
        return err_set_kind(err, ERR_USAGE, "an atomic run needs the run lock, so it cannot be concurrent");
    if (dict_flag(args->keywords, "rehearse", false))
        return err_set_kind(err, ERR_USAGE, "a rehearsal leaves nothing to take back, so it cannot be atomic");
    if (job->run || journal_has_changes(job))
        return err_set(err, "an atomic run needs a job of its own, since the whole job would be taken back");
    struct value *keywords = value_shallow_copy(call->arena, args->keywords);
    if (args->mods)
        dict_set(keywords, "mods", args->mods);
    if (args->test)
        dict_set(keywords, "test", args->test);
    struct invocation apply = { "state.apply", NULL, keywords, call->origin };
    JOB_CACHE(job, struct atomic_call)->is_at_work = true;
    journal_insist(job);
    int status = function_call(job, call->arena, &apply, ret, err);
    journal_stop_insisting(job);
    JOB_CACHE(job, struct atomic_call)->is_at_work = false;
    return status;
}

static const struct function atomic_functions[] = {
    { "pinch.atomic", pinch_atomic, SIGNATURE(atomic_args, atomic_params), .outputter = "highstate",
      .doc = "Apply states, stop at the first failure, and then take the run back." },
};
REGISTER_FUNCTIONS(atomic_functions);
