/* Users and passwords that are taken out of URLs, since anyone can read a command line. Tools get them another way. */
#pragma once

#include "states/engine/run.h"

struct logins {
    struct job *job;
    struct arena *arena;
    struct value *list; /* of {scheme, host, path, user, password}, or NULL */
};

/* Gives the text without the login of any URL in it. A user alone stays, unless it is long enough to be a token. */
const char *logins_take(struct logins *logins, const char *text);

/* Adds to `env` a credential helper that gives each login to git, for its own server alone. */
int logins_offer_to_git(const struct logins *logins, struct value *env, struct err *err);

/* As entries of a .netrc, for the logins that are not git's. */
int logins_as_netrc(const struct logins *logins, const char **ret, struct err *err);

/* For the start of a run, since a state's name is in its result also when the state does not run. */
void logins_conceal_state_names(struct state_run *run, const char *module);
