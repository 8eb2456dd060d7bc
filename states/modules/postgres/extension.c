/* postgres_extension, and the functions that install and drop an extension. */
#include "states/kit/version.h"
#include "states/modules/postgres/object.h"

struct extension_args {
    const char *name, *schema, *ext_version;
    bool cascade, restricts;
    struct pg_login login;
};

static const char *create_script(struct arena *arena, const char *name, const char *schema, const char *version)
{
    struct buf sql = { .arena = arena };
    pg_add_name(&sql, "CREATE EXTENSION", name);
    pg_add_name(&sql, "SCHEMA", schema);
    pg_add_literal(&sql, "VERSION", version);
    return buf_text(&sql);
}

static const char *move_script(struct arena *arena, const char *name, const char *schema)
{
    return arena_printf(arena, "ALTER EXTENSION %s SET SCHEMA %s;", pg_name(arena, name), pg_name(arena, schema));
}

static const char *drop_script(struct arena *arena, const char *name, bool cascade)
{
    return arena_printf(arena, "DROP EXTENSION %s %s;", pg_name(arena, name), cascade ? "CASCADE" : "RESTRICT");
}

static int read_extension(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                          struct err *err)
{
    return pg_catalog_entry(job, arena, thing->where, "contents", "extensions", thing->name, ret, err);
}

/* Even RESTRICT drops an extension's own tables, with whatever has been put into them. */
static int check_has_no_table(struct plan *plan, const struct thing *thing, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *query = arena_printf(arena,
                                     "SELECT c.oid::regclass FROM pg_extension e"
                                     " JOIN pg_depend ON refclassid = e.tableoid AND refobjid = e.oid AND deptype = 'e'"
                                     " JOIN pg_class c ON classid = c.tableoid AND objid = c.oid"
                                     " WHERE extname = %s AND relkind IN ('r', 'p') LIMIT 1;",
                                     pg_literal(arena, thing->name));
    const char *table;
    if (pg_ask(plan->job, arena, thing->where, query, &table, err) < 0)
        return -1;
    if (*table)
        return err_set(err, "its table %s may hold data", text_strip(arena, table));
    return 0;
}

static int restore_extension(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct arena *arena = plan->arena;
    struct pg_object extension = pg_object_to_restore(arena, restoration);
    struct value *earlier = value_copy(arena, restoration->earlier);
    const char *name = extension.thing.name;
    const char *schema = dict_text(earlier, "schema_name", "");
    if (value_is_none(earlier)) {
        if (check_has_no_table(plan, &extension.thing, err) < 0)
            return -1;
        pg_plan_sql(plan, &extension, earlier, drop_script(arena, name, false));
    } else if (value_is_none(extension.now)) {
        pg_plan_sql(plan, &extension, earlier,
                    create_script(arena, name, schema, dict_text(earlier, "extversion", "")));
    } else if (!text_equal(schema, dict_text(extension.now, "schema_name", ""))) {
        pg_plan_sql(plan, &extension, earlier, move_script(arena, name, schema));
    }
    return 0;
}

static const struct kind extension_kind = {
    .name = "postgres_extension",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_extension,
    .restore = restore_extension,
};
REGISTER_KIND(extension_kind);

/* As in Salt, a newer version stays, and so does an extension that cannot be moved. */
static void plan_upgrade(struct plan *plan, const struct extension_args *args, const struct pg_object *extension)
{
    struct arena *arena = plan->arena;
    if (args->schema && value_is_text(dict_get(extension->now, "extrelocatable"), "t") &&
        !value_is_text(dict_get(extension->now, "schema_name"), args->schema)) {
        struct value *moved = dict_new(arena);
        dict_set_string(moved, "schema_name", args->schema);
        pg_plan_sql(plan, extension, moved, move_script(arena, args->name, args->schema));
    }
    if (args->ext_version && deb_compare(dict_text(extension->now, "extversion", ""), args->ext_version) < 0) {
        struct value *updated = dict_new(arena);
        dict_set_string(updated, "extversion", args->ext_version);
        const char *script = arena_printf(arena, "ALTER EXTENSION %s UPDATE TO %s;", pg_name(arena, args->name),
                                          pg_literal(arena, args->ext_version));
        pg_plan_sql(plan, extension, updated, script)->effects.first->is_irreversible = true;
    }
}

static int plan_install(struct plan *plan, const struct extension_args *args, const struct pg_object *extension,
                        struct err *err)
{
    struct arena *arena = plan->arena;
    struct value *offer;
    if (pg_catalog_entry(plan->job, arena, extension->thing.where, "available", "extensions", args->name, &offer, err) <
        0)
        return -1;
    /* A rehearsal installs packages only in its copy of the host, where the server does not look. */
    if (value_is_none(offer) && !plan->job->rehearsal)
        plan_lacks(plan, "The server has no files for the extension %s", args->name);
    pg_plan_sql(plan, extension, dict_new(arena), create_script(arena, args->name, args->schema, args->ext_version));
    return 0;
}

static int extension_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct extension_args *args = bound;
    struct arena *arena = plan->arena;
    struct pg_object extension;
    if (pg_find(plan, &extension_kind, args->name, &args->login, &extension, err) < 0 ||
        pg_need_database(plan->job, arena, extension.thing.where, err) < 0)
        return -1;
    bool is_new = value_is_none(extension.now);
    if (!is_new)
        plan_upgrade(plan, args, &extension);
    else if (plan_install(plan, args, &extension, err) < 0)
        return -1;
    if (!plan->first)
        return plan_unchanged(plan, "Extension %s is already present", args->name);
    const char *done = is_new ? "Installed" : "Upgraded";
    dict_set_string(plan->first->changes, args->name, done);
    plan_comment(plan, "The extension %s has been %s", args->name, text_lower(arena, done));
    plan_dry_comment(plan, "Extension %s is set to be %s", args->name, text_lower(arena, done));
    return 0;
}

static int extension_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct extension_args *args = bound;
    struct pg_object extension;
    if (args->cascade && args->restricts)
        return err_set_kind(err, ERR_USAGE, "cascade and restrict exclude each other");
    if (pg_find(plan, &extension_kind, args->name, &args->login, &extension, err) < 0)
        return -1;
    if (value_is_none(extension.now))
        return plan_unchanged(plan, "Extension %s is not present, so it cannot be removed", args->name);
    pg_plan_drop(plan, &extension, drop_script(plan->arena, args->name, args->cascade));
    plan_comment(plan, "Extension %s has been removed", args->name);
    plan_dry_comment(plan, "Extension %s is set to be removed", args->name);
    return 0;
}

static const struct param install_params[] = {
    PARAM(extension_args, name, P_STRING, .required = true, .doc = "The extension."),
    PARAM_IGNORED(if_not_exists, "pinch looks first"),
    PARAM(extension_args, schema, P_OPTIONAL_STRING, .doc = "Where its objects lie."),
    PARAM(extension_args, ext_version, P_OPTIONAL_STRING, .doc = "The version to install, or to update to."),
    PARAM_UNSUPPORTED(from_version, "PostgreSQL 13 dropped it"),
};

static const struct param removal_params[] = {
    PARAM(extension_args, name, P_STRING, .required = true, .doc = "The extension."),
    PARAM_IGNORED(if_exists, "pinch looks first"),
    PARAM_NAMED(extension_args, restricts, "restrict", P_BOOL, .doc = "Fail if anything uses it, as is the default."),
    PARAM(extension_args, cascade, P_BOOL, .doc = "Also drop all that uses it, such as columns of its types."),
};

/* A group of rows that fill the same struct starts at its first field. */
static const struct param present_params[] = {
    PARAM_GROUP(extension_args, name, install_params),
    PG_MAINTENANCE_DB(extension_args),
    PARAM_GROUP(extension_args, login, pg_state_login),
};

static const struct param absent_params[] = {
    PARAM_GROUP(extension_args, name, removal_params),
    PG_MAINTENANCE_DB(extension_args),
    PARAM_GROUP(extension_args, login, pg_state_login),
};

static const struct state extension_states[] = {
    { "postgres_extension.present", extension_present, .signature = SIGNATURE(extension_args, present_params),
      .doc = "Keep an extension in a database.", .manages = &extension_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_extension.absent", extension_absent, .signature = SIGNATURE(extension_args, absent_params),
      .doc = "Drop an extension.", .manages = &extension_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(extension_states);

static const struct param create_params[] = {
    PARAM_GROUP(extension_args, name, install_params),
    PARAM_GROUP(extension_args, login, pg_call_login),
    PG_RUNAS(extension_args),
};

static const struct param drop_params[] = {
    PARAM_GROUP(extension_args, name, removal_params),
    PARAM_GROUP(extension_args, login, pg_call_login),
    PG_RUNAS(extension_args),
};

static int create_extension(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    return call_planner(call, extension_present, bound, NULL, err) < 0 ? -1 : 0;
}

static int drop_extension(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    return call_planner(call, extension_absent, bound, NULL, err) < 0 ? -1 : 0;
}

static const struct function extension_functions[] = {
    { "postgres.create_extension", create_extension, SIGNATURE(extension_args, create_params),
      .doc = "Install, move or update an extension." },
    { "postgres.drop_extension", drop_extension, SIGNATURE(extension_args, drop_params), .doc = "Drop an extension." },
};
REGISTER_FUNCTIONS(extension_functions);
