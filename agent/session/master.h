/* The master as a job's upstream. */
#pragma once

#include "states/upstream/upstream.h"

/* For `pinch call` without --local. It connects and signs in when it is first asked for something. */
struct upstream *master_upstream(struct arena *arena, struct value *opts);
