#include "states/grains/grains.h"

struct value *job_grains(struct job *job)
{
    if (!job->grains) {
        job->grains = dict_new(job->arena);
        dict_set(job->grains, "id", dict_get(job->opts, "id"));
        dict_set_string(job->grains, "kernel", "Linux");
        dict_update(job->grains, dict_get(job->opts, "grains"));
    }
    return job->grains;
}

struct value *job_grain(struct job *job, const char *name)
{
    return dict_get(job_grains(job), name);
}
