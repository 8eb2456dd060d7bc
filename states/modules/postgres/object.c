/* Steps that change a thing on a server. */
#include "states/modules/postgres/object.h"

#define NAME_BYTES_MAX 63

const struct param pg_named_state_params[] = {
    PARAM(pg_named_args, name, P_STRING, .required = true, .doc = "Its name."),
    PG_MAINTENANCE_DB(pg_named_args),
    PARAM_GROUP(pg_named_args, login, pg_state_login),
};

const struct param pg_named_call_params[] = {
    PARAM(pg_named_args, name, P_STRING, .required = true, .doc = "Its name."),
    PARAM_GROUP(pg_named_args, login, pg_call_login),
    PG_RUNAS(pg_named_args),
};

const struct param pg_schema_params[] = {
    PARAM_NAMED(pg_named_args, login.database, "dbname", P_STRING, .required = true, .doc = "The database."),
    PARAM(pg_named_args, name, P_STRING, .required = true, .doc = "The schema."),
    PARAM_GROUP(pg_named_args, login, pg_state_login),
};

const struct param pg_language_params[] = {
    PARAM(pg_named_args, name, P_STRING, .required = true, .doc = "The language."),
    PARAM_GROUP(pg_named_args, login, pg_database_first_login),
};

static int look_up(struct job *job, struct arena *arena, const struct kind *kind, const char *name,
                   const struct pg_login *login, struct pg_object *ret, struct err *err)
{
    ret->thing = (struct thing){ .kind = kind, .name = name };
    if (pg_connection(job, arena, login, &ret->thing.where, err) < 0)
        return -1;
    return kind->read(job, arena, &ret->thing, &ret->now, err);
}

int pg_find(struct plan *plan, const struct kind *kind, const char *name, const struct pg_login *login,
            struct pg_object *ret, struct err *err)
{
    if (look_up(plan->job, plan->arena, kind, name, login, ret, err) < 0)
        return -1;
    plan_manages(plan, kind, name, NULL)->thing.where = ret->thing.where;
    return 0;
}

struct pg_object pg_object_to_restore(struct arena *arena, const struct restoration *restoration)
{
    return (struct pg_object){ restoration->thing, value_copy(arena, restoration->now) };
}

int pg_check_new_name(const char *name, struct err *err)
{
    if (strlen(name) > NAME_BYTES_MAX)
        return err_set_kind(err, ERR_USAGE, "The name %s is longer than PostgreSQL's %d bytes", name, NAME_BYTES_MAX);
    return 0;
}

int pg_expect_role(struct plan *plan, const struct value *connection, const char *name, struct err *err)
{
    struct value *role;
    /* In a rehearsal the server never gets the roles that earlier states would make. */
    if (!name || plan->job->rehearsal)
        return 0;
    if (pg_catalog_entry(plan->job, plan->arena, connection, "server", "roles", name, &role, err) < 0)
        return -1;
    if (value_is_none(role))
        plan_lacks(plan, "The role %s does not exist", name);
    return 0;
}

static const char *verb_of(const struct effect *effect)
{
    if (value_is_none(effect->before))
        return "create";
    return value_is_none(effect->after) ? "remove" : "change";
}

static int run_sql(struct host *host, struct step *step, struct err *err)
{
    const struct effect *effect = step->effects.first;
    if (pg_run(host, effect->thing.where, step->data, NULL, err) == 0)
        return 0;
    const char *noun = text_after(effect->thing.kind->name, "postgres_");
    return err_note(err, "Failed to %s %s %s", verb_of(effect), noun, effect->thing.name);
}

struct step *pg_plan_sql(struct plan *plan, const struct pg_object *object, struct value *wanted, const char *script)
{
    struct effect *effect = effect_new(plan->arena, object->thing.kind, object->thing.name, object->now, wanted);
    effect->thing.where = object->thing.where;
    return plan_step(plan, effect, run_sql, script);
}

struct step *pg_plan_drop(struct plan *plan, const struct pg_object *object, const char *script)
{
    struct step *step = pg_plan_sql(plan, object, value_null(), script);
    step->effects.first->is_irreversible = true;
    dict_set_string(step->changes, object->thing.name, "Absent");
    return step;
}

void pg_add_name(struct buf *sql, const char *keyword, const char *text)
{
    if (text)
        buf_printf(sql, " %s %s", keyword, pg_name(sql->arena, text));
}

void pg_add_literal(struct buf *sql, const char *keyword, const char *text)
{
    if (text)
        buf_printf(sql, " %s %s", keyword, pg_literal(sql->arena, text));
}

int pg_call_action(struct call *call, const struct pg_action *action, const char *name, const struct pg_login *login,
                   const void *args, struct value **ret, struct err *err)
{
    struct pg_object object;
    if (look_up(call->job, call->arena, action->kind, name, login, &object, err) < 0)
        return -1;
    bool exists = !value_is_none(object.now);
    if (exists == action->must_exist && call_planner(call, action->planner, args, NULL, err) < 0)
        return -1;
    *ret = value_bool(exists == action->must_exist);
    return 0;
}
