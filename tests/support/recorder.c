/*
 * Records which states and functions run, each as an empty file in RUN_RECORD. The linker's --wrap puts it into the
 * sanitizer build, so that the shipped program holds no hook for it.
 */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "states/core/function.h"
#include "states/core/state.h"

#define FUNCTIONS_MAX 4096

extern const struct registered_table *const functions_start[] __asm__("__start_pinch_functions");
extern const struct registered_table *const functions_end[] __asm__("__stop_pinch_functions");

const void *real_find(registry_bound start, registry_bound end, const char *name) __asm__("__real_registry_find");
const void *recording_find(registry_bound start, registry_bound end, const char *name) __asm__("__wrap_registry_find");
struct outcome real_apply(struct plan *plan) __asm__("__real_plan_apply");
struct outcome recording_apply(struct plan *plan) __asm__("__wrap_plan_apply");

static void record(const struct job *job, const char *sort, const char *name)
{
    /* A rehearsal would report the file as a change. */
    if (job->rehearsal)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s-%s", RUN_RECORD, sort, name);
    /* It needs no descriptor, and is no call that a test counts or makes fail. */
    (void)mknod(path, S_IFREG | 0644, 0);
}

static int recording_run(struct call *call, const void *args, struct value **ret, struct err *err)
{
    call->function = real_find(functions_start, functions_end, call->function->name);
    record(call->job, "function", call->function->name);
    return call->function->run(call, args, ret, err);
}

/* For a function, gives a copy of its row that runs through recording_run. */
const void *recording_find(registry_bound start, registry_bound end, const char *name)
{
    static struct function copies[FUNCTIONS_MAX];
    const void *row = real_find(start, end, name);
    if (!row || start != functions_start)
        return row;
    const struct function *function = row;
    struct function *copy = copies;
    while (copy->name && copy->name != function->name)
        copy++;
    *copy = *function;
    copy->run = recording_run;
    return copy;
}

/* A dry run does not count, and neither does a state that fails while it is planned. */
struct outcome recording_apply(struct plan *plan)
{
    if (plan->state)
        record(plan->job, "state", plan->state->name);
    return real_apply(plan);
}
