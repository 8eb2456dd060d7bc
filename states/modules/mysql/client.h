/* Sending statements through the server's own client program, and reading its answers. */
#pragma once

#include "states/core/plan.h"
#include "states/modules/mysql/login.h"

struct mysql_request {
    const struct value *statements;
    const char *database;  /* or NULL */
    const char *delimiter; /* at which the client splits the statements; NULL for the semicolon */
};

/*
 * Each gives a list with one item for each statement that returns rows. An item has `columns`, and `rows`, which are
 * lists of strings and nulls. The client names no columns for a result without rows. After a failure the list holds
 * what came before it.
 *
 * A client that is not installed, a server that is down and a refused login are ERR_MISSING, since an earlier state
 * may provide them. The last also has the errnum EACCES.
 */
int mysql_client_change(struct host *host, const struct mysql_login *login, const struct mysql_request *request,
                        struct value **ret, struct err *err);
/* For pinch's own statements that only read. */
int mysql_client_ask(struct job *job, struct arena *arena, const struct mysql_login *login, const char *statements,
                     struct value **ret, struct err *err);

/* The rows of one result as dicts. */
struct value *mysql_records(struct arena *arena, const struct value *result);

/* A step that runs pinch's own statements. */
struct step *mysql_plan_statements(struct plan *plan, struct effect *effect, const struct mysql_login *login,
                                   const char *statements);

/* In a rehearsal the server is out of reach. Then this plans a step that says so, and returns true. */
bool mysql_plan_rehearsed(struct plan *plan, const struct kind *kind, const char *name);
