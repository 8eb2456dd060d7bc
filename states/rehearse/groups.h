/* Summing up the many paths of a rehearsal under the package or state that made them. */
#pragma once

#include "common/base/value.h"

/* Up to this many paths in all are listed one by one, and beyond that up to so many for each state. */
#define GROUPS_LISTED_MAX 100
#define GROUPS_LISTED_PER_STATE_MAX 20

/* What a first comparison of the copy with the host has found. */
struct survey {
    struct value *paths;  /* to {change, time}; the time of its first change is in microseconds, or absent */
    struct value *owners; /* paths, to the package that ships them */
};

/* Whether this file lists the paths of a package. */
bool survey_wants_content(const char *path);
void survey_take_content(struct survey *survey, const char *path, const struct value *content);

/*
 * Returns the groups, as "pkg:NAME" or "state:ID" to their counts, and adds their paths to `grouped`. `named` maps the
 * paths that states name to their IDs. `timeline` has an {id, until} for each state that changed something, in order.
 */
struct value *groups_form(const struct survey *survey, const struct value *named, const struct value *timeline,
                          struct value *grouped);
