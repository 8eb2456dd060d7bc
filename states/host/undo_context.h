/* What a kind's `restore` may ask about the undo that is at work. */
#pragma once

#include <sys/stat.h>

#include "states/host/host.h"

struct undo_context {
    /* Of the run that is taken back. A file that was written outside this span is not the run's. */
    double run_began;
    struct timespec run_ended;
    bool is_checking; /* the restorations that were planned before this one have not been carried out */

    /* What those restorations would have done. */
    const struct value *changes; /* the paths and labels of the report */
    struct value *things;        /* keys: the names of their things, of which some are folders */
    bool has_run_scripts;        /* see `runs_scripts` of a kind */
};

struct undo_context *undo_context(struct job *job);

/* For a check: whether what is in the way may be gone when the step's turn comes. `name` is a path or a label. */
bool undo_may_clear(const struct undo_context *context, const char *name);

bool undo_is_after_run(const struct undo_context *context, const struct stat *file);
bool undo_is_before_run(const struct undo_context *context, const struct stat *file);
