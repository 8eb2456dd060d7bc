/*
 * A state tree on its way to a run: top file, then high data (declarations by ID), then low chunks (one dict for each
 * call of a state function), then the requisite graph. Each stage adds what is wrong to `errors` and carries on, so
 * that a user sees all mistakes at once.
 */
#pragma once

#include "states/job/job.h"

#define INCLUDE_DEPTH_MAX 500

struct tree {
    struct job *job;
    struct arena *arena;
    struct value *errors; /* strings, in the arena that was given for them */

    struct value *environments;  /* NULL until first needed */
    struct value *sls_names;     /* by environment, listed when first needed */
    struct value *rendered;      /* "env:sls" for each file read so far */
    struct value *keys;          /* one copy of each word that many declarations share */
    const struct value *matches; /* what is being rendered */
    int64_t next_order;
};

struct tree *tree_new(struct job *job, struct arena *arena, struct value *errors);
PRINTF_LIKE(2, 3) void tree_error(struct tree *tree, const char *format, ...);

/* In the order in which their top files are read. */
const struct value *tree_environments(struct tree *tree);
bool tree_has_environment(struct tree *tree, const char *saltenv);

/* All SLS names of an environment, sorted. */
const struct value *tree_sls_names(struct tree *tree, const char *saltenv);
struct value *tree_glob(struct tree *tree, const char *saltenv, const char *pattern);

struct sls_file {
    const char *name; /* web/init.sls */
    const char *path; /* the local file */
};

/* ERR_MISSING when there is neither NAME.sls nor NAME/init.sls. */
int tree_find_sls(struct tree *tree, const char *saltenv, const char *sls, struct sls_file *ret, struct err *err);

/* What the top files and the master's tops give this minion: lists of SLS names by environment. */
struct value *top_matches(struct tree *tree);
