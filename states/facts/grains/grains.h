/* Facts about the host. Each group is computed when it is first read. */
#pragma once

#include "states/job/job.h"

/* For a program that a grain comes from. */
#define GRAINS_TOOL_SECONDS 5

/* One top-level grain, or NULL. Computes no more than its group. */
struct value *job_grain(struct job *job, const char *name);

/* The same for a key such as "ip4_interfaces:eth0:0". `delimiter` may be NULL for a colon. */
struct value *job_grain_at(struct job *job, struct arena *arena, const struct value *key, const char *delimiter);

/* All of them, as the job's one shared dict. This runs programs and asks DNS, so prefer job_grain. */
struct value *job_grains(struct job *job);

/* Fails when custom grains are missing only because this host lacks what every Salt has. */
int grains_check_complete(struct job *job, struct err *err);

/* Makes the next read look at the host again. */
void job_grains_forget(struct job *job);

/* Changes a grain for the rest of the job; NULL removes it. */
void job_grain_set(struct job *job, struct value *name, struct value *value);

/* The file `grains` beside the configuration. */
const char *grains_file_path(const struct job *job, struct arena *arena);
/* An empty dict when there is no such file. */
int grains_file_read(const struct job *job, struct arena *arena, struct value **ret, struct err *err);
/* Fails while that file cannot be read, since its grains would pass for absent. */
int grains_file_check(struct job *job, struct err *err);
