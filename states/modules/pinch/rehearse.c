/* pinch.rehearse. Salt's own minion has no function of this name, so it cannot take the call for a real run. */
#include "states/core/function.h"

struct rehearse_args {
    struct value *mods;
    struct value *keywords;
};

static const struct param rehearse_params[] = {
    PARAM(rehearse_args, mods, P_ANY, .doc = "SLS names or globs. Without any, the highstate."),
    PARAM_NAMED(rehearse_args, keywords, "kwargs", P_KEYWORDS, .doc = "Options of state.apply."),
};

/* By way of state.apply, so that a policy that denies it denies this too. */
static int pinch_rehearse(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct rehearse_args *args = bound;
    struct value *keywords = value_shallow_copy(call->arena, args->keywords);
    if (args->mods)
        dict_set(keywords, "mods", args->mods);
    dict_set_bool(keywords, "test", true);
    dict_set_bool(keywords, "rehearse", true);
    struct invocation apply = { "state.apply", NULL, keywords, call->origin };
    return function_call(call->job, call->arena, &apply, ret, err);
}

static const struct function rehearse_functions[] = {
    { "pinch.rehearse", pinch_rehearse, SIGNATURE(rehearse_args, rehearse_params), .outputter = "highstate",
      .doc = "Apply states in a throwaway copy of the host, and list the files that change." },
};
REGISTER_FUNCTIONS(rehearse_functions);
