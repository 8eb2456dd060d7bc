/* The journal holds an `undo` command as a thing whose earlier value says how to run it. */
#include "states/engine/reversal.h"

#include "common/base/text.h"
#include "states/core/function.h"
#include "states/engine/run.h"
#include "states/facts/grains/grains.h"
#include "states/host/declare.h"
#include "states/host/journal/effects.h"
#include "states/host/policy/policy.h"
#include "states/host/spawn.h"
#include "states/job/conceal/conceal.h"

/* The function that checks run too, so one entry of the policy covers both. */
#define RUNNER "cmd.retcode"

struct recorded_commands {
    int64_t count;
};

static int run_command(struct host *host, struct step *step, struct err *err)
{
    struct job *job = host->job;
    const struct value *stored = step->data;
    struct spawn_scope outer = *spawn_scope(job);
    LIST_EACH (sandbox, dict_get(stored, "sandboxes"))
        spawn_scope_confine(job, sandbox);
    struct invocation invocation = { RUNNER, NULL, dict_get(stored, "arguments"), ORIGIN_STATE };
    struct value *code;
    int outer_retcode = job->retcode;
    int status = function_call(job, host->arena, &invocation, &code, err);
    job->retcode = outer_retcode;
    *spawn_scope(job) = outer;
    if (status < 0 && dict_flag(stored, "secret", false))
        return err_set(err, "the command could not be started; the reason is left out, as it may hold a secret");
    if (status < 0)
        return -1;
    if (job->command_timed_out)
        return err_set(err, "the command timed out");
    if (value_is(code, V_INT) && code->integer != 0)
        return err_set(err, "the command ended with status %d", (int)code->integer);
    return 0;
}

static int check_policy(struct err *err)
{
    if (policy_check_command("undo", err) < 0)
        return -1;
    return policy_check_function(RUNNER, err);
}

static int plan_command(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    if (check_policy(err) < 0)
        return -1;
    struct effect *effect = effect_new(plan->arena, &command_kind, restoration->thing.name, NULL, NULL);
    plan_step(plan, effect, run_command, restoration->earlier)->always_acts = true;
    return 0;
}

/* The host cannot tell whether the command has run. Undo's record of its progress does. */
static int read_as_due(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                       struct err *err)
{
    *ret = value_bool(true);
    return 0;
}

const struct kind undo_kind = {
    .name = "undo",
    .inverse = INVERSE_RESTORE,
    .runs_scripts = true,
    .read = read_as_due,
    .restore = plan_command,
};
REGISTER_KIND(undo_kind);

int reversal_check(const struct value *low, struct err *err)
{
    const struct value *command = dict_get(low, "undo");
    if (value_is_none(command))
        return 0;
    if (!value_text(command))
        return err_set(err, "undo takes a command as text, not this %s", value_type_name(command));
    if (!*text_strip(err->arena, command->text))
        return err_set(err, "undo: the command is empty");
    return check_policy(err);
}

static void inherit(struct value *arguments, const struct value *low, const char *words)
{
    const struct value *excluded = dict_get(low, "cmd_opts_exclude");
    const struct value *names = text_words(arguments->arena, words);
    LIST_EACH (name, names) {
        struct value *value = dict_lookup(low, name);
        if (!value_is_none(value) && !value_equal(excluded, name) && !list_contains(excluded, name))
            dict_put(arguments, name, value);
    }
}

static struct value *describe_command(struct job *job, struct arena *arena, const struct state_call *call)
{
    const struct state *state = state_find(call->name);
    const struct spawn_scope *scope = spawn_scope(job);
    struct value *stored = dict_new(arena);
    struct value *arguments = dict_child(stored, "arguments");
    dict_set(arguments, "cmd", dict_get(call->low, "undo"));
    dict_set_bool(arguments, "python_shell", true);
    if (job_grain(job, "shell"))
        dict_set(arguments, "shell", job_grain(job, "shell"));
    if (scope->user)
        dict_set_string(arguments, "runas", scope->user);
    inherit(arguments, call->low, "cwd env prepend_path umask");
    /* Other states mean other things by these, such as a user's login shell or a file's group. */
    if (!state)
        inherit(arguments, call->low, "shell");
    else if (state->manages == &command_kind)
        inherit(arguments, call->low, "shell group clean_env timeout");
    if (scope->sandboxes)
        dict_set(stored, "sandboxes", value_copy(arena, scope->sandboxes));

    /* The job that runs it may not know the secrets of this one, and so could not mask them. */
    if (dict_flag(call->low, "no_log", false) || !value_equal(concealed(arena, arguments), arguments)) {
        dict_set_bool(stored, "secret", true);
        dict_set_bool(arguments, "ignore_retcode", true);
        dict_set_string(arguments, "output_loglevel", "quiet");
    }
    return stored;
}

int reversal_record(struct job *job, struct arena *arena, const struct state_call *call, struct err *err)
{
    if (!dict_text(call->low, "undo", NULL))
        return 0;
    const char *id = concealed_text(arena, dict_text(call->low, "__id__", ""));
    struct effect *effect = effect_new(arena, &undo_kind, id, describe_command(job, arena, call), NULL);
    effect->has_happened = true;
    /* States may share an ID. */
    effect->thing.where = dict_new(arena);
    dict_set_int(effect->thing.where, "number", ++JOB_CACHE(job, struct recorded_commands)->count);

    struct host host = { .job = job, .arena = arena };
    struct effect_list effects = { 0 };
    struct effect_scope scope;
    effect_list_add(&effects, effect);
    int status = effect_scope_begin(&host, &scope, &effects, err);
    effect_scope_end(&host, &scope);
    if (status == 0 && !job->run->outer)
        journal_state_has_inverse(job);
    return status;
}

/* What a called function will do is not known beforehand. */
static bool may_lack_inverse(const struct effect *effect)
{
    return effect_inverse(effect) == INVERSE_NONE || effect->thing.kind == &call_kind;
}

bool reversal_is_lacking(const struct value *low, const struct outcome *outcome)
{
    const struct plan *plan = outcome->plan;
    bool has_work = outcome->verdict == VERDICT_PENDING || dict_length(outcome->changes) > 0;
    if (!has_work || dict_text(low, "undo", NULL))
        return false;
    /* Python has no plan, and a command may have no steps yet, as when it waits for its user. */
    if (!plan || (plan->state && plan->state->manages == &command_kind))
        return true;
    for (const struct step *step = plan->first; step; step = step->next) {
        for (const struct effect *effect = step->effects.first; effect; effect = effect->next) {
            if (may_lack_inverse(effect))
                return true;
        }
    }
    return false;
}
