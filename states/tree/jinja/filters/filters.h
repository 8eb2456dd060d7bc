/* What filters of several families share. */
#pragma once

#include "states/tree/jinja/python/object.h"

struct regex;

/* Compiled once a render. `flags` are of enum regex_flag. NULL on failure. */
struct regex *jinja_regex(struct jinja *jinja, const char *pattern, unsigned flags);

/* Follows an `attribute` argument such as "user.name" or 0, or none. `fallback` stands in for what is undefined. */
struct value *jinja_follow(struct jinja *jinja, struct value *item, struct value *attribute, struct value *fallback);

/* Python's float(): 1, 0 for a value that is no number, or -1. */
int jinja_to_float(struct jinja *jinja, struct value *value, double *ret);

/* A bool for 1 or 0, and NULL for -1. */
static inline struct value *truth_value(int truth)
{
    return truth < 0 ? NULL : value_bool(truth);
}
