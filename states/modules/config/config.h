#pragma once

#include "states/job/job.h"

/* As config.get: from the settings, the grains or the pillar, whichever has the key first. `*ret` may become NULL. */
int config_lookup(struct job *job, struct arena *arena, const char *key, struct value **ret, struct err *err);
