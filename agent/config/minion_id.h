/* The minion's id. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* Sets `id` in `opts` as Salt chooses it: the setting, else minion_id, else the host's name, kept with `remember`. */
int minion_id_choose(struct arena *arena, struct value *opts, bool remember, struct err *err);
