/* Finding and calling an execution function, past the policy and whoever serves it. */
#include "states/core/function.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "states/core/call_summary.h"
#include "states/core/dry_run_words.h"
#include "states/core/lookup.h"
#include "states/host/declare.h"
#include "states/host/journal/journal.h"
#include "states/host/policy/policy.h"
#include "states/host/spawn.h"
#include "states/host/turn.h"
#include "states/job/conceal/conceal.h"
#include "states/job/real_host.h"
#include "states/job/unsupported.h"

/* The linker provides the section's bounds under these names. */
extern const struct registered_table *const tables_start[] __asm__("__start_pinch_functions") __attribute__((weak));
extern const struct registered_table *const tables_end[] __asm__("__stop_pinch_functions") __attribute__((weak));

const struct function *function_find(const char *name)
{
    return registry_find(tables_start, tables_end, name);
}

struct value *function_names(struct arena *arena)
{
    return registry_names(tables_start, tables_end, arena);
}

/* Any call may name a sandbox. A function that takes whatever keywords it is given sees that one too. */
static const struct value *own_keywords(struct arena *arena, const struct function *function,
                                        const struct value *keywords)
{
    if (!dict_get(keywords, "sandbox"))
        return keywords;
    struct param rows[PARAMS_MAX];
    size_t count = params_flatten(&function->signature, rows);
    for (size_t index = 0; index < count; index++) {
        if (rows[index].type == P_KEYWORDS)
            return keywords;
    }
    struct value *others = value_shallow_copy(arena, keywords);
    dict_remove(others, "sandbox");
    return others;
}

static bool takes_argument(struct job *job, const char *name, const char *argument)
{
    const struct function *function = lookup_function(job, name);
    if (!function)
        return false;
    struct param rows[PARAMS_MAX];
    size_t count = params_flatten(&function->signature, rows);
    for (size_t index = 0; index < count; index++) {
        if (text_equal(rows[index].name, argument))
            return true;
    }
    return false;
}

/* Many functions pass over a keyword that they do not know, and would then run for real. */
static int check_rehearsal(struct job *job, const struct invocation *invocation, struct err *err)
{
    bool applies = invocation->origin == ORIGIN_USER || text_starts_with(invocation->name, "state.");
    if (applies && dict_flag(invocation->keywords, "rehearse", false) &&
        !takes_argument(job, invocation->name, "rehearse"))
        return err_set_kind(err, ERR_USAGE, "only a run of states can be rehearsed, so %s was not run",
                            invocation->name);
    return 0;
}

/* Likewise, and nothing would be taken back. A function in Python may have an argument of that name. */
static int check_atomic(struct job *job, const struct invocation *invocation, struct err *err)
{
    bool applies_states = text_starts_with(invocation->name, "state.");
    if (!dict_flag(invocation->keywords, "atomic", false) || takes_argument(job, invocation->name, "atomic"))
        return 0;
    if (applies_states || (invocation->origin == ORIGIN_USER && lookup_function(job, invocation->name)))
        return err_set_kind(err, ERR_USAGE,
                            "%s takes no 'atomic', so it was not run; for an atomic run, call "
                            "pinch.atomic without that argument",
                            invocation->name);
    return 0;
}

static int run_built_in(struct job *job, struct arena *arena, const struct function *function,
                        const struct invocation *invocation, const struct binding *binding, struct value **ret,
                        struct err *err)
{
    /* There are warnings only where a keyword is passed over. */
    if (binding->warnings && invocation->origin == ORIGIN_USER) {
        const char *trial = trial_among(arena, invocation->keywords, trial_declared(arena, &function->signature));
        if (trial)
            return err_set_kind(err, ERR_USAGE, "%s has no dry run and would ignore '%s', so it was not run",
                                function->name, trial);
    }
    LIST_EACH (warning, binding->warnings)
        log_warning("%s", warning->text);

    struct host host = { .job = job, .arena = arena };
    struct call call = { .job = job, .arena = arena, .host = &host, .function = function };
    call.origin = invocation->origin;
    /* A function has no plan, so its scope starts empty and it declares each effect as it goes. */
    struct effect_list effects = { 0 };
    struct effect_scope scope;
    int status = effect_scope_begin(&host, &scope, &effects, err);
    if (status == 0)
        status = function->run(&call, binding->args, ret, err);
    effect_scope_end(&host, &scope);
    return status;
}

static int dispatch(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                    struct err *err)
{
    const struct function *function = lookup_function(job, invocation->name);
    if (!function)
        return python_bridge()->function(job, arena, invocation, ret, err);
    if (function->asks_running_host && job->real_host->call)
        return job->real_host->call(job, arena, invocation, ret, err);

    struct failed_call call = { NAME_FUNCTION, function->name, &function->signature, invocation->positional,
                                .keywords = own_keywords(arena, function, invocation->keywords) };
    uint64_t changes_before = job->host_changes;
    struct binding binding;
    call.was_bound = params_bind(arena, call.name, call.signature, call.positional, call.keywords, &binding, err) == 0;
    if (call.was_bound && run_built_in(job, arena, function, invocation, &binding, ret, err) == 0)
        return 0;
    /* Once the built-in has changed something, the library would do that part of the work a second time. */
    if (job->host_changes == changes_before && lookup_hands_over(job, arena, &call, err))
        return python_bridge()->function(job, arena, invocation, ret, err);
    return -1;
}

/* Only here, where it leaves the job: templates, requisites and modules get the real values. */
static void conceal_answer(struct arena *arena, const char *name, int status, struct value **result, struct err *err)
{
    if (status < 0)
        err->text = concealed_text(err->arena, err->text);
    else if (text_starts_with(name, "state.") || text_starts_with(name, "pinch."))
        *result = concealed(arena, *result);
}

int function_call(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                  struct err *err)
{
    if (job->call_depth >= FUNCTION_DEPTH_MAX)
        return err_set(err, "calling %s: functions call one another more than %d deep", invocation->name,
                       FUNCTION_DEPTH_MAX);
    if (policy_check_function(invocation->name, err) < 0 || unsupported_check(job->opts, invocation->name, err) < 0)
        return -1;
    if (check_rehearsal(job, invocation, err) < 0 || check_atomic(job, invocation, err) < 0)
        return -1;
    struct value *result = value_null();
    struct spawn_scope outer = spawn_scope_confine(job, dict_get(invocation->keywords, "sandbox"));
    bool is_outermost = job->call_depth == 0 && invocation->origin == ORIGIN_USER;
    if (is_outermost) {
        conceal_pillar(job, job->pillar);
        journal_begin_call(job, invocation->name, call_summary(job->arena, invocation));
    }
    job->call_depth++;
    int status = dispatch(job, arena, invocation, &result, err);
    /* Another writer changed a file between reading and saving, so the call starts over on the new content. */
    for (int tries = 0; turn_start_over(job, status < 0, &tries);) {
        err_clear(err);
        result = value_null();
        status = dispatch(job, arena, invocation, &result, err);
    }
    job->call_depth--;
    *spawn_scope(job) = outer;
    if (is_outermost) {
        journal_end_call(job);
        conceal_answer(arena, invocation->name, status, &result, err);
    }
    if (status < 0)
        return -1;
    *ret = result;
    return 0;
}

int function_retcode(const struct job *job, const struct value *result)
{
    /* Salt reads both keys of any function's result in this way. */
    const struct value *verdict = dict_get(result, "result");
    const struct value *success = dict_get(result, "success");
    bool failed = (verdict && !value_truthy(verdict)) || (success && !value_truthy(success));
    if (failed && job->retcode == RETCODE_OK)
        return RETCODE_FAILED;
    return job->retcode;
}
