/* Which server to ask and as whom, from the connection_* arguments and the mysql.* settings. */
#pragma once

#include "states/core/params.h"
#include "states/job/job.h"

/* NULL leaves the choice to the client. */
struct mysql_login {
    const char *host, *port, *socket, *default_file;
    const char *user, *password;
};

/* For PARAM_GROUP. */
extern const struct param mysql_login_params[11];

/* Fills in from the settings what `given` leaves open. */
int mysql_login_resolve(struct job *job, struct arena *arena, const struct mysql_login *given, struct mysql_login *ret,
                        struct err *err);

/* The server's address as a dict, for a thing's `where`. It holds no password, because journals store it. */
struct value *mysql_login_where(struct job *job, struct arena *arena, const struct mysql_login *login);
/* The login that this job last used for that address. In a later job, such as an undo, it is that of the settings. */
int mysql_login_recall(struct job *job, struct arena *arena, const struct value *where, struct mysql_login *ret,
                       struct err *err);
