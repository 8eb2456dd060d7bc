/* The `user`, `group` and `mode` arguments of states and functions. */
#pragma once

#include "common/fs/attributes.h"
#include "states/core/params.h"
#include "states/core/plan.h"

/* Each takes a name or a number. False when there is no such account. */
bool user_id_of(struct job *job, const struct value *user, uid_t *ret);
bool group_id_of(struct job *job, const struct value *group, gid_t *ret);
/* The name, or the number where it has none. */
struct value *user_name_of(struct arena *arena, uid_t user);
struct value *group_name_of(struct arena *arena, gid_t group);

/* Sets the mode in `wanted` from digits that are read as octal: 644, "0644", "0o644". None or "" sets nothing. */
int mode_parse(struct arena *arena, const struct value *mode, struct fs_attributes *wanted, struct err *err);
/* Four octal digits. */
struct value *mode_text(struct arena *arena, mode_t mode);
bool mode_is_keep(const struct value *mode);

struct owner_args {
    struct value *user;
    struct value *group;
};

extern const struct param owner_params[2];

/* For trees that also serve Windows. */
extern const struct param windows_params[5];
#define PARAM_WINDOWS_IGNORED                                                                                          \
    {                                                                                                                  \
        .type = P_GROUP, .group = windows_params, .group_count = ARRAY_LENGTH(windows_params)                          \
    }

struct ownership {
    struct owner_args given; /* as they were written, for reports */
    struct fs_attributes wanted;
};

/* An account that does not exist is ERR_MISSING. `mode` may be NULL. */
int ownership_resolve(struct job *job, struct arena *arena, const struct owner_args *owner, const struct value *mode,
                      struct ownership *ret, struct err *err);
/* The same for a state, which goes on past such an account: see plan_lacks. */
int ownership_plan(struct plan *plan, const struct owner_args *owner, const struct value *mode, struct ownership *ret,
                   struct err *err);

/* Where no owner was given, prefers the user that pinch runs as and that user's own group. */
void ownership_default_to_self(struct arena *arena, struct ownership *ownership);

/* Puts what `status` does not meet under "user", "group" and "mode" in `changes`. Returns whether there was any. */
bool ownership_report(const struct ownership *ownership, const struct stat *status, struct value *changes);

/* For the folders made for a file: its owner, and `dir_mode` or else its mode with the right to search added. */
int ownership_of_folders(struct arena *arena, const struct ownership *file, const struct value *dir_mode,
                         struct fs_attributes *ret, struct err *err);
