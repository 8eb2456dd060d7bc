/* The one spawner. States and functions reach it through states/host/spawn.h. */
#pragma once

#include <sys/types.h>

#include "common/err.h"
#include "common/value.h"

struct proc_spec {
    const struct value *argv; /* strings; the first is looked up in PATH */
    const struct value *env;  /* a dict laid over the inherited environment, or NULL; null removes a variable */
    const char *cwd;
    const char *user, *group;
    const struct value *input; /* for standard input, or NULL for /dev/null */
    double timeout;            /* seconds; 0 for none */
    bool merge_stderr;
    bool fixed_locale; /* for a tool whose output is parsed */
};

struct proc_result {
    pid_t pid;
    int status; /* the exit code, or minus the signal */
    bool timed_out;
    struct value *out, *err; /* strings, as written */
};

/* Fails only when the command cannot be started; its own failure is in `ret`. */
int proc_run(struct arena *arena, const struct proc_spec *spec, struct proc_result *ret, struct err *err);

/* Where a program is in PATH or the usual system folders, or NULL. */
const char *proc_which(struct arena *arena, const char *program);
