/* What the matchers share. Each returns 1 for a match, 0 for none, or -1. A target that makes no
 * sense is an error, since `not` would turn "none" into a match on every host. */
#pragma once

#include "states/facts/match/match.h"

struct matcher {
    struct job *job;
    struct arena *arena;
    const char *id;
    struct err *err;
};

int match_by_type(const struct matcher *matcher, const char *type, const struct value *target, const char *delimiter);

int match_compound(const struct matcher *matcher, const struct value *target);
int match_nodegroup(const struct matcher *matcher, const char *name);

enum comparison {
    COMPARE_GLOB,
    COMPARE_REGEX,
    COMPARE_EXACT
};

/* "key:subkey:pattern" against grains or pillar, without regard to case. */
int match_data(const struct matcher *matcher, const struct value *data, const char *expression, const char *delimiter,
               enum comparison comparison);
