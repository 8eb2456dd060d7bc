/* Copying and moving files and trees, between any filesystems. */
#pragma once

#include "common/fs/attributes.h"
#include "states/core/plan.h"

struct copying {
    const char *from;
    const char *to;
    struct fs_attributes top;   /* for `to` itself; where it has no mode, the source's is preferred */
    struct fs_attributes below; /* the owner of what a folder holds; modes are the source's */
    bool exact;                 /* copy a link as a link, and prefer the source's owners, times and xattrs */
    bool mirror;                /* remove from a folder at `to` what the source lacks */
};

/* Fails, in the words of `op`, unless the source exists and neither place lies in the other. */
int places_are_apart(const struct fs_place *source, const struct fs_place *destination, const char *op,
                     struct err *err);
/* The same for a move, which also must not take away a folder that the system needs. */
int places_allow_move(struct arena *arena, const struct fs_place *source, const struct fs_place *destination,
                      struct err *err);

/*
 * Copies only what differs, so an equal copy needs no step. The folder of `to` must exist by the time that it runs.
 * What is at `to` goes only once all that is new has been written, and a copy that fails before then is removed again.
 */
int plan_copy(struct plan *plan, const struct copying *copying, struct err *err);
int host_copy(struct host *host, const struct copying *copying, struct err *err);

/*
 * Replaces whatever is at `to`. Where the filesystem cannot rename, and `may_copy` allows it, the source goes only once
 * its copy is whole.
 */
int host_move(struct host *host, const char *from, const char *to, bool may_copy, struct err *err);
struct step *plan_move(struct plan *plan, const char *from, const char *to, bool may_copy);
