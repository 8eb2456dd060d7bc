/*
 * Walking a folder that other programs are using. An entry that vanishes meanwhile is no failure, for these functions
 * and for fs_walk.
 */
#pragma once

#include "common/fs/place.h"

/* The failures of work that goes on with the other entries. It starts zeroed. */
struct fs_failures {
    struct err first;
    size_t count;
};

/* Takes the failure out of `err`, whose arena must last until the report. */
void fs_failures_add(struct fs_failures *failures, struct err *err);
/* Fails with the first, if there was any. */
int fs_failures_report(const struct fs_failures *failures, struct err *err);

/* Whether an errno says that an entry, or a folder on the way to it, is not there any more. */
bool fs_is_gone(int errnum);

/* As fs_walk, but goes on after a failure. A folder with a failure below it gets no `leave`. */
void fs_walk_all(struct arena *arena, const struct fs_place *top, const struct fs_visitor *visitor,
                 struct fs_failures *failures, struct err *err);
