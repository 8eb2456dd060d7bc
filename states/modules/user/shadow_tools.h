/* Changing users and groups with the shadow tools. */
#pragma once

#include "states/core/params.h"
#include "states/facts/accounts.h"
#include "states/host/effect.h"

#define ACCOUNT_ROOT_PARAM PARAM_UNSUPPORTED(root, "only this host's own accounts are managed")
#define ACCOUNT_LOCAL_PARAM PARAM_UNSUPPORTED(local, "libuser's tools are not used")

struct new_user {
    const char *name;
    const char *gid;
    const char *home;
    const char *shell;
    const char *gecos[GECOS_FIELDS];
    struct value *groups;
    struct optional_int uid;
    struct optional_bool usergroup;
    bool unique;
    bool system;
    bool createhome;
    bool nologinit;
};

/* The comment field of `user`, which may be NULL, with those of `fields` that are not NULL in place of its own. */
const char *user_gecos(struct arena *arena, const struct value *user, const char *const fields[GECOS_FIELDS]);

/* Runs one of the shadow tools with these options on the account. Like all below, it needs a declared effect. */
int account_tool(struct host *host, struct value *argv, const char *name, struct err *err);

/* In the positional order of user.add. */
extern const struct param new_user_params[19];

int user_create(struct host *host, const struct new_user *user, struct err *err);
/* Succeeds once the account is gone. What else went wrong is added to `warnings`. */
int user_delete(struct host *host, const char *name, bool purge, bool force, struct value *warnings, struct err *err);
/* With force, userdel purges a home folder whoever owns it, and that of a system account may be /bin. */
int user_check_purge(struct arena *arena, const char *name, struct err *err);
/* The hash goes through a pipe, never into a command line. */
int user_set_password(struct host *host, const char *name, const char *hash, struct err *err);

int group_create(struct host *host, const char *name, struct optional_int gid, bool system, bool non_unique,
                 struct err *err);
