/* pinch.undo and pinch.history. */
#include "states/core/function.h"
#include "states/modules/pinch/history.h"
#include "states/modules/pinch/undo.h"

static const struct param undo_params[] = {
    PARAM(undo_request, jid, P_STRING, .doc = "The job to take back; by default the latest that is not undone."),
    PARAM(undo_request, force, P_BOOL, .doc = "Like partial, and restore also what has changed since."),
    PARAM_NAMED(undo_request, dry_run, "test", P_BOOL, .alias = "dry_run", .doc = "Only report what would happen."),
    PARAM(undo_request, partial, P_BOOL, .doc = "Take back what can be, although something is refused."),
};

struct history_args {
    const char *jid;
};

static const struct param history_params[] = {
    PARAM(history_args, jid, P_STRING, .doc = "Show what this job changed."),
};

static int pinch_undo(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return undo_run(call->host, bound, ret, err);
}

static int pinch_history(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct history_args *args = bound;
    if (args->jid)
        return history_show(call->job, call->arena, args->jid, ret, err);
    return history_list(call->job, call->arena, ret, err);
}

static const struct function undo_functions[] = {
    { "pinch.undo", pinch_undo, SIGNATURE(undo_request, undo_params), .doc = "Take back the changes of a job." },
    { "pinch.history", pinch_history, SIGNATURE(history_args, history_params),
      .doc = "List the jobs that changed this host, the newest first." },
};
REGISTER_FUNCTIONS(undo_functions);
