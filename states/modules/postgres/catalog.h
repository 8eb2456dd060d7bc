/* What a server holds. Each part is read by one fixed query, and kept until something changes the host. */
#pragma once

#include "states/modules/postgres/psql.h"

/*
 * | Part | Holds |
 * | server | `roles`, `databases` and `tablespaces` by name, and facts about the server |
 * | contents | The `schemas`, `extensions` and `languages` of the connection's database, by name |
 * | available | The `extensions` that the server can install |
 * | time, encoding | In `value`, the server's own spelling of `argument` |
 * | table, group and the other types of privileges | Their `objects`, in the schema `argument` where they have one |
 *
 * The result is valid until the host changes. It is null when the server answers that it lacks the database.
 */
int pg_catalog(struct job *job, struct arena *arena, const struct value *connection, const char *part,
               const char *argument, const struct value **ret, struct err *err);

/* A copy of one entry, or null. */
int pg_catalog_entry(struct job *job, struct arena *arena, const struct value *connection, const char *part,
                     const char *section, const char *name, struct value **ret, struct err *err);

/* Fails with ERR_MISSING for a thing that is not there. In a rehearsal, a predicted state may be the one to make it. */
int pg_missing(struct job *job, const char *noun, const char *name, struct err *err);
/* The same, unless the connection's database exists. */
int pg_need_database(struct job *job, struct arena *arena, const struct value *connection, struct err *err);
