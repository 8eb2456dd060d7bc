/* Salt's ways with nested data, shared by grains, pillar, settings, matchers and templates. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/*
 * Follows a key such as "a:b:0" through dicts and lists; NULL when it leads nowhere. In a list, a part is an index or
 * a key of one of its dicts. `delimiter` may be NULL for a colon.
 */
struct value *data_get(struct arena *arena, const struct value *data, const char *key, const char *delimiter);

/* The same for a key as a user gives it: a string, a list of parts, or a number. */
struct value *data_lookup(struct arena *arena, const struct value *data, const struct value *key,
                          const char *delimiter);

/* Stores `value` at a key such as "a:b", putting dicts in the place of whatever else is on the way. */
void data_set(struct value *dict, const char *key, const char *delimiter, struct value *value);

/* Merges `more` into `dict`, dicts within dicts too. With `merge_lists`, a list gains the items that it lacks. */
void data_update(struct value *dict, const struct value *more, bool merge_lists);

/* Merges by one of Salt's strategies: smart, recurse, aggregate, overwrite, list or none. `a` is left as it is. */
int data_merge(struct arena *arena, const struct value *a, const struct value *b, const char *strategy,
               bool merge_lists, struct value **ret, struct err *err);
/* The same in place. */
int data_merge_into(struct value *dict, const struct value *more, const char *strategy, bool merge_lists,
                    struct err *err);

/* The arguments of grains.filter_by and pillar.filter_by. */
struct data_filter {
    struct value *choices; /* globs to values */
    struct value *key;
    struct value *merge;           /* laid over the choice, which changes it in `choices` too */
    struct value *fallback, *base; /* keys of `choices` */
};

/* The choice for `wanted`, or for the first of a list that has one. `wanted` may be NULL. */
int data_filter_by(struct arena *arena, const struct data_filter *filter, const struct value *wanted,
                   struct value **ret, struct err *err);
