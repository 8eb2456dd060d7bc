#include "states/pillar.h"

#include "states/upstream/upstream.h"

int job_pillar(struct job *job, struct value **ret, struct err *err)
{
    if (!job->pillar) {
        struct pillar_query query = { job, dict_text(job->opts, "saltenv", NULL),
                                      .pillarenv = dict_text(job->opts, "pillarenv", NULL) };
        struct value *pillar;
        if (job->upstream->pillar(job->upstream, job->arena, &query, &pillar, err) < 0)
            return -1;
        job->pillar = pillar;
    }
    *ret = job->pillar;
    return 0;
}
