/* What the pkgrepo states ask of apt and of dnf. */
#pragma once

#include "states/kit/steps.h"

struct repo_args {
    const char *name, *ppa, *humanname, *file, *dist, *signedby, *saltenv;
    const char *key_url, *key_text, *keyserver;
    struct value *keyid, *comps, *architectures, *comments;
    struct value *settings; /* for a yum repository */
    struct optional_bool enabled, disabled, trusted;
    bool refresh, clean_file, aptkey, allow_insecure_key;
};

/* Each plans its steps, and describes the repository before and after; NULL where it does not exist. */
struct repo_change {
    struct value *before, *after;
};

int apt_plan_repo(struct plan *plan, const struct repo_args *args, struct repo_change *ret, struct err *err);
int apt_plan_repo_removal(struct plan *plan, const struct repo_args *args, struct err *err);
/* As pkg.list_repos, or with a name as pkg.get_repo. */
int apt_describe_repos(struct arena *arena, const char *name, struct value **ret, struct err *err);

int yum_plan_repo(struct plan *plan, const struct repo_args *args, struct repo_change *ret, struct err *err);
int yum_plan_repo_removal(struct plan *plan, const struct repo_args *args, struct err *err);
int yum_describe_repos(struct arena *arena, const char *name, struct value **ret, struct err *err);

/* As text: YAML reads one that starts with 0x as a number. */
struct value *apt_key_ids(struct arena *arena, const struct repo_args *args);
/* Nothing, if the arguments name no key. `keyring` is the source's signed-by, or NULL. */
int apt_plan_key(struct plan *plan, const struct repo_args *args, const char *keyring, struct err *err);

static inline bool repo_is_enabled(const struct repo_args *args)
{
    return args->enabled.set ? args->enabled.value : !args->disabled.value;
}
