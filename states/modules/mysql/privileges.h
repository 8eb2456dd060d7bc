/* Reading the `grant` and `database` of a state into the terms in which the server reports grants. */
#pragma once

#include "states/modules/mysql/server.h"

/* Each is NULL for *. Without a table, the database is a pattern in which _ and % are wildcards. */
struct mysql_object {
    const char *database, *table;
};

/* With `escape` the names are plain text. Without it they may be in backticks, and _ stays a wildcard. */
int mysql_object_parse(const struct mysql_server *server, struct arena *arena, const char *text, bool escape,
                       struct mysql_object *ret, struct err *err);
int mysql_object_quote(struct arena *arena, const struct mysql_object *object, const char **ret, struct err *err);

/* What ALL stands for on this object. */
struct value *mysql_privileges_all(const struct mysql_server *server, struct arena *arena,
                                   const struct mysql_object *object);

/* Gives items as mysql_server_grants does. Only privileges that the server knows pass, so they are safe as SQL. */
int mysql_privileges_parse(const struct mysql_server *server, struct arena *arena, const char *text,
                           const struct mysql_object *object, struct value **ret, struct err *err);
