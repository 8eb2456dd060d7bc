/* How the engine hands a run to the code that rehearses, which lies above it. */
#pragma once

#include "common/base/registry.h"
#include "states/job/job.h"

/* Gives a state run's results, or its errors. */
typedef int rehearsal_work(void *context, struct value **ret, struct err *err);

struct rehearser {
    const char *name;
    /* Has `work` done in a throwaway copy of the host, and nowhere else. */
    int (*rehearse)(struct job *job, struct arena *arena, bool lists_all_paths, rehearsal_work *work, void *context,
                    struct value **ret, struct err *err);
};

/* There is exactly one: the program does not link without it. */
#define REGISTER_REHEARSER(row) REGISTER_ROW("pinch_rehearser", row)
