/* pinch.undo and pinch.history. */
#include "states/core/function.h"
#include "states/modules/pinch/history.h"
#include "states/modules/pinch/undo.h"

static const struct param undo_params[] = {
    PARAM(undo_request, jid, P_STRING, .doc = "The job to take back; by default the latest that is not undone."),
    PARAM(undo_request, force, P_BOOL, .doc = "Restore a file also when it has changed since."),
    PARAM_NAMED(undo_request, dry_run, "test", P_BOOL, .alias = "dry_run", .doc = "Only report what would happen."),
};

static int pinch_undo(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return undo_run(call->host, bound, ret, err);
}

static int pinch_history(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return history_list(call->job, call->arena, ret, err);
}

static const struct function undo_functions[] = {
    { "pinch.undo", pinch_undo, SIGNATURE(undo_request, undo_params), .doc = "Take back the file changes of a job." },
    { "pinch.history", pinch_history, .doc = "List the jobs that changed this host, the newest first." },
};
REGISTER_FUNCTIONS(undo_functions);
