/* postgres_tablespace, and the functions that create and drop a tablespace. */
#include "common/base/repr.h"
#include "common/fs/path.h"
#include "states/modules/postgres/object.h"

struct tablespace_args {
    const char *name, *directory, *owner;
    struct value *options;
    struct pg_login login;
};

/* Its value has `owner`, `directory`, and `options` as texts by name. */
static int read_tablespace(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                           struct err *err)
{
    struct value *entry;
    if (pg_catalog_entry(job, arena, thing->where, "server", "tablespaces", thing->name, &entry, err) < 0)
        return -1;
    *ret = entry;
    if (value_is_none(entry))
        return 0;
    /* As in {seq_page_cost=1.1,random_page_cost=2}. All options are numbers, so none is quoted. */
    const char *options = text_replace(arena, text_replace(arena, dict_text(entry, "Opts", ""), "{", ""), "}", "");
    *ret = dict_new(arena);
    dict_set_string(*ret, "owner", dict_text(entry, "Owner", ""));
    dict_set_string(*ret, "directory", dict_text(entry, "Location", ""));
    dict_set(*ret, "options", text_fields(arena, text_split(arena, options, ","), '='));
    return 0;
}

static void add_creation(struct buf *sql, const char *name, const struct value *wanted)
{
    pg_add_name(sql, "CREATE TABLESPACE", name);
    pg_add_name(sql, "OWNER", dict_text(wanted, "owner", NULL));
    pg_add_literal(sql, "LOCATION", dict_text(wanted, "directory", NULL));
    const struct value *options = dict_get(wanted, "options");
    DICT_EACH (option, options) {
        pg_add_name(sql, option_index == 0 ? "WITH (" : ",", option->key->text);
        pg_add_literal(sql, "=", option->value->text);
    }
    buf_add_text(sql, dict_length(options) > 0 ? ");" : ";");
}

static void add_alterations(struct buf *sql, const struct pg_object *tablespace, const struct value *wanted)
{
    struct arena *arena = sql->arena;
    const char *alter = arena_printf(arena, "ALTER TABLESPACE %s", pg_name(arena, tablespace->thing.name));
    const struct value *old_options = dict_get(tablespace->now, "options");
    const struct value *new_options = dict_get(wanted, "options");
    DICT_EACH (option, new_options) {
        if (!text_equal(option->value->text, dict_text(old_options, option->key->text, NULL)))
            buf_printf(sql, "%s SET (%s = %s);\n", alter, pg_name(arena, option->key->text),
                       pg_literal(arena, option->value->text));
    }
    DICT_EACH (option, old_options) {
        if (!dict_lookup(new_options, option->key))
            buf_printf(sql, "%s RESET (%s);\n", alter, pg_name(arena, option->key->text));
    }
    if (!value_equal(dict_get(wanted, "owner"), dict_get(tablespace->now, "owner")))
        buf_printf(sql, "%s OWNER TO %s;\n", alter, pg_name(arena, dict_text(wanted, "owner", "")));
}

/* NULL when there is nothing to do. The server refuses to drop a tablespace that holds anything. */
static struct step *plan_tablespace(struct plan *plan, const struct pg_object *tablespace, struct value *wanted)
{
    struct buf sql = { .arena = plan->arena };
    if (value_is_none(wanted))
        pg_add_name(&sql, "DROP TABLESPACE", tablespace->thing.name);
    else if (value_is_none(tablespace->now))
        add_creation(&sql, tablespace->thing.name, wanted);
    else
        add_alterations(&sql, tablespace, wanted);
    return sql.length > 0 ? pg_plan_sql(plan, tablespace, wanted, sql.data) : NULL;
}

static int restore_tablespace(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct pg_object tablespace = pg_object_to_restore(plan->arena, restoration);
    plan_tablespace(plan, &tablespace, value_copy(plan->arena, restoration->earlier));
    return 0;
}

static const struct kind tablespace_kind = {
    .name = "postgres_tablespace",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_tablespace,
    .restore = restore_tablespace,
};
REGISTER_KIND(tablespace_kind);

/* Returns what that changes, in Salt's words. */
static struct value *wish_settings(struct arena *arena, const struct tablespace_args *args, struct value *wanted)
{
    struct value *changes = dict_new(arena);
    if (args->owner && !text_equal(args->owner, dict_text(wanted, "owner", NULL))) {
        dict_set_string(wanted, "owner", args->owner);
        dict_set_string(changes, "owner", args->owner);
    }
    struct value *options = dict_child(wanted, "options");
    DICT_EACH (option, args->options) {
        const char *name = text_lower(arena, value_str(arena, option->key));
        const char *text = value_str(arena, option->value);
        if (text_equal(text, dict_text(options, name, NULL)))
            continue;
        dict_set_string(options, name, text);
        dict_set(dict_child(changes, "options"), name, option->value);
    }
    return changes;
}

static int tablespace_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct tablespace_args *args = bound;
    struct arena *arena = plan->arena;
    struct pg_object tablespace;
    if (pg_check_new_name(args->name, err) < 0 ||
        pg_find(plan, &tablespace_kind, args->name, &args->login, &tablespace, err) < 0 ||
        pg_expect_role(plan, tablespace.thing.where, args->owner, err) < 0)
        return -1;
    const char *directory = path_normal(arena, args->directory);
    if (value_is_none(tablespace.now)) {
        struct value *wanted = dict_new(arena);
        dict_set_string(wanted, "directory", directory);
        wish_settings(arena, args, wanted);
        struct step *step = plan_tablespace(plan, &tablespace, wanted);
        effect_writes(step->effects.first, directory);
        dict_set_string(step->changes, args->name, "Present");
        plan_comment(plan, "The tablespace %s has been created", args->name);
        plan_dry_comment(plan, "Tablespace %s is set to be created", args->name);
        return 0;
    }
    const char *location = dict_text(tablespace.now, "directory", "");
    if (!text_equal(path_normal(arena, location), directory))
        return err_set(err, "Tablespace %s lies in %s, not in %s. Only dropping it and creating it again can move it.",
                       args->name, location, directory);
    struct value *wanted = value_copy(arena, tablespace.now);
    struct value *changes = wish_settings(arena, args, wanted);
    if (changes->length == 0)
        return plan_unchanged(plan, "Tablespace %s is already present", args->name);
    dict_set(plan_tablespace(plan, &tablespace, wanted)->changes, args->name, changes);
    bool sets_options = dict_get(changes, "options");
    plan_comment(plan, "Tablespace %s %s changed", args->name, sets_options ? "opts" : "owner");
    plan_dry_comment(plan, "Tablespace %s %s to be altered", args->name, sets_options ? "options" : "owner");
    return 0;
}

static int tablespace_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct pg_object tablespace;
    if (pg_find(plan, &tablespace_kind, args->name, &args->login, &tablespace, err) < 0)
        return -1;
    if (value_is_none(tablespace.now))
        return plan_unchanged(plan, "Tablespace %s is not present, so it cannot be removed", args->name);
    pg_plan_drop(plan, &tablespace, arena_printf(plan->arena, "DROP TABLESPACE %s;", pg_name(plan->arena, args->name)));
    plan_comment(plan, "Tablespace %s has been removed", args->name);
    plan_dry_comment(plan, "Tablespace %s is set to be removed", args->name);
    return 0;
}

static const struct param present_params[] = {
    PARAM(tablespace_args, name, P_STRING, .required = true, .doc = "The tablespace."),
    PARAM(tablespace_args, directory, P_ABS_PATH, .required = true, .doc = "An empty folder that the server owns."),
    PARAM(tablespace_args, options, P_DICT, .doc = "Such as seq_page_cost. Others stay as they are."),
    PARAM(tablespace_args, owner, P_OPTIONAL_STRING, .doc = "The role that owns it."),
    PG_MAINTENANCE_DB(tablespace_args),
    PARAM_GROUP(tablespace_args, login, pg_state_login),
};

static const struct state tablespace_states[] = {
    { "postgres_tablespace.present", tablespace_present, .signature = SIGNATURE(tablespace_args, present_params),
      .doc = "Keep a tablespace.", .manages = &tablespace_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_tablespace.absent", tablespace_absent, .signature = SIGNATURE(pg_named_args, pg_named_state_params),
      .doc = "Drop an empty tablespace.", .manages = &tablespace_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(tablespace_states);

static const struct param create_params[] = {
    PARAM(tablespace_args, name, P_STRING, .required = true, .doc = "The tablespace."),
    PARAM_NAMED(tablespace_args, directory, "location", P_ABS_PATH, .required = true,
                .doc = "An empty folder that the server owns."),
    PARAM(tablespace_args, options, P_DICT, .doc = "Such as seq_page_cost."),
    PARAM(tablespace_args, owner, P_OPTIONAL_STRING, .doc = "The role that owns it."),
    PARAM_GROUP(tablespace_args, login, pg_call_login),
    PG_RUNAS(tablespace_args),
};

static int tablespace_create(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct tablespace_args *args = bound;
    struct pg_action action = { &tablespace_kind, tablespace_present, .must_exist = false };
    return pg_call_action(call, &action, args->name, &args->login, args, ret, err);
}

static int tablespace_remove(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct pg_action action = { &tablespace_kind, tablespace_absent, .must_exist = true };
    return pg_call_action(call, &action, args->name, &args->login, args, ret, err);
}

static const struct function tablespace_functions[] = {
    { "postgres.tablespace_create", tablespace_create, SIGNATURE(tablespace_args, create_params),
      .doc = "Create a tablespace. False if it exists." },
    { "postgres.tablespace_remove", tablespace_remove, SIGNATURE(pg_named_args, pg_named_call_params),
      .doc = "Drop an empty tablespace. False if there is none." },
};
REGISTER_FUNCTIONS(tablespace_functions);
