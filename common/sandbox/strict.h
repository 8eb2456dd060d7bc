/*
 * Putting a command into a strict sandbox, in the order in which the spawner calls these. They run in forks that end or
 * execute soon, so a failure leaves nothing to undo but what strict_end does.
 */
#pragma once

#include <sys/types.h>

#include "common/sandbox/cgroup.h"

struct strict {
    struct arena *arena;
    const struct sandbox *sandbox;
    uid_t uid; /* that the command will have */

    int landlock;
    bool user_namespace;
    struct cgroup cgroup;
    pid_t init;
    int to_init;
};

/* In the command's parent. Its next child lands in a new PID namespace. */
int strict_begin(struct strict *strict, struct err *err);

/* In that child, before it changes its user, and after. */
int strict_enter(const struct strict *strict, struct err *err);
int strict_seal(const struct strict *strict, struct err *err);

/* In the parent again: once the child has executed or failed, and once it has been reaped. */
void strict_started(const struct strict *strict);
void strict_end(const struct strict *strict, bool await_init);
