/* What a kind's `restore` may ask about the undo that is at work. */
#pragma once

#include <sys/stat.h>

#include "states/host/host.h"

struct undo_context {
    /* Of the run that is taken back. A file that was written outside this span is not the run's. */
    double run_began;
    struct timespec run_ended;
    bool is_checking; /* the restorations that were planned before this one have not been carried out */
};

struct undo_context *undo_context(struct job *job);

bool undo_is_after_run(const struct undo_context *context, const struct stat *file);
bool undo_is_before_run(const struct undo_context *context, const struct stat *file);
