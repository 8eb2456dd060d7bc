/*
 * Queries that only the running host can answer, such as whether a service is up. A module registers those that it
 * makes, and in a rehearsal host_query has the outside run them. Only the words go there: no input, user or variables.
 */
#pragma once

#include "common/base/registry.h"

struct live_query {
    const char *program; /* as the module spells it */
    /* The outside runs what this accepts on the real host, so it must accept nothing that makes a change. */
    bool (*accepts)(const struct value *argv);
};

#define REGISTER_LIVE_QUERIES(table) REGISTER_TABLE("pinch_live_queries", table)

bool live_query_is_registered(const struct value *argv);

/* For `accepts`: the first word after the program that is no option, or NULL. */
const char *live_query_verb(const struct value *argv);
