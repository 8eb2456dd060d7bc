/* Execution functions: what `salt '*' test.ping`, `pinch call` and a template's salt['x.y'] run. */
#pragma once

#include "common/base/registry.h"
#include "states/core/params.h"
#include "states/host/host.h"
#include "states/job/job.h"
#include "states/job/module.h"

/* How far functions may call one another, as through templates and nested state runs. */
#define FUNCTION_DEPTH_MAX 64

/* Salt's functions behave by who calls: cmd.run uses a shell for the first only, and only that one sees masks. */
enum call_origin {
    ORIGIN_USER, /* the master, the command line or the schedule */
    ORIGIN_TEMPLATE,
    ORIGIN_STATE, /* module.run, a check, or pinch's own code */
};

struct call {
    struct job *job;
    struct arena *arena; /* where the result goes */
    struct host *host;
    const struct function *function;
    enum call_origin origin;
};

struct function {
    const char *name;
    /* `args` is the struct that the signature fills. `*ret` starts as null. */
    int (*run)(struct call *call, const void *args, struct value **ret, struct err *err);
    struct signature signature;
    const char *doc;
    const char *outputter; /* such as "highstate"; NULL for the default */
    int variant;           /* tells rows that share a `run` apart */
    /* It only reads, and what it reads is the running system. In a rehearsal, the outside answers it. */
    bool asks_running_host;
};

#define REGISTER_FUNCTIONS(table) REGISTER_TABLE("pinch_functions", table)

/* A built-in function, or NULL. */
const struct function *function_find(const char *name);
/* Of all built-in functions, sorted. */
struct value *function_names(struct arena *arena);

struct invocation {
    const char *name;
    const struct value *positional, *keywords; /* either may be NULL */
    enum call_origin origin;
};

/*
 * The one way to call a function by name, whoever asks. An unknown name is ERR_UNAVAILABLE, wrong arguments are
 * ERR_USAGE. The result may share values with the arguments, pillar and grains.
 */
int function_call(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                  struct err *err);

/* The code of a call that gave `result`: the job's own, or failure when the result says that it failed. */
int function_retcode(const struct job *job, const struct value *result);
