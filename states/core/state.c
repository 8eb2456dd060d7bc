#include "states/core/state.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "states/core/keywords.h"
#include "states/facts/grains/grains.h"
#include "states/host/policy/policy.h"
#include "states/host/spawn.h"
#include "states/host/turn.h"
#include "states/python/python.h"

/* The linker provides the section's bounds under these names. */
extern const struct registered_table *const tables_start[] __asm__("__start_pinch_states") __attribute__((weak));
extern const struct registered_table *const tables_end[] __asm__("__stop_pinch_states") __attribute__((weak));

const struct state *state_find(const char *name)
{
    return registry_find(tables_start, tables_end, name);
}

struct value *state_names(struct arena *arena)
{
    return registry_names(tables_start, tables_end, arena);
}

struct signature state_signature(const struct state *state)
{
    struct signature signature = state->signature;
    signature.other_names = keyword_names;
    return signature;
}

bool state_module_reacts(struct job *job, const struct value *low)
{
    static const char *const reacting[] = { "cmd", "event", "module", "mount", "pkg", "service", "test" };
    const char *module = dict_text(low, "state", "");
    for (size_t index = 0; index < ARRAY_LENGTH(reacting); index++) {
        if (strcmp(reacting[index], module) == 0)
            return true;
    }
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    const char *name = arena_printf(scratch, "%s.%s", module, dict_text(low, "fun", ""));
    const char *reaction = arena_printf(scratch, "%s.mod_watch", module);
    /* For a state of Salt's library or of an extension, only Python knows. */
    bool is_known = state_find(name) || python_claims(job, PYTHON_STATES, name);
    return is_known ? python_claims(job, PYTHON_STATES, reaction) : python_or_builtin_has(job, PYTHON_STATES, reaction);
}

static int make_plan(struct plan *plan, const struct state_call *call, struct err *err)
{
    struct binding binding;
    struct signature signature = state_signature(plan->state);
    if (params_bind(plan->arena, call->name, &signature, NULL, call->arguments, &binding, err) < 0)
        return -1;
    list_extend(plan->warnings, binding.warnings);
    state_planner *planner = call->watch && plan->state->watch ? plan->state->watch : plan->state->plan;
    if (plan_make(plan, planner, binding.args, err) < 0)
        return -1;
    if (!plan->managed.first && plan->state->manages)
        plan_manages(plan, plan->state->manages, dict_text(call->arguments, "name", ""), NULL);
    return 0;
}

/* Values stay out, since some are secrets. */
static void log_plan(const struct plan *plan)
{
    if (!log_enabled(LEVEL_DEBUG))
        return;
    for (const struct effect *managed = plan->managed.first; managed; managed = managed->next)
        log_debug("%s manages %s", plan->state->name, thing_label(plan->arena, &managed->thing));
    for (const struct step *step = plan->first; step; step = step->next) {
        for (const struct effect *effect = step->effects.first; effect; effect = effect->next)
            log_debug("%s plans to change %s%s", plan->state->name, thing_label(plan->arena, &effect->thing),
                      effect_inverse(effect) == INVERSE_NONE ? ", which cannot be taken back" : "");
    }
}

static struct outcome try_state(struct job *job, struct arena *arena, const struct state_call *call)
{
    struct err err = { .arena = arena };
    struct plan *plan = plan_new(job, arena, call->low);
    if (policy_check_state(call->name, &err) < 0 || spawn_scope_check(job, arena, &err) < 0)
        return plan_failure(plan, &err);
    /* An earlier state may have synced custom grains that cannot load. */
    if (job->run && grains_check_complete(job, &err) < 0)
        return plan_failure(plan, &err);
    plan->state = state_find(call->name);
    if (!plan->state || python_claims(job, PYTHON_STATES, call->name))
        return python_state(job, arena, call);
    if (make_plan(plan, call, &err) < 0)
        return plan_failure(plan, &err);
    log_plan(plan);
    return call->dry_run ? plan_describe(plan) : plan_apply(plan);
}

struct outcome state_call(struct job *job, struct arena *arena, const struct state_call *call)
{
    struct outcome outcome = try_state(job, arena, call);
    for (int tries = 0; turn_start_over(job, outcome.verdict == VERDICT_FAILED, &tries);) {
        /* The steps that ran before the outdated edit are not planned again, but they did change the host. */
        struct value *changes = outcome.changes;
        outcome = try_state(job, arena, call);
        dict_merge(changes, outcome.changes);
        outcome.changes = changes;
    }
    return outcome;
}
