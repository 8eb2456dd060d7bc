/* Fetching the job's pillar, and masking its values. */
#include "states/facts/pillar.h"

#include "common/base/repr.h"
#include "states/job/conceal/conceal.h"
#include "states/job/opts.h"

#define MASK "**********"

static int ask_upstream(struct arena *arena, struct pillar_query query, struct value **ret, struct err *err)
{
    const struct value *opts = query.job->opts;
    if (!query.saltenv)
        query.saltenv = dict_text(opts, "saltenv", NULL);
    if (!query.pillarenv && opts_flag(opts, "pillarenv_from_saltenv"))
        query.pillarenv = query.saltenv;
    if (!query.pillarenv)
        query.pillarenv = dict_text(opts, "pillarenv", NULL);
    conceal_pillar(query.job, query.override);
    if (query.job->upstream->pillar(query.job->upstream, arena, &query, ret, err) < 0)
        return -1;
    conceal_pillar(query.job, *ret);
    return 0;
}

int job_pillar(struct job *job, struct value **ret, struct err *err)
{
    struct value *pillar = job->pillar;
    if (!pillar && ask_upstream(job->arena, (struct pillar_query){ .job = job }, &pillar, err) < 0)
        return -1;
    *ret = job->pillar = pillar;
    return 0;
}

int pillar_check(const struct job *job, const struct value *pillar, struct err *err)
{
    const struct value *errors = dict_get(pillar, "_errors");
    if (!value_truthy(errors) || job->ignores_pillar_errors)
        return 0;
    const struct value *first = value_is(errors, V_LIST) ? list_at(errors, 0) : errors;
    return err_set(err, "Pillar failed to render: %s", value_str(err->arena, first));
}

int job_whole_pillar(struct job *job, struct value **ret, struct err *err)
{
    if (job_pillar(job, ret, err) < 0)
        return -1;
    return pillar_check(job, *ret, err);
}

int pillar_fetch(struct arena *arena, const struct pillar_query *query, struct value **ret, struct err *err)
{
    /* Without a master, Salt's pillar files see the pillar that the job started with. */
    struct value *first;
    if (!query->job->upstream->ask && job_pillar(query->job, &first, err) < 0)
        return -1;
    return ask_upstream(arena, *query, ret, err);
}

static struct value *map_scalars(struct arena *arena, struct value *data, scalar_mapper *mapper, unsigned depth)
{
    if ((data->type != V_LIST && data->type != V_DICT) || depth > VALUE_DEPTH_MAX)
        return mapper(arena, data);
    struct value *copy = data->type == V_LIST ? list_new(arena) : dict_new(arena);
    LIST_EACH (item, data)
        list_add(copy, map_scalars(arena, item, mapper, depth + 1));
    DICT_EACH (pair, data)
        dict_put(copy, pair->key, map_scalars(arena, pair->value, mapper, depth + 1));
    return copy;
}

struct value *pillar_map_scalars(struct arena *arena, struct value *value, scalar_mapper *mapper)
{
    return map_scalars(arena, value, mapper, 0);
}

static struct value *as_mask(struct arena *arena, struct value *scalar)
{
    if (value_truthy(scalar))
        return value_string(arena, MASK);
    return scalar;
}

struct value *pillar_mask(struct arena *arena, struct value *value)
{
    return pillar_map_scalars(arena, value, as_mask);
}
