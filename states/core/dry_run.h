/* The one place where a function's `test` chooses between describing its plan and applying it. */
#pragma once

#include "states/core/plan.h"

static inline struct outcome plan_describe_or_apply(struct plan *plan, bool dry_run)
{
    if (dry_run)
        return plan_describe(plan);
    return plan_apply(plan);
}
