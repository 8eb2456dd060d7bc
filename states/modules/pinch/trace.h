/* A journal as it is read back: the stages of a run, and what each changed. */
#pragma once

#include "states/host/journal/snapshot.h"
#include "states/job/job.h"

/* What all changes have. */
struct origin {
    size_t index;      /* among all changes of the journal */
    const char *state; /* the tag of the state that began it, or NULL */
    int64_t state_number;
};

/* What one stage did to one path. */
struct trace {
    struct trace *next;
    struct origin origin;
    const char *path;
    struct snapshot before;
    const struct snapshot *after; /* NULL when the job ended in the middle of the change */
    const struct snapshot *left;  /* at the end of the run, wherever renames had led it; else as `after` */
    /* NULL when only attributes changed. Else a dict, for a file with one of content, stored, lost and passing. */
    const struct value *saved;
    struct trace *first_name;           /* for one of several names of a file: the trace of the first, else NULL */
    const struct value *shared_content; /* in the first: the earliest `saved` of them all */
    int64_t unseen_names;               /* in the first */
    bool shared;                        /* another program wrote to it while the run edited it */
};

struct rename {
    struct origin origin;
    const char *from, *to;
    struct snapshot moved, left;
    bool is_cut_short;
};

/* What one step did to one thing. */
struct thing_change {
    struct thing_change *previous; /* in its stage */
    struct origin origin;
    const char *key; /* the same for all changes of that thing */
    const char *kind, *name;
    struct value *where;
    struct value *before;
    struct value *planned, *after, *left; /* each may be NULL; as for a trace */
    const char *reaction;
    struct value *watched; /* see struct journal_state */
};

/* First its paths changed, and then its things or a name. */
struct stage {
    struct stage *previous, *next;
    struct trace *first_trace, *last_trace;
    size_t trace_count;
    struct thing_change *last_thing;
    struct rename *rename;
};

struct history {
    const char *jid, *folder;
    const char *undoes;          /* for the journal of an undo: the job that it took back */
    const char *function, *user; /* these three are NULL in a journal of version 1 */
    struct value *arguments;
    double time;
    struct stage *first, *last;
    size_t change_count;
    struct value *sources;      /* the files that it copied, to their sizes */
    struct value *unread;       /* the labels of things whose earlier value is not known, to the cause */
    struct value *irreversible; /* dicts of function and id */
    bool interrupted, overflowed;
    bool is_incomplete; /* the journal could not be written to the end */
};

/* ERR_MISSING when the folder holds no journal. */
int history_read(const struct job *job, struct arena *arena, const char *folder, struct history *ret, struct err *err);

/* "KIND:NAME". */
const char *thing_change_label(struct arena *arena, const struct thing_change *change);
