/* The answers of the schedule.* and beacons.* functions, which make a plan and word its outcome as {comment, result}.
 */
#pragma once

#include "states/core/function.h"
#include "states/core/plan.h"

/* Sets *ret and returns 0. */
PRINTF_LIKE(4, 5) int reply_with_comment(struct arena *arena, struct value **ret, bool result, const char *format, ...);

/* For a planner: no work, and the result is False. Returns 0. */
PRINTF_LIKE(2, 3) int plan_decline(struct plan *plan, const char *format, ...);
/* The same for a real run only: Salt's dry run often answers before it looks, so the dry comment stands. */
PRINTF_LIKE(2, 3) int plan_decline_real_run(struct plan *plan, const char *format, ...);

/* Makes the plan, and describes or applies it. The plan's `extra` joins the answer, and so do changes, if any. */
int reply_from_plan(struct call *call, state_planner *planner, const void *args, bool dry_run, struct value **ret,
                    struct err *err);
