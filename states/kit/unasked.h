/* States of a server in a rehearsal, which must not reach the host's server. */
#pragma once

#include "states/core/plan.h"

/* Plans a step that is only predicted, since nobody can know whether there is work to do. Returns 0. */
int plan_unasked(struct plan *plan, const struct kind *live_kind, const char *name, const char *server);
