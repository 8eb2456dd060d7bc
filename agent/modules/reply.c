/* Turning the outcome of a function's plan into Salt's {comment, result}. */
#include "agent/modules/reply.h"

#include "states/core/dry_run.h"

int reply_with_comment(struct arena *arena, struct value **ret, bool result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *ret = dict_new(arena);
    dict_set_string(*ret, "comment", arena_vprintf(arena, format, arguments));
    dict_set_bool(*ret, "result", result);
    va_end(arguments);
    return 0;
}

int plan_decline(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    plan->unchanged_comment = arena_vprintf(plan->arena, format, arguments);
    va_end(arguments);
    dict_set_bool(plan->extra, "result", false);
    return 0;
}

static int decline_step(struct host *host, struct step *step, struct err *err)
{
    dict_set_bool(step->plan->extra, "result", false);
    return 0;
}

int plan_decline_real_run(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    plan->comment = arena_vprintf(plan->arena, format, arguments);
    va_end(arguments);
    plan_check(plan, decline_step, NULL);
    return 0;
}

int reply_from_plan(struct call *call, state_planner *planner, const void *args, bool dry_run, struct value **ret,
                    struct err *err)
{
    struct plan *plan = plan_new(call->job, call->arena, NULL);
    if (plan_make(plan, planner, args, err) < 0)
        return -1;
    struct outcome outcome = plan_describe_or_apply(plan, dry_run);
    if (outcome.verdict == VERDICT_FAILED)
        return err_set_kind(err, outcome.failure, "%s", outcome.comment);
    reply_with_comment(call->arena, ret, true, "%s", outcome.comment);
    dict_update(*ret, outcome.extra);
    if (dict_length(outcome.changes) > 0)
        dict_set(*ret, "changes", outcome.changes);
    return 0;
}
