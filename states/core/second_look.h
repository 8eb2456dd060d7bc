/*
 * After a state has changed the host it plans once more, and fails if work remains. So a tool that reports success and
 * does nothing, or a planner that misreads its own work, cannot pass for success.
 */
#pragma once

#include "states/core/plan.h"

/* plan_apply, and then the second look. `planner` and `args` are those that made the plan. */
struct outcome plan_apply_and_look_again(struct plan *plan, state_planner *planner, const void *args);
