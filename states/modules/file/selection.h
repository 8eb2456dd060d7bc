/* Which files of salt:// folders file.recurse takes, and where they go. */
#pragma once

#include "states/core/params.h"
#include "states/core/plan.h"

struct selection_args {
    const char *name;
    struct value *source;
    struct value *include_pat;
    struct value *exclude_pat;
    struct optional_int maxdepth;
    bool include_empty;
    bool keep_symlinks;
    bool merge;
};

extern const struct param selection_params[8];

/* Each is a dict by destination. */
struct selection {
    struct value *files;   /* to the salt:// URL */
    struct value *links;   /* to the link's target */
    struct value *folders; /* those that hold a file, and the empty ones if asked for */
    struct value *origins; /* a list of the folders that they come from, for selection_check_removals */
};

int selection_make(struct job *job, struct arena *arena, const struct selection_args *args, const char *saltenv,
                   struct selection *ret, struct err *err);

/*
 * Fails if one of these paths may be missing from a selection only because the master cannot read a folder. `origins`
 * are those of one or more selections.
 */
int selection_check_removals(struct job *job, struct arena *arena, const struct value *origins,
                             const struct value *paths, struct err *err);
