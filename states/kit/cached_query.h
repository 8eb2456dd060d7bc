/* Asking a tool that is slow to start once for many states. */
#pragma once

#include "states/host/spawn.h"

/*
 * As host_query, but an answer is kept until the job changes the host. Only exit status 0 and `further_status` are
 * answers; after any other the tool is asked again. The query takes no input.
 */
int cached_query(struct job *job, struct arena *arena, const struct proc_spec *spec, int further_status,
                 struct proc_result *ret, struct err *err);
