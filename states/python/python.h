/*
 * The bridge to Python: a tree's own modules, and Salt's library where it is installed. One helper process starts when
 * a job first needs it. Everything here that may start it says so.
 */
#pragma once

#include "states/core/function.h"
#include "states/core/state.h"

/* How long the helper may stay silent, unless `pinch: {python_timeout: SECONDS}` says otherwise. */
#define PYTHON_TIMEOUT_SECONDS 3600
#define PYTHON_MESSAGE_MAX ((size_t)256 << 20)

struct rendering;

enum python_kind {
    PYTHON_MODULES,
    PYTHON_STATES,
    PYTHON_RENDERERS, /* as "NAME.render" */
    PYTHON_RETURNERS, /* as "NAME.returner" */
    PYTHON_BEACONS,   /* as "NAME.beacon" */
};

/* Whether the tree's own Python has this name, which then wins over a built-in. It reads the index that sync wrote. */
bool python_claims(struct job *job, enum python_kind kind, const char *name);

/* Whether a release of Salt has a function or state of this name. It needs no Python. */
bool python_salt_knows(enum python_kind kind, const char *name);

/* Whether the host has an extension of any kind in a file of this name. It needs no Python. */
bool python_has_module_file(const struct value *opts, struct arena *arena, const char *name);

/* All that follow may start the helper. */

/* Whether the name is built in or Python has it, for functions and states. */
bool python_or_builtin_has(struct job *job, enum python_kind kind, const char *name);
/* The names of both, sorted. */
struct value *python_and_builtin_names(struct job *job, struct arena *arena, enum python_kind kind);
/* For a name that neither has: why, or what to install. NULL when there is no more to say than that. */
const char *python_why_absent(struct job *job, struct arena *arena, enum python_kind kind, const char *name);
/* A dict of `doc`, `parameters`, and `required` by name or *name or **name. NULL when Python has no such name. */
struct value *python_describe(struct job *job, struct arena *arena, enum python_kind kind, const char *name);

/* For function_call, state_call and the render functions, which are the ways to reach these. */
int python_function(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                    struct err *err);
struct outcome python_state(struct job *job, struct arena *arena, const struct state_call *call);
int python_render(struct rendering *rendering, const char *name, struct value *input, struct value **ret,
                  struct err *err);

bool python_has_grains(struct job *job);
/* A dict of the tree's custom `grains`, and `lacking`: why some could not load here. Their functions are shown `core`.
 */
int python_grains(struct job *job, struct value *core, struct value **ret, struct err *err);

/* Hands a job's return to the returner `name`. */
int python_return(struct job *job, const char *name, struct value *load, struct err *err);
/* Looks once and gives a list of events. What a beacon remembers lasts as long as the helper. */
int python_beacon(struct job *job, struct arena *arena, const char *module, const char *name, struct value *config,
                  struct value **ret, struct err *err);

/* Loads the tree's modules anew and rewrites their index, since what they offer may depend on the host. */
void python_reindex(struct job *job);
/* The same, but only in a job that has used Python. */
void python_reload(struct job *job);

/* The interpreter that the bridge would start. Starts nothing. */
int python_interpreter(struct job *job, struct arena *arena, const char **ret, struct err *err);
/* Ends the helper in good order, which spares the daemons that it started. Call it before a job's process exits. */
void python_finish(void);
