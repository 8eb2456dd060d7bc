/* How undo takes packages and holds back. */
#pragma once

#include "states/core/plan.h"

int packages_restore(struct plan *plan, const struct restoration *all, size_t count, struct err *err);
int hold_restore(struct plan *plan, const struct restoration *restoration, struct err *err);
int hold_resume(struct plan *plan, const struct restoration *restoration, struct err *err);
