/*
 * Names and texts as parts of a statement. Each stays inside its quotes and on one line, both for the server and for
 * the client, which looks for commands of its own outside quotes and at the start of a line.
 */
#pragma once

#include "common/base/err.h"

/* Goes before pinch's own statements. The server's own mode might give backslashes and quotes other meanings. */
#define MYSQL_SESSION                                                                                                  \
    "SET SESSION sql_mode = IF(@@version LIKE '5.%' OR @@version LIKE '%MariaDB%', 'NO_AUTO_CREATE_USER', '');\n"

const char *mysql_literal(struct arena *arena, const char *text);
/* 'user'@'host' */
const char *mysql_account(struct arena *arena, const char *user, const char *host);
/* A line break cannot be escaped in an identifier, so a name that has one is refused. */
int mysql_identifier(struct arena *arena, const char *name, const char **ret, struct err *err);

/* A host as the server stores it. */
const char *mysql_stored_host(struct arena *arena, const char *host);
