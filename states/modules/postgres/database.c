/* postgres_database, and the functions that create, change and drop a database. */
#include <strings.h>

#include "states/modules/postgres/object.h"

#define VERSION_WITH_FORCED_DROP 130000

/* Objects that initdb did not make have an oid from 16384 on. */
static const char data_query[] =
    "SELECT c.oid::regclass::text FROM pg_class c WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'm', 'S')"
    " UNION ALL SELECT 'large objects' FROM pg_largeobject_metadata LIMIT 1;";
static const char objects_query[] = "SELECT relname FROM pg_class WHERE oid >= 16384"
                                    " UNION ALL SELECT proname FROM pg_proc WHERE oid >= 16384"
                                    " UNION ALL SELECT typname FROM pg_type WHERE oid >= 16384"
                                    " UNION ALL SELECT extname FROM pg_extension WHERE oid >= 16384"
                                    " UNION ALL SELECT nspname FROM pg_namespace WHERE oid >= 16384"
                                    "  AND nspname !~ '^pg_'"
                                    " UNION ALL SELECT 'large objects' FROM pg_largeobject_metadata LIMIT 1;";

/* An extension keeps its own objects, and the sequence of a column follows its table. */
static const char hand_over_script[] =
    "BEGIN; SET LOCAL search_path = pg_catalog, pg_temp;\n"
    "SELECT format('ALTER %s %s OWNER TO %I', keyword, name, :'owner') FROM ("
    " SELECT 'SCHEMA', quote_ident(nspname), oid, tableoid, oid FROM pg_namespace"
    " UNION ALL SELECT 'TABLE', oid::regclass::text, oid, tableoid, relnamespace FROM pg_class c"
    "  WHERE relkind IN ('r', 'p', 'v', 'm', 'f') OR (relkind = 'S' AND NOT EXISTS (SELECT FROM pg_depend"
    "   WHERE classid = c.tableoid AND objid = c.oid AND deptype IN ('a', 'i')))"
    " UNION ALL SELECT 'ROUTINE', oid::regprocedure::text, oid, tableoid, pronamespace FROM pg_proc"
    ") objects (keyword, name, id, catalog, schema) JOIN pg_namespace n ON n.oid = schema"
    " WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'"
    " AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = catalog AND objid = id AND deptype = 'e') \\gexec\n"
    "ALTER DATABASE :\"DBNAME\" OWNER TO :\"owner\"; COMMIT;";

struct database_args {
    const char *name, *tablespace, *encoding, *lc_collate, *lc_ctype, *owner, *template;
    bool owner_recurse;
    struct pg_login login;
};

static void set_if_given(struct value *dict, const char *key, const char *text)
{
    if (text)
        dict_set_string(dict, key, text);
}

/* The text that `wanted` has for the key, if the database has another. */
static const char *text_to_set(const struct pg_object *database, const struct value *wanted, const char *key)
{
    const char *text = dict_text(wanted, key, NULL);
    return text_equal(text, dict_text(database->now, key, NULL)) ? NULL : text;
}

static struct step *plan_create(struct plan *plan, const struct pg_object *database, struct value *wanted,
                                const char *template)
{
    struct buf sql = { .arena = plan->arena };
    pg_add_name(&sql, "CREATE DATABASE", database->thing.name);
    pg_add_name(&sql, "OWNER", dict_text(wanted, "Owner", NULL));
    pg_add_name(&sql, "TABLESPACE", dict_text(wanted, "Tablespace", NULL));
    pg_add_name(&sql, "TEMPLATE", template);
    pg_add_literal(&sql, "ENCODING", dict_text(wanted, "Encoding", NULL));
    pg_add_literal(&sql, "LC_COLLATE", dict_text(wanted, "Collate", NULL));
    pg_add_literal(&sql, "LC_CTYPE", dict_text(wanted, "Ctype", NULL));
    return pg_plan_sql(plan, database, wanted, buf_text(&sql));
}

/* NULL when there is nothing to do. */
static struct step *plan_alter(struct plan *plan, const struct pg_object *database, struct value *wanted)
{
    struct arena *arena = plan->arena;
    const char *name = pg_name(arena, database->thing.name);
    const char *owner = text_to_set(database, wanted, "Owner");
    const char *tablespace = text_to_set(database, wanted, "Tablespace");
    struct buf sql = { .arena = arena };
    if (tablespace)
        buf_printf(&sql, "ALTER DATABASE %s SET TABLESPACE %s;\n", name, pg_name(arena, tablespace));
    if (owner)
        buf_printf(&sql, "ALTER DATABASE %s OWNER TO %s;\n", name, pg_name(arena, owner));
    return sql.length > 0 ? pg_plan_sql(plan, database, wanted, sql.data) : NULL;
}

static struct step *plan_hand_over(struct plan *plan, const struct pg_object *database, const char *owner)
{
    struct arena *arena = plan->arena;
    struct pg_object inside = *database;
    inside.thing.where = pg_connection_to(arena, database->thing.where, database->thing.name);
    struct value *wanted = dict_new(arena);
    dict_set_string(wanted, "Owner", owner);
    const char *script =
        arena_printf(arena, "SELECT %s AS owner \\gset\n%s", pg_literal(arena, owner), hand_over_script);
    struct step *step = pg_plan_sql(plan, &inside, wanted, script);
    step->effects.first->is_irreversible = true;
    return step;
}

static int refuse_if_found(struct job *job, struct arena *arena, const struct thing *thing, const char *query,
                           struct err *err)
{
    const char *found;
    if (pg_ask(job, arena, pg_connection_to(arena, thing->where, thing->name), query, &found, err) < 0)
        return err_note(err, "looking whether it is empty");
    if (*found)
        return err_set(err, "it holds %s, and undo drops only an empty database", text_strip(arena, found));
    return 0;
}

static int check_is_empty(struct host *host, struct step *step, struct err *err)
{
    return refuse_if_found(host->job, host->arena, step->data, objects_query, err);
}

static int read_database(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                         struct err *err)
{
    return pg_catalog_entry(job, arena, thing->where, "server", "databases", thing->name, ret, err);
}

static int restore_database(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct arena *arena = plan->arena;
    struct pg_object database = pg_object_to_restore(arena, restoration);
    struct value *earlier = value_copy(arena, restoration->earlier);
    if (value_is_none(database.now)) {
        plan_create(plan, &database, earlier, "template0");
    } else if (!value_is_none(earlier)) {
        plan_alter(plan, &database, earlier);
    } else {
        /* The run's own schemas and extensions are gone only when this step's turn comes. */
        if (refuse_if_found(plan->job, arena, &database.thing, data_query, err) < 0)
            return -1;
        struct thing *thing = ARENA_NEW(arena, struct thing);
        *thing = database.thing;
        plan_check(plan, check_is_empty, thing);
        pg_plan_sql(plan, &database, earlier, arena_printf(arena, "DROP DATABASE %s;", pg_name(arena, thing->name)));
    }
    return 0;
}

static const struct kind database_kind = {
    .name = "postgres_database",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_database,
    .restore = restore_database,
};
REGISTER_KIND(database_kind);

/* The server knows each encoding under several names, such as UTF8, utf-8 and unicode. */
static int wish_encoding(struct plan *plan, const struct pg_object *database, const char *encoding,
                         struct value *wanted, struct err *err)
{
    const struct value *spelling;
    if (!encoding || strcasecmp(encoding, dict_text(database->now, "Encoding", "")) == 0)
        return 0;
    if (pg_catalog(plan->job, plan->arena, database->thing.where, "encoding", encoding, &spelling, err) < 0)
        return -1;
    if (!dict_flag(spelling, "value", false))
        return err_set_kind(err, ERR_USAGE, "PostgreSQL has no encoding %s", encoding);
    dict_set_string(wanted, "Encoding", dict_text(spelling, "value", ""));
    return 0;
}

static int plan_parameters(struct plan *plan, const struct database_args *args, const struct pg_object *database,
                           struct value *wanted, struct err *err)
{
    if (text_to_set(database, wanted, "Encoding") || text_to_set(database, wanted, "Collate") ||
        text_to_set(database, wanted, "Ctype"))
        return err_set(err, "Database %s has wrong parameters which couldn't be changed on fly.", args->name);
    bool hands_over = args->owner_recurse && text_to_set(database, wanted, "Owner");
    if (hands_over)
        dict_remove(wanted, "Owner");
    struct step *step = plan_alter(plan, database, wanted);
    if (hands_over)
        step = plan_hand_over(plan, database, args->owner);
    if (!step)
        return plan_unchanged(plan, "Database %s is already present", args->name);
    dict_set_string(step->changes, args->name, "Parameters changed");
    plan_comment(plan, "Parameters for database %s have been changed", args->name);
    plan_dry_comment(plan, "Database %s exists, but parameters need to be changed", args->name);
    return 0;
}

static int database_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct database_args *args = bound;
    struct pg_object database;
    struct value *wanted = dict_new(plan->arena);
    if (pg_check_new_name(args->name, err) < 0 ||
        pg_find(plan, &database_kind, args->name, &args->login, &database, err) < 0 ||
        pg_expect_role(plan, database.thing.where, args->owner, err) < 0 ||
        wish_encoding(plan, &database, args->encoding, wanted, err) < 0)
        return -1;
    set_if_given(wanted, "Owner", args->owner);
    set_if_given(wanted, "Tablespace", args->tablespace);
    set_if_given(wanted, "Collate", args->lc_collate);
    set_if_given(wanted, "Ctype", args->lc_ctype);
    if (!value_is_none(database.now))
        return plan_parameters(plan, args, &database, wanted, err);
    dict_set_string(plan_create(plan, &database, wanted, args->template)->changes, args->name, "Present");
    plan_comment(plan, "The database %s has been created", args->name);
    plan_dry_comment(plan, "Database %s is set to be created", args->name);
    return 0;
}

static int database_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct arena *arena = plan->arena;
    struct pg_object database;
    const struct value *server;
    if (pg_find(plan, &database_kind, args->name, &args->login, &database, err) < 0 ||
        pg_catalog(plan->job, arena, database.thing.where, "server", NULL, &server, err) < 0)
        return -1;
    if (value_is_none(database.now))
        return plan_unchanged(plan, "Database %s is not present, so it cannot be removed", args->name);
    /* As in Salt, its sessions are ended. */
    const char *script = arena_printf(arena, "DROP DATABASE %s", pg_name(arena, args->name));
    if (dict_int(server, "version_number", 0) >= VERSION_WITH_FORCED_DROP)
        script = arena_printf(arena, "%s WITH (FORCE);", script);
    else
        script = arena_printf(arena, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s;\n%s;",
                              pg_literal(arena, args->name), script);
    pg_plan_drop(plan, &database, script);
    plan_comment(plan, "Database %s has been removed", args->name);
    plan_dry_comment(plan, "Database %s is set to be removed", args->name);
    return 0;
}

#define NAME PARAM(database_args, name, P_STRING, .required = true, .doc = "The database.")
#define TABLESPACE PARAM(database_args, tablespace, P_OPTIONAL_STRING, .doc = "Where its files lie.")
#define OWNER PARAM(database_args, owner, P_OPTIONAL_STRING, .doc = "The role that owns it.")
#define OWNER_RECURSE                                                                                                  \
    PARAM(database_args, owner_recurse, P_BOOL, .doc = "A new owner also gets its schemas, tables and functions.")
#define TEMPLATE PARAM(database_args, template, P_OPTIONAL_STRING, .doc = "The database that a new one is a copy of.")
#define ENCODING PARAM(database_args, encoding, P_OPTIONAL_STRING, .doc = "Its character set.")
#define COLLATION PARAM(database_args, lc_collate, P_OPTIONAL_STRING, .doc = "The locale of its sort order.")
#define CHARACTER_CLASSES                                                                                              \
    PARAM(database_args, lc_ctype, P_OPTIONAL_STRING, .doc = "The locale of its character classes.")

/* clang-format off */
static const struct param present_params[] = {
    NAME, TABLESPACE, ENCODING, COLLATION, CHARACTER_CLASSES, OWNER, OWNER_RECURSE, TEMPLATE,
    PG_MAINTENANCE_DB(database_args), PARAM_GROUP(database_args, login, pg_state_login),
};
static const struct param create_params[] = {
    NAME, PARAM_GROUP(database_args, login, pg_call_login), TABLESPACE, ENCODING, COLLATION, CHARACTER_CLASSES, OWNER,
    TEMPLATE, PG_RUNAS(database_args),
};
static const struct param alter_params[] = {
    NAME, PARAM_GROUP(database_args, login, pg_call_login), TABLESPACE, OWNER, OWNER_RECURSE, PG_RUNAS(database_args),
};
/* clang-format on */

static const struct state database_states[] = {
    { "postgres_database.present", database_present, .signature = SIGNATURE(database_args, present_params),
      .doc = "Keep a database.", .manages = &database_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_database.absent", database_absent, .signature = SIGNATURE(pg_named_args, pg_named_state_params),
      .doc = "Drop a database.", .manages = &database_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(database_states);

/* The variant says whether the database must exist. */
static int create_or_alter(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct database_args *args = bound;
    struct pg_action action = { &database_kind, database_present, call->function->variant };
    return pg_call_action(call, &action, args->name, &args->login, args, ret, err);
}

static int db_remove(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct pg_action action = { &database_kind, database_absent, .must_exist = true };
    return pg_call_action(call, &action, args->name, &args->login, args, ret, err);
}

static const struct function database_functions[] = {
    { "postgres.db_create", create_or_alter, SIGNATURE(database_args, create_params),
      .doc = "Create a database. False if it exists." },
    { "postgres.db_alter", create_or_alter, SIGNATURE(database_args, alter_params),
      .doc = "Change the owner or tablespace of a database. False if there is none.", .variant = true },
    { "postgres.db_remove", db_remove, SIGNATURE(pg_named_args, pg_named_call_params),
      .doc = "Drop a database. False if there is none." },
};
REGISTER_FUNCTIONS(database_functions);
