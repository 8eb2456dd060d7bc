/* State functions, such as file.managed, and running one of them. */
#pragma once

#include "common/base/registry.h"
#include "states/core/params.h"
#include "states/core/plan.h"

/*
 * Inspects the host and fills the plan. It may render, fill the file cache and run queries, and changes nothing.
 * `args` is the struct that the signature fills. On failure the error's text is the state's comment; ERR_MISSING
 * says that an earlier state might still provide what is lacking, which makes a dry run pending instead.
 */
typedef int state_planner(struct plan *plan, const void *args, struct err *err);

struct state {
    const char *name;
    state_planner *plan;
    /* Salt's mod_watch: planned when a watched state changed and this one itself did not. */
    state_planner *watch;
    struct signature signature;
    const char *doc;
    int variant; /* tells rows that share a planner apart */
};

#define REGISTER_STATES(table) REGISTER_TABLE("pinch_states", table)

/* A built-in state, or NULL. */
const struct state *state_find(const char *name);
/* Of all built-in states, sorted. */
struct value *state_names(struct arena *arena);

/* Its signature, able to suggest the global arguments too. */
struct signature state_signature(const struct state *state);

/* Whether the chunk's module has a reaction to watched changes. Elsewhere a watch is a plain require. */
bool state_module_reacts(struct job *job, const struct value *low);

struct state_call {
    const char *name;              /* "file.managed" */
    const struct value *arguments; /* the state's own: without requisites and the other global arguments */
    const struct value *low;       /* the whole declaration */
    bool dry_run;
    bool watch; /* run the state's reaction to a watched change */
};

/* The one way to run a state, and the only place that asks whether this is a dry run. */
struct outcome state_call(struct job *job, struct arena *arena, const struct state_call *call);
