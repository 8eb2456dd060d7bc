/*
 * The effects of the shadow tools. One call may change a user, several groups and a home folder, so each function
 * gives the first of a chain of effects, for plan_account_step or account_declare.
 */
#pragma once

#include "states/core/plan.h"
#include "states/modules/user/shadow_tools.h"

/*
 * A user's value has name, uid, gid, home and shell, and a group's has name, gid and members. Under `lines`, each also
 * has its lines of the account files, which hold the password's hash.
 */
extern const struct kind user_kind;
extern const struct kind group_kind;

/* The files that a shadow tool rewrites. */
enum account_files {
    PASSWORD_FILES = 1 << 0, /* passwd and shadow */
    GROUP_FILES = 1 << 1,    /* group and gshadow */
    RANGE_FILES = 1 << 2,    /* subuid and subgid */
};

/* Each gives a single effect. `after` is NULL where it is not known, and `files` are enum account_files. */
struct effect *user_effect(struct arena *arena, const char *name, struct value *after, unsigned files);
struct effect *group_effect(struct arena *arena, const char *name, struct value *after);

/* These add to the effect on a user. `joined` are groups by name or number, or NULL; those that it is in count too. */
void user_effect_changes_groups(struct effect *effect, const struct value *joined);
void user_effect_moves_home(struct effect *effect, const char *new_home);
void user_effect_renames(struct effect *effect, const char *new_name);

struct effect *user_create_effect(struct arena *arena, const struct new_user *user);
struct effect *user_delete_effect(struct arena *arena, const char *name, bool purge);
struct effect *group_create_effect(struct arena *arena, const char *name, struct optional_int gid);
/* `gid` is NULL where it is not known. */
struct effect *group_renumber_effect(struct arena *arena, const char *name, struct value *gid);

struct step *plan_account_step(struct plan *plan, struct effect *chain, step_action *action, const void *data);
int account_declare(struct host *host, struct effect *chain, struct err *err);

const char *user_mailbox(struct arena *arena, const char *name);
