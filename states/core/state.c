#include "states/core/state.h"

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
    return planner(plan, binding.args, err);
}

/* A real run would be refused at the gate, which a dry run never reaches. */
static int foresee_refusal(const struct plan *plan, const struct state_call *call, struct err *err)
{
    const char *path = dict_text(call->arguments, "name", "");
    if (!plan->first || !policy_file() || !text_starts_with(call->name, "file.") || *path != '/')
        return 0;
    FS_PLACE(place);
    if (fs_locate(plan->arena, path, FS_NO_FOLLOW, &place, err) < 0)
        return -1;
    enum gate_scope scope = text_equal(call->name, "file.absent") ? GATE_TREE : GATE_ATTRIBUTES;
    return policy_check_place(plan->job, plan->arena, &place, scope, err);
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
    if (make_plan(plan, call, &err) < 0 || (call->dry_run && foresee_refusal(plan, call, &err) < 0))
        return plan_failure(plan, &err);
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
