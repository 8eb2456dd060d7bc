/* Holding a state's sources until its second look. */
#include "states/core/held.h"

static const struct object_class item_class = { .name = "held item" };

struct holding held_begin(struct job *job, struct arena *arena)
{
    struct holding *holding = JOB_CACHE(job, struct holding);
    struct holding outer = *holding;
    *holding = (struct holding){ .arena = arena };
    return outer;
}

void held_end(struct job *job, const struct holding *outer)
{
    *JOB_CACHE(job, struct holding) = *outer;
}

void held_keep(struct job *job, struct arena *arena, const char *key, void *item)
{
    struct holding *holding = JOB_CACHE(job, struct holding);
    if (arena != holding->arena)
        return;
    if (!holding->items)
        holding->items = dict_new(arena);
    dict_set(holding->items, key, value_object(arena, &item_class, item));
}

void held_reuse(struct job *job, struct arena *arena)
{
    struct holding *holding = JOB_CACHE(job, struct holding);
    if (arena == holding->arena)
        holding->is_reused = true;
}

void *held_find(struct job *job, const char *key)
{
    const struct holding *holding = JOB_CACHE(job, struct holding);
    if (!holding->is_reused)
        return NULL;
    const struct value *item = dict_get(holding->items, key);
    return item ? item->object : NULL;
}
