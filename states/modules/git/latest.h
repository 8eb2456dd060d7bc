/* git.latest: what it finds out before it plans, and what its steps go by. */
#pragma once

#include "states/modules/git/git.h"

struct latest_args {
    const char *name;
    const char *target;
    const char *rev;
    const char *branch;
    const char *remote;
    const char *depth;
    const char *refspec_branch;
    const char *refspec_tag;
    struct value *force_reset;
    struct git_access access;
    bool update_head;
    bool force_checkout;
    bool force_clone;
    bool force_fetch;
    bool submodules;
    bool bare;
    bool mirror;
    bool fetch_tags;
    bool sync_tags;
};

struct latest {
    const struct latest_args *args;
    struct git git;

    /* The remote. */
    struct value *references; /* name to commit */
    const char *commit;       /* the wanted one, perhaps short; NULL for a bare or an empty repository */
    const char *upstream;     /* such as origin/main, when rev is a branch */
    const char *place;        /* the wanted commit in words */
    bool is_tag;

    /* The clone. */
    const char *head;
    const char *branch;
    const char *tracked;
    const char *url;
    struct value *new_tags; /* also those that have moved */
    struct value *stale_tags;
    struct value *edited; /* files */
    bool dirty;
    bool submodules_are_behind; /* although the repository itself is at the commit */
    bool switches;              /* to another branch */

    struct value *done; /* sentences for the comment */
};

int latest_inspect_remote(struct latest *work);
int latest_inspect_clone(struct latest *work);

bool latest_is_at_commit(const struct latest *work);
bool latest_needs_fetch(const struct latest *work);
/* What the branch that is to be updated has now; NULL for a branch that is yet to be made. */
const char *latest_base(const struct latest *work);
/* Only once the commit is in the clone. */
bool latest_can_fast_forward(const struct latest *work);
/* Fails unless the update is a fast-forward or force_reset allows it. */
int latest_check_update(const struct latest *work);
/* "set to origin/main", "unset" and so on, or NULL when the branch tracks what it should. */
const char *latest_tracking_change(const struct latest *work);
