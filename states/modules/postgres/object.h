/* What the states share for a thing on a server: finding it, and changing it with SQL. */
#pragma once

#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/modules/postgres/catalog.h"

struct pg_object {
    struct thing thing; /* its `where` is the connection */
    struct value *now;  /* as its kind reads it */
};

/* Also notes that the state manages it. */
int pg_find(struct plan *plan, const struct kind *kind, const char *name, const struct pg_login *login,
            struct pg_object *ret, struct err *err);
struct pg_object pg_object_to_restore(struct arena *arena, const struct restoration *restoration);

/* The server would cut a longer name short, and so make another object than was asked for. */
int pg_check_new_name(const char *name, struct err *err);

/* Lets a dry run foresee that a step will fail for want of this role, which may be NULL. */
int pg_expect_role(struct plan *plan, const struct value *connection, const char *name, struct err *err);

/* A step that runs `script`, which leads from the object's present value to `wanted`. That may be partial. */
struct step *pg_plan_sql(struct plan *plan, const struct pg_object *object, struct value *wanted, const char *script);
/* One that drops the object for good, and reports it as Absent. */
struct step *pg_plan_drop(struct plan *plan, const struct pg_object *object, const char *script);

/* Adds " KEYWORD quoted" unless `text` is NULL. */
void pg_add_name(struct buf *sql, const char *keyword, const char *text);
void pg_add_literal(struct buf *sql, const char *keyword, const char *text);

/* A function that does a state's work, and returns whether the object was there (or not there) to do it on. */
struct pg_action {
    const struct kind *kind;
    state_planner *planner;
    bool must_exist;
};

int pg_call_action(struct call *call, const struct pg_action *action, const char *name, const struct pg_login *login,
                   const void *args, struct value **ret, struct err *err);

/* The arguments of all that take only a name and a login, in Salt's several orders. */
struct pg_named_args {
    const char *name;
    struct pg_login login;
};

extern const struct param pg_named_state_params[3], pg_named_call_params[3], pg_schema_params[3], pg_language_params[2];
