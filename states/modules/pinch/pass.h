/*
 * Undo goes through a run's stages twice, the last first. The first pass checks and changes nothing. The second looks
 * again at each stage, since the tools of the later ones may have changed more than they said, and acts.
 */
#pragma once

#include "states/modules/pinch/progress.h"
#include "states/modules/pinch/undo.h"
#include "states/modules/pinch/view.h"

/* What the first pass found out about one change. */
struct finding {
    const char *refusal;
    bool is_back;       /* a thing that is as it was before the run */
    bool stays_stopped; /* a thing that somebody stopped after the run */
    bool must_save;     /* a file whose present content may exist nowhere else */
};

struct undoing {
    struct host *host;
    const struct undo_request *request;
    struct history history;
    struct progress progress;
    struct finding *findings;     /* one for each change */
    struct timespec last_written; /* the journal's time */
    struct value *lost_sizes;     /* keys: the sizes of the files that the run removed and could not save */
    struct value *orphaned_sizes; /* keys: those of the files that it copied, and that are gone */
    int64_t bytes_to_save;

    struct value *changes, *refused, *kept; /* paths and labels, to what happens or why nothing does */
    struct value *states, *state_numbers;   /* keys: the states whose work is taken back */
    bool takes_back;                        /* anything at all */
};

struct pass {
    struct undoing *undoing;
    bool acts;
    struct view view;
    struct value *held;       /* real paths that stay as they are, to the reason */
    struct value *held_trees; /* likewise, with all below them */
    struct value *things;     /* keys, to their values after the stages so far */
    struct value *held_things;
    struct value *removed_names; /* keys: those of the things that the first pass would have removed */
    bool has_restored_things;
};

void pass_note_change(struct pass *pass, const struct origin *change, const char *label, const char *what);
void pass_note_refusal(struct pass *pass, const struct origin *change, const char *label, const char *reason);
/* For a change that an earlier undo has taken back. */
void pass_note_state(struct pass *pass, const struct origin *change);
/* These do nothing in the first pass. */
void pass_mark(struct pass *pass, const struct origin *change, enum progress_mark mark);
void pass_save(struct pass *pass);

/* Whether an earlier undo of this run has let the change pass its check. */
bool pass_was_checked(const struct pass *pass, const struct origin *change);
