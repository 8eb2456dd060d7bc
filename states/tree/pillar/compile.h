/* Compiling pillar without a master. */
#pragma once

#include "states/job/upstream.h"

/* What a master would do, with this host's `pillar_roots`. */
int pillar_compile(struct arena *arena, const struct value *roots, const struct pillar_query *query, struct value **ret,
                   struct err *err);
