/* A control group for one command, where the host has one to give. */
#pragma once

#include "common/sandbox/sandbox.h"

struct cgroup {
    const char *path; /* NULL when none was made */
    bool limits_memory, limits_pids;
};

/* Takes on as many of the sandbox's limits as it can. */
struct cgroup cgroup_make(struct arena *arena, const struct sandbox *sandbox);
int cgroup_join(struct arena *arena, const struct cgroup *cgroup, struct err *err);
/* Does nothing while a process is in it. */
void cgroup_remove(const struct cgroup *cgroup);
