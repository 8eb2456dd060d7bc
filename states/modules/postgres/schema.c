/* postgres_schema, and the functions that create and drop a schema. */
#include "states/modules/postgres/object.h"

struct schema_args {
    const char *name, *owner;
    struct pg_login login;
};

static const char *create_script(struct arena *arena, const char *name, const char *owner)
{
    struct buf sql = { .arena = arena };
    pg_add_name(&sql, "CREATE SCHEMA", name);
    pg_add_name(&sql, "AUTHORIZATION", owner);
    return buf_text(&sql);
}

/* The server refuses this for a schema that holds anything. */
static const char *drop_script(struct arena *arena, const char *name)
{
    return arena_printf(arena, "DROP SCHEMA %s RESTRICT;", pg_name(arena, name));
}

static int read_schema(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                       struct err *err)
{
    return pg_catalog_entry(job, arena, thing->where, "contents", "schemas", thing->name, ret, err);
}

static int restore_schema(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct arena *arena = plan->arena;
    struct pg_object schema = pg_object_to_restore(arena, restoration);
    struct value *earlier = value_copy(arena, restoration->earlier);
    if (value_is_none(earlier))
        pg_plan_sql(plan, &schema, earlier, drop_script(arena, schema.thing.name));
    else if (value_is_none(schema.now))
        pg_plan_sql(plan, &schema, earlier, create_script(arena, schema.thing.name, dict_text(earlier, "owner", NULL)));
    return 0;
}

static const struct kind schema_kind = {
    .name = "postgres_schema",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_schema,
    .restore = restore_schema,
};
REGISTER_KIND(schema_kind);

static int schema_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct schema_args *args = bound;
    const char *database = args->login.database;
    struct pg_object schema;
    dict_set_string(plan->extra, "dbname", database);
    if (pg_check_new_name(args->name, err) < 0 ||
        pg_find(plan, &schema_kind, args->name, &args->login, &schema, err) < 0 ||
        pg_need_database(plan->job, plan->arena, schema.thing.where, err) < 0)
        return -1;
    if (!value_is_none(schema.now))
        return plan_unchanged(plan, "Schema %s already exists in database %s", args->name, database);
    if (pg_expect_role(plan, schema.thing.where, args->owner, err) < 0)
        return -1;
    struct step *step =
        pg_plan_sql(plan, &schema, dict_new(plan->arena), create_script(plan->arena, args->name, args->owner));
    dict_set_string(step->changes, args->name, "Present");
    plan_comment(plan, "Schema %s has been created in database %s", args->name, database);
    plan_dry_comment(plan, "Schema %s is set to be created in database %s.", args->name, database);
    return 0;
}

static int schema_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct pg_named_args *args = bound;
    const char *database = args->login.database;
    struct pg_object schema;
    dict_set_string(plan->extra, "dbname", database);
    if (pg_find(plan, &schema_kind, args->name, &args->login, &schema, err) < 0)
        return -1;
    if (value_is_none(schema.now))
        return plan_unchanged(plan, "Schema %s is not present in database %s, so it cannot be removed", args->name,
                              database);
    pg_plan_drop(plan, &schema, drop_script(plan->arena, args->name));
    plan_comment(plan, "Schema %s has been removed from database %s", args->name, database);
    plan_dry_comment(plan, "Schema %s is set to be removed from database %s", args->name, database);
    return 0;
}

static const struct param present_params[] = {
    PARAM_NAMED(schema_args, login.database, "dbname", P_STRING, .required = true, .doc = "The database."),
    PARAM(schema_args, name, P_STRING, .required = true, .doc = "The schema."),
    PARAM(schema_args, owner, P_OPTIONAL_STRING, .doc = "The owner of a new schema. One that exists keeps its own."),
    PARAM_GROUP(schema_args, login, pg_state_login),
};

static const struct state schema_states[] = {
    { "postgres_schema.present", schema_present, .signature = SIGNATURE(schema_args, present_params),
      .doc = "Keep a schema in a database.", .manages = &schema_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_schema.absent", schema_absent, .signature = SIGNATURE(pg_named_args, pg_schema_params),
      .doc = "Drop an empty schema.", .manages = &schema_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(schema_states);

static int schema_create(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct schema_args *args = bound;
    struct pg_action action = { &schema_kind, schema_present, .must_exist = false };
    return pg_call_action(call, &action, args->name, &args->login, args, ret, err);
}

static int schema_remove(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct pg_action action = { &schema_kind, schema_absent, .must_exist = true };
    return pg_call_action(call, &action, args->name, &args->login, args, ret, err);
}

static const struct function schema_functions[] = {
    { "postgres.schema_create", schema_create, SIGNATURE(schema_args, present_params),
      .doc = "Create a schema. False if it exists." },
    { "postgres.schema_remove", schema_remove, SIGNATURE(pg_named_args, pg_schema_params),
      .doc = "Drop an empty schema. False if there is none." },
};
REGISTER_FUNCTIONS(schema_functions);
