/* The states saltutil.sync_all and its kin, which call the functions of the same names. */
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/core/state.h"

struct sync_state_args {
    const char *name;
    struct value *keywords;
};

static const struct param sync_state_params[] = {
    PARAM(sync_state_args, name, P_STRING, .doc = "Any name."),
    PARAM_NAMED(sync_state_args, keywords, "kwargs", P_KEYWORDS, .doc = "Arguments of the function."),
};

static int sync_step(struct host *host, struct step *step, struct err *err)
{
    const char *function = step->plan->state->name;
    const char *kind = text_after(function, "saltutil.sync_");
    struct invocation invocation = { function, NULL, step->data, ORIGIN_STATE };
    struct value *synced;
    if (function_call(host->job, host->arena, &invocation, &synced, err) < 0)
        return -1;
    if (text_equal(kind, "all")) {
        DICT_EACH (pair, synced) {
            if (value_truthy(pair->value))
                dict_put(step->changes, pair->key, pair->value);
        }
        step->comment = "Sync performed";
    } else if (value_truthy(synced)) {
        dict_set(step->changes, kind, synced);
        step->comment = arena_printf(step->plan->arena, "Updated %s.", kind);
    }
    if (!value_truthy(step->changes))
        step->comment = "No updates to sync";
    return 0;
}

static int plan_sync(struct plan *plan, const void *bound, struct err *err)
{
    const struct sync_state_args *args = bound;
    struct effect *call = effect_new(plan->arena, &call_kind, plan->state->name, NULL, NULL);
    struct step *step = plan_step(plan, call, sync_step, args->keywords);
    step->dry_comment = arena_printf(plan->arena, "%s would have been run", plan->state->name);
    return 0;
}

#define SYNC_STATE(kind, doc_)                                                                                         \
    {                                                                                                                  \
        "saltutil.sync_" kind, plan_sync, .signature = SIGNATURE(sync_state_args, sync_state_params), .doc = (doc_)    \
    }

static const struct state sync_states[] = {
    SYNC_STATE("all", "Fetch all of the tree's Python extensions."),
    SYNC_STATE("beacons", "Fetch the tree's _beacons."),
    SYNC_STATE("grains", "Fetch the tree's _grains."),
    SYNC_STATE("modules", "Fetch the tree's _modules."),
    SYNC_STATE("renderers", "Fetch the tree's _renderers."),
    SYNC_STATE("returners", "Fetch the tree's _returners."),
    SYNC_STATE("states", "Fetch the tree's _states."),
    SYNC_STATE("utils", "Fetch the tree's _utils."),
};
REGISTER_STATES(sync_states);
