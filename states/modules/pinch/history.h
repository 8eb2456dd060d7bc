/* Journals as they are read back. */
#pragma once

#include "states/job/job.h"

/* All that a journal says about one path. Snapshots are null for nothing. */
struct trace {
    const char *path;
    struct value *before;
    struct value *after;                /* NULL when the job ended in the middle of the change */
    const struct value *saved;          /* the record that has the old content; NULL when only attributes changed */
    struct trace *first_name;           /* for one of several names of a file: the trace of the first, else NULL */
    const struct value *shared_content; /* in the first: the earliest `saved` of them all */
    bool shared;                        /* another program wrote to it while the run edited it */
    const char *state;                  /* the tag of the state that first changed it, or NULL */
};

struct history {
    const char *jid, *folder;
    const char *undoes; /* for the journal of an undo: the job that it took back */
    double time;
    struct trace *traces; /* in the order of their first change */
    size_t count;
    /*
     * In that order too: dicts of kind, name, where, state, before, last_change (the record that began it) and, unless
     * that was cut short, after.
     */
    struct value *things;
    struct value *irreversible; /* dicts of function and id */
    bool interrupted, overflowed, undone;
};

/* A NULL `jid` means the latest job that is neither undone nor itself an undo. ERR_MISSING when there is none. */
int history_find(const struct job *job, struct arena *arena, const char *jid, struct history *ret, struct err *err);

/* A dict for each journal, the newest first. */
int history_list(const struct job *job, struct arena *arena, struct value **ret, struct err *err);

int history_mark_undone(struct arena *arena, const struct history *history, struct err *err);
