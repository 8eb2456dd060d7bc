/* Inside the spawner: a command with every name resolved, so that starting it takes system calls only. */
#pragma once

#include <linux/filter.h>

#include "common/proc/proc.h"

struct identity {
    bool change;
    uid_t uid;
    gid_t gid, *groups;
    size_t group_count;
};

struct launch {
    struct arena *arena;
    const struct proc_spec *spec;
    const char *program;
    char **argv, **envp;
    char **script_argv;              /* for a program that has no #! line */
    char **helper_argv;              /* when pinch-sandbox is to execute it, or NULL */
    const struct sock_fprog *filter; /* of the default sandbox, or NULL */
    struct identity identity;
    int fds[PROC_CHANNEL_FD + 1]; /* what the command gets under each number; the channel may be -1 */
    void *stack;                  /* KEEPER_STACK_SIZE bytes that outlive the keeper, or NULL to fork it */
};

#define KEEPER_STACK_SIZE ((size_t)64 << 10)

/* Fills all but `fds` and `stack`. */
int launch_prepare(struct arena *arena, const struct proc_spec *spec, struct launch *ret, struct err *err);

/* Returns once the command has been executed. */
int keeper_start(struct launch *launch, struct proc *ret, struct err *err);

/* Waits for the command's end. Returns its exit code, or minus the signal. */
int keeper_wait(struct proc *proc);
