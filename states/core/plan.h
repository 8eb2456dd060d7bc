/*
 * A state looks at the host and writes down the steps that would make it right. It never learns whether they will be
 * run: the engine either describes the plan or applies it. No steps means that all is as it should be.
 */
#pragma once

#include "states/host/host.h"

enum verdict {
    VERDICT_PENDING, /* Salt's None: a dry run found work to do */
    VERDICT_OK,
    VERDICT_FAILED,
};

struct step;
typedef int step_action(struct host *host, struct step *step, struct err *err);

/* An action may fill in or correct its step's changes and comment, and may add steps, which then run in turn. */
struct step {
    struct plan *plan;
    struct step *next;
    step_action *action;
    step_action *dry_action; /* optional: a command that the state's author gave for dry runs */
    void *data;

    struct value *changes;     /* a dict, merged into the result once the step has run */
    struct value *dry_changes; /* for a dry run, when that differs */
    const char *comment;       /* these two are optional; the comments of steps are joined by newlines */
    const char *dry_comment;

    bool live; /* changes the running system (a service, the kernel, a mount), so a rehearsal can only predict it */
};

struct plan {
    struct job *job;
    struct arena *arena; /* scratch, freed after this state */
    const struct state *state;
    const struct value *low; /* the whole declaration, with __id__, __sls__ and __env__ */
    struct step *first, *last;
    const char *lacking; /* see plan_lacks */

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
};

struct plan *plan_new(struct job *job, struct arena *arena, const struct value *low);

/* Appends a step. `data` must live in the plan's arena, as a state's arguments do. */
struct step *plan_step(struct plan *plan, step_action *action, const void *data);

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

/* For the engine. After a failure the comment is the error's text, and changes are those of the steps that ran. */
struct outcome plan_describe(struct plan *plan);
struct outcome plan_apply(struct plan *plan);
struct outcome plan_failure(struct plan *plan, const struct err *err);
