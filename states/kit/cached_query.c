/* Keeping the answers of tools until the job changes the host. */
#include "states/kit/cached_query.h"

#include "common/base/repr.h"

struct query_cache {
    struct arena *arena;
    struct value *answers;
    uint64_t host_changes;
};

static struct query_cache *current_cache(struct job *job)
{
    struct query_cache *cache = JOB_CACHE(job, struct query_cache);
    if (cache->arena && cache->host_changes == job->host_changes)
        return cache;
    if (cache->arena)
        arena_free(cache->arena);
    cache->arena = arena_scratch(job->arena);
    cache->answers = dict_new(cache->arena);
    cache->host_changes = job->host_changes;
    return cache;
}

static const char *question(struct job *job, struct arena *arena, const struct proc_spec *spec)
{
    const struct spawn_scope *scope = spawn_scope(job);
    struct value *parts = value_shallow_copy(arena, spec->argv);
    list_add(parts, value_string_or_null(arena, spec->user ? spec->user : scope->user));
    list_add(parts, value_string_or_null(arena, spec->cwd));
    list_add(parts, spec->env ? value_copy(arena, spec->env) : value_null());
    list_add(parts, scope->sandboxes ? value_copy(arena, scope->sandboxes) : value_null());
    return value_repr(arena, parts);
}

int cached_query(struct job *job, struct arena *arena, const struct proc_spec *spec, int further_status,
                 struct proc_result *ret, struct err *err)
{
    struct query_cache *cache = current_cache(job);
    const char *key = question(job, arena, spec);
    const struct value *known = dict_get(cache->answers, key);
    if (known) {
        *ret = (struct proc_result){
            .status = (int)dict_int(known, "status", 0),
            .out = value_copy(arena, dict_get(known, "out")),
            .err = value_copy(arena, dict_get(known, "err")),
        };
        return 0;
    }
    if (host_query(job, arena, spec, ret, err) < 0)
        return -1;
    if (ret->status == 0 || ret->status == further_status) {
        struct value *answer = dict_child(cache->answers, key);
        dict_set_int(answer, "status", ret->status);
        dict_set(answer, "out", value_copy(cache->arena, ret->out));
        dict_set(answer, "err", value_copy(cache->arena, ret->err));
    }
    return 0;
}
