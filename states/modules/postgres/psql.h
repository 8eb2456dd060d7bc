/* Logging in to a PostgreSQL server, and running SQL there through psql. */
#pragma once

#include "states/core/function.h"

/* As a state or a call gives it. Each part may be NULL. */
struct pg_login {
    const char *user, *host, *port, *database, *password, *runas;
};

/* Salt's spellings of a login: for most functions, for those on languages and privileges, and for states. */
extern const struct param pg_call_login[5], pg_database_first_login[6], pg_state_login[5];
#define PG_RUNAS(args) PARAM_NAMED(args, login.runas, "runas", P_OPTIONAL_STRING, .doc = "The user who runs psql.")
#define PG_MAINTENANCE_DB(args, ...)                                                                                   \
    PARAM_NAMED(args, login.database, "maintenance_db", P_OPTIONAL_STRING, .doc = "The database to connect to.",       \
                __VA_ARGS__)

/*
 * Completes a login from the settings. The result is a dict with the keys of pg_call_login and `runas`. It is stored in
 * journals, so the password stays behind in the job.
 */
int pg_connection(struct job *job, struct arena *arena, const struct pg_login *login, struct value **ret,
                  struct err *err);
/* `*ret` becomes NULL when there is none. */
int pg_password(struct job *job, struct arena *arena, const struct value *connection, const char **ret,
                struct err *err);
/* The same server and login, in another database. */
struct value *pg_connection_to(struct arena *arena, const struct value *connection, const char *database);

/* A program in `postgres.bins_dir`, or else in PATH. ERR_MISSING when it is in neither. */
int pg_program(struct job *job, struct arena *arena, const char *name, const char **ret, struct err *err);
/* The setting `postgres.timeout` in seconds, or 0. */
int pg_timeout(struct job *job, struct arena *arena, double *ret, struct err *err);

/* Each gives psql's output, and ERR_MISSING when there is no client, server or login. pg_run needs an effect. */
int pg_ask(struct job *job, struct arena *arena, const struct value *connection, const char *script, const char **ret,
           struct err *err);
int pg_run(struct host *host, const struct value *connection, const char *script, const char **ret, struct err *err);

/* Any text as an identifier or a string of SQL. */
const char *pg_name(struct arena *arena, const char *name);
const char *pg_literal(struct arena *arena, const char *text);
