/* Pillar. One that did not render has its messages in a list under the key "_errors". */
#pragma once

#include "states/job/job.h"
#include "states/job/upstream.h"

/* The job's one shared dict, fetched from upstream when it is first read. */
int job_pillar(struct job *job, struct value **ret, struct err *err);

/* Fails for a pillar that did not render, where a missing key proves nothing; unless the run was forced. */
int pillar_check(const struct job *job, const struct value *pillar, struct err *err);

/* job_pillar, then pillar_check. */
int job_whole_pillar(struct job *job, struct value **ret, struct err *err);

/* Fetches it anew, and leaves the job's own as it is. Environments that are NULL come from the settings. */
int pillar_fetch(struct arena *arena, const struct pillar_query *query, struct value **ret, struct err *err);

typedef struct value *scalar_mapper(struct arena *arena, struct value *scalar);

/* A copy in which `mapper` has replaced each value that is no list or dict. */
struct value *pillar_map_scalars(struct arena *arena, struct value *value, scalar_mapper *mapper);

/* A copy with asterisks for each value that is not empty. */
struct value *pillar_mask(struct arena *arena, struct value *value);
