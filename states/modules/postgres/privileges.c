/* postgres_privileges, and the functions that list, grant and revoke privileges. */
#include <strings.h>

#include "states/kit/tool.h"
#include "states/modules/postgres/object.h"

/* The catalog lists membership in a group as this privilege on it, and the admin option as its grant option. */
#define MEMBER "MEMBER"

struct privilege_args {
    const char *name, *object_name, *object_type, *prepend;
    struct value *privileges;
    bool grant_option;
    struct pg_login login;
};

static const struct object_type {
    const char *name, *privileges;
    bool has_schema;
} object_types[] = {
    { "table", "SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER MAINTAIN ALL", true },
    { "sequence", "SELECT UPDATE USAGE ALL", true },
    { "function", "EXECUTE ALL", true },
    { "schema", "USAGE CREATE ALL", false },
    { "database", "CREATE TEMPORARY CONNECT ALL", false },
    { "tablespace", "CREATE ALL", false },
    { "language", "USAGE ALL", false },
    { "group", "", false },
};

/* What a state or call is about. */
struct request {
    struct pg_object role;    /* its `where` also has `object`, with `type`, `name` and perhaps `schema` */
    struct value *objects;    /* the catalog's entries */
    struct value *privileges; /* in capitals */
};

static const char *object_text(const struct thing *thing, const char *key)
{
    return dict_text(dict_get(thing->where, "object"), key, NULL);
}

static bool means_all_objects(const struct thing *thing)
{
    return object_text(thing, "schema") && strcasecmp(object_text(thing, "name"), "ALL") == 0;
}

/* The catalog names a function as f(integer,text). Without the parentheses a name stands for each function of it. */
static int find_objects(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                        struct err *err)
{
    const char *type = object_text(thing, "type");
    const char *name = object_text(thing, "name");
    const struct value *catalog;
    if (!type || !name)
        return err_set(err, "the privileges of %s name no object", thing->name);
    if (pg_catalog(job, arena, thing->where, type, object_text(thing, "schema"), &catalog, err) < 0)
        return -1;
    const struct value *objects = dict_get(catalog, "objects");
    bool is_function = text_equal(type, "function");
    const struct value *named = dict_get(objects, is_function ? text_replace(arena, name, ", ", ",") : name);
    *ret = list_new(arena);
    if (named && !means_all_objects(thing)) {
        list_add(*ret, value_copy(arena, named));
        return 0;
    }
    const char *overloaded = text_concat(arena, name, "(", NULL);
    DICT_EACH (object, objects) {
        if (means_all_objects(thing) || (is_function && text_starts_with(object->key->text, overloaded)))
            list_add(*ret, value_copy(arena, object->value));
    }
    return 0;
}

/* By each object's name in SQL, the role's privileges on it, each with whether it may pass it on. */
static struct value *held_by(struct arena *arena, const struct value *objects, const char *role)
{
    struct value *held = dict_new(arena);
    LIST_EACH (object, objects) {
        const struct value *own = dict_get(dict_get(object, "grants"), role);
        if (own)
            dict_set(held, dict_text(object, "target", ""), value_copy(arena, own));
    }
    return held;
}

static int read_privileges(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                           struct err *err)
{
    struct value *objects;
    if (find_objects(job, arena, thing, &objects, err) < 0)
        return -1;
    *ret = held_by(arena, objects, thing->name);
    return 0;
}

/* `now` and `wanted` say whether the role may pass the privilege on, and are NULL where it does not have it. */
static void add_statement(struct buf *sql, const struct thing *thing, const char *target, const char *privilege,
                          const struct value *now, const struct value *wanted)
{
    const char *role = pg_name(sql->arena, thing->name);
    const char *option = "ADMIN OPTION";
    const char *what = target;
    if (!text_equal(privilege, MEMBER)) {
        option = "GRANT OPTION";
        what = arena_printf(sql->arena, "%s ON %s %s", privilege, object_text(thing, "type"), target);
    }
    if (!wanted)
        buf_printf(sql, "REVOKE %s FROM %s;\n", what, role);
    else if (value_truthy(wanted) && !value_truthy(now))
        buf_printf(sql, "GRANT %s TO %s WITH %s;\n", what, role, option);
    else if (!now)
        buf_printf(sql, "GRANT %s TO %s;\n", what, role);
    else if (value_truthy(now) && !value_truthy(wanted))
        buf_printf(sql, "REVOKE %s FOR %s FROM %s;\n", option, what, role);
}

/* NULL when there is nothing to do. */
static struct step *plan_privileges(struct plan *plan, const struct pg_object *role, struct value *wanted)
{
    struct buf sql = { .arena = plan->arena };
    DICT_EACH (object, wanted) {
        const struct value *held = dict_lookup(role->now, object->key);
        DICT_EACH (privilege, object->value)
            add_statement(&sql, &role->thing, object->key->text, privilege->key->text,
                          dict_lookup(held, privilege->key), privilege->value);
    }
    DICT_EACH (object, role->now) {
        DICT_EACH (privilege, object->value) {
            if (!dict_lookup(dict_lookup(wanted, object->key), privilege->key))
                add_statement(&sql, &role->thing, object->key->text, privilege->key->text, privilege->value, NULL);
        }
    }
    if (sql.length == 0)
        return NULL;
    return pg_plan_sql(plan, role, wanted, arena_printf(plan->arena, "BEGIN;\n%sCOMMIT;", sql.data));
}

static int restore_privileges(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct pg_object role = pg_object_to_restore(plan->arena, restoration);
    plan_privileges(plan, &role, value_copy(plan->arena, restoration->earlier));
    return 0;
}

static const struct kind privileges_kind = {
    .name = "postgres_privileges",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_privileges,
    .restore = restore_privileges,
};
REGISTER_KIND(privileges_kind);

static int find_type(const char *name, const struct object_type **ret, struct err *err)
{
    for (size_t index = 0; index < ARRAY_LENGTH(object_types); index++) {
        *ret = &object_types[index];
        if (strcasecmp(name, (*ret)->name) == 0)
            return 0;
    }
    return err_set_kind(err, ERR_USAGE, "Invalid object_type: %s provided", name);
}

static int find_request(struct job *job, struct arena *arena, const struct privilege_args *args, struct request *ret,
                        struct err *err)
{
    const struct object_type *type;
    struct thing thing = { .kind = &privileges_kind, .name = args->name ? args->name : "" };
    if (find_type(args->object_type, &type, err) < 0 || pg_connection(job, arena, &args->login, &thing.where, err) < 0)
        return -1;
    struct value *object = dict_child(thing.where, "object");
    dict_set_string(object, "type", type->name);
    dict_set_string(object, "name", args->object_name);
    if (type->has_schema)
        dict_set_string(object, "schema", args->prepend);
    if (find_objects(job, arena, &thing, &ret->objects, err) < 0)
        return -1;
    ret->role = (struct pg_object){ thing, held_by(arena, ret->objects, thing.name) };
    return 0;
}

/* Gives the table's own words, so nothing that the user wrote reaches the SQL. */
static int parse_privileges(struct arena *arena, const struct privilege_args *args, struct value **ret, struct err *err)
{
    const struct object_type *type;
    if (find_type(args->object_type, &type, err) < 0)
        return -1;
    const struct value *given = comma_items(arena, args->privileges);
    if (!*type->privileges) {
        if (given->length > 0)
            return err_set_kind(err, ERR_USAGE, "The privileges option should not be set for object_type group");
        *ret = WORDS(arena, MEMBER);
        return 0;
    }
    const struct value *known = text_words(arena, type->privileges);
    *ret = list_new(arena);
    LIST_EACH (privilege, given) {
        LIST_EACH (word, known) {
            if (strcasecmp(word->text, privilege->text) == 0)
                list_add(*ret, word);
        }
    }
    if (given->length == 0 || (*ret)->length != given->length)
        return err_set_kind(err, ERR_USAGE, "Invalid privilege(s): %s provided for object %s",
                            text_join(arena, given, ","), type->name);
    return 0;
}

static int read_request(struct job *job, struct arena *arena, const struct privilege_args *args, struct request *ret,
                        struct err *err)
{
    if (parse_privileges(arena, args, &ret->privileges, err) < 0)
        return -1;
    return find_request(job, arena, args, ret, err);
}

static const struct value *privileges_on(const struct request *request, const struct value *object)
{
    return list_contains_text(request->privileges, "ALL") ? dict_get(object, "possible") : request->privileges;
}

static struct value *after_granting(struct arena *arena, const struct request *request, bool grant_option)
{
    struct value *wanted = value_copy(arena, request->role.now);
    LIST_EACH (object, request->objects) {
        struct value *held = dict_child(wanted, dict_text(object, "target", ""));
        /* An owner may pass everything on, which its ACL does not say. */
        bool needs_option = grant_option && !value_is_text(dict_get(object, "owner"), request->role.thing.name);
        LIST_EACH (privilege, privileges_on(request, object))
            dict_set_bool(held, privilege->text, needs_option || dict_flag(held, privilege->text, false));
    }
    return wanted;
}

static struct value *after_revoking(struct arena *arena, const struct request *request)
{
    struct value *wanted = dict_new(arena);
    LIST_EACH (object, request->objects) {
        const char *target = dict_text(object, "target", "");
        DICT_EACH (held, dict_get(request->role.now, target)) {
            if (!list_contains(privileges_on(request, object), held->key))
                dict_put(dict_child(wanted, target), held->key, held->value);
        }
    }
    return wanted;
}

static int check_objects_exist(struct plan *plan, const struct request *request, struct err *err)
{
    const struct thing *thing = &request->role.thing;
    if (request->objects->length > 0)
        return 0;
    if (pg_need_database(plan->job, plan->arena, thing->where, err) < 0)
        return -1;
    if (!means_all_objects(thing))
        return pg_missing(plan->job, object_text(thing, "type"), object_text(thing, "name"), err);
    const char *name = object_text(thing, "schema");
    struct value *schema;
    if (pg_catalog_entry(plan->job, plan->arena, thing->where, "contents", "schemas", name, &schema, err) < 0)
        return -1;
    return value_is_none(schema) ? pg_missing(plan->job, "schema", name, err) : 0;
}

static const char *privileges_as_given(struct arena *arena, const struct privilege_args *args)
{
    return list_length(args->privileges) > 0 ? text_join(arena, args->privileges, ",") : args->object_name;
}

static int privileges_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct privilege_args *args = bound;
    struct request request;
    if (read_request(plan->job, plan->arena, args, &request, err) < 0 || check_objects_exist(plan, &request, err) < 0)
        return -1;
    struct step *step = plan_privileges(plan, &request.role, after_granting(plan->arena, &request, args->grant_option));
    if (!step)
        return plan_unchanged(plan, "The requested privilege(s) are already set");
    if (!text_equal(args->name, "public") && pg_expect_role(plan, request.role.thing.where, args->name, err) < 0)
        return -1;
    const char *privileges = privileges_as_given(plan->arena, args);
    dict_set_string(step->changes, args->name, "Present");
    plan_comment(plan, "The privilege(s): %s have been granted to %s", privileges, args->name);
    plan_dry_comment(plan, "The privilege(s): %s are set to be granted to %s", privileges, args->name);
    return 0;
}

static int privileges_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct privilege_args *args = bound;
    struct request request;
    if (read_request(plan->job, plan->arena, args, &request, err) < 0)
        return -1;
    struct step *step = plan_privileges(plan, &request.role, after_revoking(plan->arena, &request));
    if (!step)
        return plan_unchanged(plan, "The requested privilege(s) are not set so cannot be revoked");
    const char *privileges = privileges_as_given(plan->arena, args);
    dict_set_string(step->changes, args->name, "Absent");
    plan_comment(plan, "The privilege(s): %s have been revoked from %s", privileges, args->name);
    plan_dry_comment(plan, "The privilege(s): %s are set to be revoked from %s", privileges, args->name);
    return 0;
}

static const struct param subject_params[] = {
    PARAM(privilege_args, name, P_STRING, .required = true, .doc = "The role, or public for everybody."),
    PARAM(privilege_args, object_name, P_STRING, .required = true,
          .doc = "The object, or ALL for the tables, sequences or functions of a schema."),
    PARAM(privilege_args, object_type, P_STRING, .required = true,
          .doc = "table, sequence, function, schema, database, tablespace, language or group."),
    PARAM(privilege_args, privileges, P_LIST, .doc = "Such as SELECT, or ALL. None for a group."),
};

/* The group's rows fill the same struct, so it starts at its first field. */
#define SUBJECT PARAM_GROUP(privilege_args, name, subject_params)
#define GRANT_OPTION PARAM(privilege_args, grant_option, P_BOOL, .doc = "The role may pass them on.")
#define PREPEND PARAM(privilege_args, prepend, P_STRING, .fallback = "public", .doc = "The object's schema.")
#define STATE_LOGIN PG_MAINTENANCE_DB(privilege_args), PARAM_GROUP(privilege_args, login, pg_state_login)
#define CALL_LOGIN PARAM_GROUP(privilege_args, login, pg_database_first_login)

static const struct param present_params[] = { SUBJECT, GRANT_OPTION, PREPEND, STATE_LOGIN };
static const struct param absent_params[] = { SUBJECT, PREPEND, STATE_LOGIN };
static const struct param grant_params[] = { SUBJECT, GRANT_OPTION, PREPEND, CALL_LOGIN };
static const struct param revoke_params[] = { SUBJECT, PREPEND, CALL_LOGIN };
static const struct param list_params[] = {
    PARAM_NAMED(privilege_args, object_name, "name", P_STRING, .required = true, .doc = "The object."),
    PARAM(privilege_args, object_type, P_STRING, .required = true, .doc = "Such as table, database or group."),
    PREPEND,
    CALL_LOGIN,
};

static const struct state privilege_states[] = {
    { "postgres_privileges.present", privileges_present, .signature = SIGNATURE(privilege_args, present_params),
      .doc = "Keep privileges granted to a role.", .manages = &privileges_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_privileges.absent", privileges_absent, .signature = SIGNATURE(privilege_args, absent_params),
      .doc = "Keep privileges from a role.", .manages = &privileges_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(privilege_states);

static int privileges_list(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct request request;
    if (find_request(call->job, call->arena, bound, &request, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    const struct value *object = list_at(request.objects, 0);
    if (request.objects->length > 1)
        return err_set_kind(err, ERR_USAGE, "%s names several objects", object_text(&request.role.thing, "name"));
    /* As in Salt and in psql, privileges that nobody has changed are not listed. */
    if (dict_flag(object, "is_default", false))
        return 0;
    DICT_EACH (grant, dict_get(object, "grants")) {
        struct value *is_admin = dict_get(grant->value, MEMBER);
        dict_put(*ret, grant->key, is_admin ? is_admin : grant->value);
    }
    return 0;
}

static int has_privileges(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct privilege_args *args = bound;
    struct request request;
    if (read_request(call->job, call->arena, args, &request, err) < 0)
        return -1;
    const struct value *wanted = after_granting(call->arena, &request, args->grant_option);
    *ret = value_bool(request.objects->length > 0 && value_equal(wanted, request.role.now));
    return 0;
}

static int return_whether_changed(struct call *call, state_planner *planner, const void *args, struct value **ret,
                                  struct err *err)
{
    int changed = call_planner(call, planner, args, NULL, err);
    *ret = value_bool(changed > 0);
    return changed < 0 ? -1 : 0;
}

static int privileges_grant(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return return_whether_changed(call, privileges_present, bound, ret, err);
}

static int privileges_revoke(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return return_whether_changed(call, privileges_absent, bound, ret, err);
}

static const struct function privilege_functions[] = {
    { "postgres.privileges_list", privileges_list, SIGNATURE(privilege_args, list_params),
      .doc = "Return who has which privileges on an object." },
    { "postgres.has_privileges", has_privileges, SIGNATURE(privilege_args, grant_params),
      .doc = "Tell whether a role was granted these privileges." },
    { "postgres.privileges_grant", privileges_grant, SIGNATURE(privilege_args, grant_params),
      .doc = "Grant privileges. False if the role has them." },
    { "postgres.privileges_revoke", privileges_revoke, SIGNATURE(privilege_args, revoke_params),
      .doc = "Revoke privileges. False if the role has none of them." },
};
REGISTER_FUNCTIONS(privilege_functions);
