/* Changing static grains. Working out a change touches nothing, so a dry run can foresee a refusal. */
#pragma once

#include "states/facts/grains/grains.h"
#include "states/host/host.h"

struct grain_change {
    const char *key, *delimiter; /* such as "a:b" and ":" */
    struct value *value;
    bool force;       /* replace a dict or list, or put one in the place of a plain value */
    bool destructive; /* a null value removes the key */
};

/*
 * `*ret` is a dict of the top-level grain and its new value, which is empty when there is nothing to do. A change
 * that needs `force` fails with Salt's words.
 */
int grain_change_prepare(struct job *job, struct arena *arena, const struct grain_change *change, struct value **ret,
                         struct err *err);

/* Writes top-level grains to the grains file, and tells the daemon. With `destructive`, null removes a grain. */
int grains_save(struct host *host, const struct value *grains, bool destructive, bool refresh_pillar, struct err *err);
