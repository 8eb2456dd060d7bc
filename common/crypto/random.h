/* Random numbers. Seeded, they are those of Python's `random`, since trees derive cron times and the like from them. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

struct random;

/* A seed is an integer, a string or bytes. Without one (NULL or null) the numbers are fit for secrets. */
int random_new(struct arena *arena, const struct value *seed, struct random **ret, struct err *err);

/* From 0 up to `bound`, which is above 0 and never returned. `random` may be NULL, for no seed. */
uint64_t random_below(struct random *random, uint64_t bound);

/* Salt's random.sample: `count` items from different places of `list`. `seed` is text, NULL or null. */
int random_sample(struct arena *arena, const struct value *list, int64_t count, const struct value *seed,
                  struct value **ret, struct err *err);
