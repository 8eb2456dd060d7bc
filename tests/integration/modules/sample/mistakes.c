/* States and a function with the mistakes that the gate must catch in a new module. */
#include "states/kit/steps.h"
#include "states/kit/tool.h"

struct mistake_args {
    const char *name;
    struct value *args;
};

static int call_while_planning(struct plan *plan, const void *bound, struct err *err)
{
    const struct mistake_args *args = bound;
    struct invocation invocation = { .name = args->name, .positional = args->args, .origin = ORIGIN_STATE };
    struct value *answer;
    if (function_call(plan->job, plan->arena, &invocation, &answer, err) < 0)
        return -1;
    return plan_unchanged(plan, "%s answered", args->name);
}

static int touch(struct host *host, const char *path, struct err *err)
{
    return tool_run(host, WORDS(host->arena, "touch", path), NULL, err);
}

static int touch_step(struct host *host, struct step *step, struct err *err)
{
    return touch(host, step->data, err);
}

static int tool_in_a_check(struct plan *plan, const void *bound, struct err *err)
{
    const struct mistake_args *args = bound;
    plan_check(plan, touch_step, args->name);
    return 0;
}

/* A file's effect is meant for pinch's own writes, which meet the policy as they happen. */
static int tool_with_a_files_effect(struct plan *plan, const void *bound, struct err *err)
{
    const struct mistake_args *args = bound;
    plan_step(plan, effect_on_file(plan->arena, args->name, FS_FOLLOW, GATE_ENTRY), touch_step, args->name);
    return 0;
}

static int tool_in_a_function(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct mistake_args *args = bound;
    return touch(call->host, args->name, err);
}

static const struct param mistake_params[] = {
    PARAM(mistake_args, name, P_STRING, .required = true, .doc = "The function to call, or the file to touch."),
    PARAM(mistake_args, args, P_LIST, .doc = "The function's arguments."),
};

static const struct state mistaken_states[] = {
    { "sample.call_while_planning", call_while_planning, .signature = SIGNATURE(mistake_args, mistake_params) },
    { "sample.tool_in_a_check", tool_in_a_check, .signature = SIGNATURE(mistake_args, mistake_params) },
    { "sample.tool_with_a_files_effect", tool_with_a_files_effect,
      .signature = SIGNATURE(mistake_args, mistake_params) },
};
REGISTER_STATES(mistaken_states);

static const struct function mistaken_functions[] = {
    { "sample.tool_in_a_function", tool_in_a_function, .signature = SIGNATURE(mistake_args, mistake_params) },
};
REGISTER_FUNCTIONS(mistaken_functions);
