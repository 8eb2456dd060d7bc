/*
 * A state looks at the host and writes down the steps that would make it right. It never learns whether they will be
 * run: the engine either describes the plan or applies it. No steps means that all is as it should be. So after the
 * steps have run the engine takes a second look: the state plans once more, and fails if work remains.
 */
#pragma once

#include "states/host/effect.h"

enum verdict {
    VERDICT_PENDING, /* Salt's None: a dry run found work to do */
    VERDICT_OK,
    VERDICT_FAILED,
};

struct step;
typedef int step_action(struct host *host, struct step *step, struct err *err);

/*
 * Inspects the host and fills the plan. It may render, fill the file cache and run queries, and changes nothing.
 * `args` is the struct that the signature fills. On failure the error's text is the state's comment; ERR_MISSING
 * says that an earlier state might still provide what is lacking, which makes a dry run pending instead.
 */
typedef int state_planner(struct plan *plan, const void *args, struct err *err);

/* An action may fill in or correct its step's changes and comment, and may add steps, which then run in turn. */
struct step {
    struct plan *plan;
    struct step *next;
    step_action *action;
    step_action *dry_action; /* optional: a command that the state's author gave for dry runs */
    void *data;

    /* The facts. The engine reads these, and passes the rest on to the user as it is. */
    struct effect_list effects;
    /*
     * By its nature or the state's arguments it is planned on every run, like a restart or `force_reinstall`, so it is
     * no work that remains. That goes without saying for a step without effects, and for commands, calls and caches.
     */
    bool always_acts;

    struct value *changes;     /* Salt's wording of the effects: a dict, merged into the result once the step has run */
    struct value *dry_changes; /* where Salt words a dry run differently */
    const char *comment;       /* these two are optional; the comments of steps are joined by newlines */
    const char *dry_comment;
};

struct plan {
    struct job *job;
    struct arena *arena; /* scratch, freed after this state */
    const struct state *state;
    const struct value *low; /* the whole declaration, with __id__, __sls__ and __env__ */
    struct step *first, *last;
    struct effect_list managed; /* see plan_manages */
    const char *lacking;        /* see plan_lacks */

    /* The state's own arguments may keep it from settling, as a pattern that matches its replacement does. */
    bool may_never_settle; /* then work that remains is a warning, not a failure */
    bool is_second_look;   /* this plan is only inspected, so a planner may leave out what is slow and done already */
    /* Optional: plans the second look in place of the state's planner, from what this plan has worked out. */
    state_planner *second_look;
    const void *second_look_args;

    /* Its steps do not take up what a watched state changed, so the reaction follows although it has changes. */
    bool leaves_watch_due;

    const char *unchanged_comment; /* when there are no steps */
    const char *dry_unchanged;     /* likewise for a dry run, where Salt words that differently */
    const char *comment;           /* when all steps ran, in place of their comments */
    const char *dry_comment;       /* likewise for a dry run */
    enum verdict dry_verdict;      /* of a dry run that has steps; pending unless set */

    struct value *changes;  /* reported whatever happens, such as the output of a command that failed */
    struct value *warnings; /* strings */
    struct value *extra;    /* further keys of the result */
};

struct outcome {
    enum verdict verdict;
    const char *comment;
    struct value *changes, *warnings, *extra; /* never NULL */
    enum err_kind failure;                    /* when it failed */
    /* Of a dry run that failed through plan_lacks: what it reports if an earlier state provides what is lacking. */
    const struct outcome *if_provided;
    const struct plan *plan; /* for its effects and what it manages; NULL when no state was called */
};

struct plan *plan_new(struct job *job, struct arena *arena, const struct value *low);

/* Runs a planner, with the gate shut. */
int plan_make(struct plan *plan, state_planner *planner, const void *args, struct err *err);

/* Appends a step that has this effect. `data` must live in the plan's arena, as a state's arguments do. */
struct step *plan_step(struct plan *plan, struct effect *effect, step_action *action, const void *data);
/* Appends one that changes nothing, but checks or reports on the steps around it. */
struct step *plan_check(struct plan *plan, step_action *action, const void *data);
/* Adds a further effect. Returns the step. */
struct step *step_also(struct step *step, struct effect *effect);

/*
 * Names a thing that the state looks after, whether or not there is work to do. `wanted` may be partial, or NULL. A
 * state that names none manages the thing of its row's kind that `name` stands for.
 */
struct effect *plan_manages(struct plan *plan, const struct kind *kind, const char *name, struct value *wanted);

/* Set the comments in Salt's words. plan_unchanged returns 0, to end a state with. */
PRINTF_LIKE(2, 3) int plan_unchanged(struct plan *plan, const char *format, ...);
PRINTF_LIKE(2, 3) void plan_comment(struct plan *plan, const char *format, ...);
PRINTF_LIKE(2, 3) void plan_dry_comment(struct plan *plan, const char *format, ...);
PRINTF_LIKE(2, 3) void plan_warn(struct plan *plan, const char *format, ...);

/*
 * Fails the state with ERR_MISSING, like an error, but lets planning go on. So a dry run can still show the changes
 * where an earlier state would make the missing user or folder. The first complaint counts.
 */
PRINTF_LIKE(2, 3) void plan_lacks(struct plan *plan, const char *format, ...);

/* The environment that the declaration came from, for its salt:// sources. */
const char *plan_saltenv(const struct plan *plan);

/*
 * For the engine. A description fails where the policy would refuse an effect. After a failure the comment is the
 * error's text, and changes are those of the steps that ran.
 */
struct outcome plan_describe(struct plan *plan);
struct outcome plan_apply(struct plan *plan);
struct outcome plan_failure(struct plan *plan, const struct err *err);
