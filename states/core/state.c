/* Finding a state, planning it, and describing or applying the plan. */
#include "states/core/state.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "states/core/held.h"
#include "states/core/keywords.h"
#include "states/core/lookup.h"
#include "states/core/second_look.h"
#include "states/host/policy/policy.h"
#include "states/host/spawn.h"
#include "states/host/turn.h"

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
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    const char *module = dict_text(low, "state", "");
    const char *name = arena_printf(scratch, "%s.%s", module, dict_text(low, "fun", ""));
    const char *reaction = arena_printf(scratch, "%s.mod_watch", module);
    const struct state *state = lookup_state(job, name);
    if (state && state->watch)
        return true;
    /* Salt's library is asked for a reaction only when it also serves the state. */
    if (state || lookup_tree_has(job, NAME_STATE, name))
        return lookup_tree_has(job, NAME_STATE, reaction);
    return lookup_exists(job, NAME_STATE, reaction);
}

static int make_plan(struct plan *plan, const struct state_call *call, const struct binding *binding, struct err *err)
{
    list_extend(plan->warnings, binding->warnings);
    state_planner *planner = plan->state->plan;
    if (call->watch && plan->state->watch)
        planner = plan->state->watch;
    if (plan_make(plan, planner, binding->args, err) < 0)
        return -1;
    /* A planner that has not said what it manages leaves that to its row and the state's name. */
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
    if (job->run && python_bridge()->check_grains(job, &err) < 0)
        return plan_failure(plan, &err);
    plan->state = lookup_state(job, call->name);
    if (!plan->state)
        return python_bridge()->state(job, arena, call);

    struct signature signature = state_signature(plan->state);
    struct failed_call attempt = { NAME_STATE, call->name, &signature, .keywords = call->arguments };
    struct binding binding;
    attempt.was_bound = params_bind(arena, call->name, &signature, NULL, call->arguments, &binding, &err) == 0;
    if (!attempt.was_bound || make_plan(plan, call, &binding, &err) < 0) {
        if (lookup_hands_over(job, arena, &attempt, &err))
            return python_bridge()->state(job, arena, call);
        return plan_failure(plan, &err);
    }
    log_plan(plan);
    if (call->dry_run)
        return plan_describe(plan);
    /* A reaction acts each time that it is planned. */
    if (call->watch)
        return plan_apply(plan);
    return plan_apply_and_look_again(plan, plan->state->plan, binding.args);
}

struct outcome state_call(struct job *job, struct arena *arena, const struct state_call *call)
{
    struct holding outer = held_begin(job, arena);
    struct outcome outcome = try_state(job, arena, call);
    for (int tries = 0; turn_start_over(job, outcome.verdict == VERDICT_FAILED, &tries);) {
        /* The steps that ran before the outdated edit are not planned again, but they did change the host. */
        struct value *changes = outcome.changes;
        outcome = try_state(job, arena, call);
        dict_merge(changes, outcome.changes);
        outcome.changes = changes;
    }
    held_end(job, &outer);
    return outcome;
}
