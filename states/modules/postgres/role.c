/* postgres_user and postgres_group, and their functions. Both are roles; a new user may log in and a new group not. */
#include "states/job/conceal/conceal.h"
#include "states/modules/postgres/object.h"
#include "states/modules/postgres/verifier.h"

/* What pg_roles shows to a login that may not read passwords. */
#define HIDDEN_PASSWORD "********"

enum role_flag {
    FLAG_CREATEDB,
    FLAG_INHERIT,
    FLAG_LOGIN,
    FLAG_CREATEROLES,
    FLAG_REPLICATION,
    FLAG_SUPERUSER,
    FLAG_COUNT
};

static const struct {
    const char *argument, *key, *keyword;
} flags[FLAG_COUNT] = {
    [FLAG_CREATEDB] = { "createdb", "can create databases", "CREATEDB" },
    [FLAG_INHERIT] = { "inherit", "inherits privileges", "INHERIT" },
    [FLAG_LOGIN] = { "login", "can login", "LOGIN" },
    [FLAG_CREATEROLES] = { "createroles", "can create roles", "CREATEROLE" },
    [FLAG_REPLICATION] = { "replication", "replication", "REPLICATION" },
    [FLAG_SUPERUSER] = { "superuser", "superuser", "SUPERUSER" },
};

struct role_args {
    const char *name, *password, *default_password, *encrypted, *valid_until;
    struct optional_bool flags[FLAG_COUNT];
    struct optional_int connlimit;
    bool refresh_password;
    struct value *groups;
    struct pg_login login;
};

struct role_type {
    const char *noun, *title;
    bool logs_in;
};

static const struct role_type user_type = { "user", "User", true };
static const struct role_type group_type = { "group", "Group", false };

/* A role as it is to be, and how that differs from the present in Salt's words. */
struct role_wish {
    struct value *role, *changes;
};

/* What a bare CREATE ROLE makes. */
static struct value *plain_role(struct arena *arena)
{
    struct value *role = dict_new(arena);
    for (enum role_flag flag = 0; flag < FLAG_COUNT; flag++)
        dict_set_bool(role, flags[flag].key, flag == FLAG_INHERIT);
    dict_set_int(role, "connections", -1);
    dict_set_string(role, "valid until", "infinity");
    dict_set_string(role, "password", "");
    dict_child_list(role, "groups");
    return role;
}

static bool differs(const struct value *now, const struct value *wanted, const char *key)
{
    return !value_equal(dict_get(now, key), dict_get(wanted, key));
}

/* Only those that differ, since naming some of them takes a superuser. */
static const char *changed_options(struct arena *arena, const struct value *now, const struct value *wanted)
{
    struct buf sql = { .arena = arena };
    for (enum role_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (differs(now, wanted, flags[flag].key))
            buf_printf(&sql, " %s%s", dict_flag(wanted, flags[flag].key, false) ? "" : "NO", flags[flag].keyword);
    }
    if (differs(now, wanted, "connections"))
        buf_printf(&sql, " CONNECTION LIMIT %lld", (long long)dict_int(wanted, "connections", -1));
    if (differs(now, wanted, "valid until"))
        pg_add_literal(&sql, "VALID UNTIL", dict_text(wanted, "valid until", NULL));
    return buf_text(&sql);
}

/* The empty string when nothing differs. */
static const char *role_script(struct arena *arena, const struct pg_object *role, const struct value *wanted)
{
    const char *name = pg_name(arena, role->thing.name);
    const struct value *now = value_is_none(role->now) ? plain_role(arena) : role->now;
    const char *options = changed_options(arena, now, wanted);
    struct buf sql = { .arena = arena };
    if (value_is_none(role->now))
        buf_printf(&sql, "CREATE ROLE %s%s;\n", name, options);
    else if (*options)
        buf_printf(&sql, "ALTER ROLE %s%s;\n", name, options);
    LIST_EACH (group, dict_get(wanted, "groups")) {
        if (!list_contains(dict_get(now, "groups"), group))
            buf_printf(&sql, "GRANT %s TO %s;\n", pg_name(arena, group->text), name);
    }
    LIST_EACH (group, dict_get(now, "groups")) {
        if (!list_contains(dict_get(wanted, "groups"), group))
            buf_printf(&sql, "REVOKE %s FROM %s;\n", pg_name(arena, group->text), name);
    }
    /* Apart from the rest, because the server logs a statement that fails. */
    const char *verifier = dict_text(wanted, "password", "");
    if (differs(now, wanted, "password") && !text_equal(verifier, HIDDEN_PASSWORD))
        buf_printf(&sql, "ALTER ROLE %s PASSWORD %s;\n", name, *verifier ? pg_literal(arena, verifier) : "NULL");
    return sql.length > 0 ? arena_printf(arena, "BEGIN;\n%sCOMMIT;", sql.data) : "";
}

static const char *drop_script(struct arena *arena, const char *name)
{
    return arena_printf(arena, "DROP ROLE %s;", pg_name(arena, name));
}

static int read_role(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                     struct err *err)
{
    return pg_catalog_entry(job, arena, thing->where, "server", "roles", thing->name, ret, err);
}

/* The server refuses to drop a role that owns something or holds a privilege. */
static int restore_role(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct pg_object role = pg_object_to_restore(plan->arena, restoration);
    struct value *earlier = value_copy(plan->arena, restoration->earlier);
    const char *script =
        value_is_none(earlier) ? drop_script(plan->arena, role.thing.name) : role_script(plan->arena, &role, earlier);
    if (*script)
        pg_plan_sql(plan, &role, earlier, script);
    return 0;
}

static const struct kind role_kind = {
    .name = "postgres_role",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_role,
    .restore = restore_role,
};
REGISTER_KIND(role_kind);

/* VERIFIER_NONE leaves the choice to the server's settings. */
static int asked_method(struct arena *arena, const char *encrypted, enum verifier_method *ret, struct err *err)
{
    const char *word = text_lower(arena, encrypted ? encrypted : "true");
    if (text_equal(word, "md5"))
        *ret = VERIFIER_MD5;
    else if (text_equal(word, "scram-sha-256"))
        *ret = VERIFIER_SCRAM;
    else if (text_equal(word, "true") || text_equal(word, "yes"))
        *ret = VERIFIER_NONE;
    else
        return err_set_kind(err, ERR_USAGE, "encrypted must be scram-sha-256, md5 or true, not '%s'", encrypted);
    return 0;
}

/* Gives the stored verifier where that serves. */
static int choose_verifier(struct plan *plan, const struct role_args *args, const struct pg_object *role,
                           const char *password, const char **ret, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *stored = dict_text(role->now, "password", "");
    const struct value *server;
    enum verifier_method method;
    if (asked_method(arena, args->encrypted, &method, err) < 0 ||
        pg_catalog(plan->job, arena, role->thing.where, "server", NULL, &server, err) < 0)
        return -1;
    *ret = password;
    if (verifier_method(arena, password) != VERIFIER_NONE)
        return 0;
    /* An md5 verifier cannot pass a line of pg_hba.conf that asks for SCRAM. */
    if (method == VERIFIER_NONE && dict_flag(server, "needs_scram", false))
        method = VERIFIER_SCRAM;
    if (!args->refresh_password && (method == VERIFIER_NONE || method == verifier_method(arena, stored))) {
        int matches = verifier_matches(arena, stored, args->name, password, err);
        *ret = stored;
        if (matches != 0)
            return matches < 0 ? -1 : 0;
    }
    if (method == VERIFIER_NONE)
        method = value_is_text(dict_get(server, "password_encryption"), "md5") ? VERIFIER_MD5 : VERIFIER_SCRAM;
    return verifier_make(arena, method, args->name, password, ret, err);
}

static int wish_password(struct plan *plan, const struct role_args *args, const struct pg_object *role,
                         const struct role_wish *wish, struct err *err)
{
    const char *stored = dict_text(role->now, "password", "");
    const char *password = args->password;
    if (!password && value_is_none(role->now))
        password = args->default_password;
    if (!password || (plan->is_second_look && (args->refresh_password || text_equal(stored, HIDDEN_PASSWORD))))
        return 0;
    if (text_equal(stored, HIDDEN_PASSWORD) && !args->refresh_password)
        return err_set(err,
                       "Only a superuser can compare the password of %s. Set it on every run with refresh_password, "
                       "or only once with default_password",
                       args->name);
    const char *verifier;
    if (choose_verifier(plan, args, role, password, &verifier, err) < 0)
        return -1;
    if (text_equal(verifier, stored) && !args->refresh_password)
        return 0;
    conceal_secret(plan->job, verifier);
    dict_set_string(wish->role, "password", verifier);
    dict_set_bool(wish->changes, "password", true);
    return 0;
}

static int wish_expiry(struct plan *plan, const struct role_args *args, const struct pg_object *role,
                       const struct role_wish *wish, struct err *err)
{
    const struct value *time;
    if (!args->valid_until)
        return 0;
    if (pg_catalog(plan->job, plan->arena, role->thing.where, "time", args->valid_until, &time, err) < 0)
        return err_note(err, "valid_until");
    if (value_equal(dict_get(time, "value"), dict_get(wish->role, "valid until")))
        return 0;
    dict_set_string(wish->role, "valid until", dict_text(time, "value", ""));
    dict_remove(wish->role, "expiry time");
    dict_set_string(wish->changes, "valid_until", args->valid_until);
    return 0;
}

static void wish_options(struct arena *arena, const struct role_args *args, const struct role_wish *wish)
{
    for (enum role_flag flag = 0; flag < FLAG_COUNT; flag++) {
        if (!args->flags[flag].set || args->flags[flag].value == dict_flag(wish->role, flags[flag].key, false))
            continue;
        dict_set_bool(wish->role, flags[flag].key, args->flags[flag].value);
        dict_set_bool(wish->changes, flags[flag].argument, args->flags[flag].value);
    }
    if (args->connlimit.set && args->connlimit.value != dict_int(wish->role, "connections", -1)) {
        dict_set_int(wish->role, "connections", args->connlimit.value);
        dict_set_int(wish->changes, "connlimit", args->connlimit.value);
    }
    struct value *groups = dict_child_list(wish->role, "groups");
    const struct value *named = comma_items(arena, args->groups);
    LIST_EACH (group, named) {
        if (list_contains(groups, group))
            continue;
        list_add(groups, group);
        list_add(dict_child_list(wish->changes, "groups"), group);
    }
    list_sort(groups);
}

static int plan_present(struct plan *plan, const struct role_args *args, const struct role_type *type, struct err *err)
{
    struct arena *arena = plan->arena;
    struct pg_object role;
    if (args->password)
        conceal_secret(plan->job, args->password);
    if (args->default_password)
        conceal_secret(plan->job, args->default_password);
    if (pg_check_new_name(args->name, err) < 0 || pg_find(plan, &role_kind, args->name, &args->login, &role, err) < 0)
        return -1;
    bool is_new = value_is_none(role.now);
    struct role_wish wish = { is_new ? plain_role(arena) : value_copy(arena, role.now), dict_new(arena) };
    if (is_new)
        dict_set_bool(wish.role, flags[FLAG_LOGIN].key, type->logs_in);
    wish_options(arena, args, &wish);
    if (wish_password(plan, args, &role, &wish, err) < 0 || wish_expiry(plan, args, &role, &wish, err) < 0)
        return -1;
    if (!is_new && wish.changes->length == 0)
        return plan_unchanged(plan, "%s %s is already present", type->title, args->name);
    LIST_EACH (group, dict_get(wish.changes, "groups")) {
        if (pg_expect_role(plan, role.thing.where, group->text, err) < 0)
            return -1;
    }

    struct step *step = pg_plan_sql(plan, &role, wish.role, role_script(arena, &role, wish.role));
    if (is_new) {
        dict_set_string(step->changes, args->name, "Present");
    } else {
        dict_set(step->changes, args->name, wish.changes);
        step->dry_changes = step->changes;
    }
    if (dict_get(wish.changes, "password") && value_is_text(dict_get(role.now, "password"), HIDDEN_PASSWORD))
        step->effects.first->is_irreversible = true;
    const char *done = is_new ? "created" : "updated";
    plan_comment(plan, "The %s %s has been %s", type->noun, args->name, done);
    plan_dry_comment(plan, "%s %s is set to be %s", type->title, args->name, done);
    return 0;
}

static int plan_absent(struct plan *plan, const struct pg_named_args *args, const struct role_type *type,
                       struct err *err)
{
    struct pg_object role;
    if (pg_find(plan, &role_kind, args->name, &args->login, &role, err) < 0)
        return -1;
    if (value_is_none(role.now))
        return plan_unchanged(plan, "%s %s is not present, so it cannot be removed", type->title, args->name);
    pg_plan_drop(plan, &role, drop_script(plan->arena, args->name));
    plan_comment(plan, "%s %s has been removed", type->title, args->name);
    plan_dry_comment(plan, "%s %s is set to be removed", type->title, args->name);
    return 0;
}

static int user_present(struct plan *plan, const void *bound, struct err *err)
{
    return plan_present(plan, bound, &user_type, err);
}

static int group_present(struct plan *plan, const void *bound, struct err *err)
{
    return plan_present(plan, bound, &group_type, err);
}

static int user_absent(struct plan *plan, const void *bound, struct err *err)
{
    return plan_absent(plan, bound, &user_type, err);
}

static int group_absent(struct plan *plan, const void *bound, struct err *err)
{
    return plan_absent(plan, bound, &group_type, err);
}

/* Salt orders the same arguments differently in each state and function. */
#define NAME(name_) PARAM_NAMED(role_args, name, name_, P_STRING, .required = true, .doc = "The role.")
#define FLAG(flag, name_, doc_) PARAM_NAMED(role_args, flags[flag], name_, P_OPTIONAL_BOOL, .doc = (doc_))
#define CREATEDB FLAG(FLAG_CREATEDB, "createdb", "Whether it may create databases.")
#define CREATEROLES FLAG(FLAG_CREATEROLES, "createroles", "Whether it may create roles.")
#define INHERIT FLAG(FLAG_INHERIT, "inherit", "Whether it has the privileges of its groups.")
#define LOGIN FLAG(FLAG_LOGIN, "login", "Whether it may log in.")
#define REPLICATION FLAG(FLAG_REPLICATION, "replication", "Whether it may stream changes.")
#define SUPERUSER FLAG(FLAG_SUPERUSER, "superuser", "Whether it may do everything.")
#define ENCRYPTED                                                                                                      \
    PARAM(role_args, encrypted, P_OPTIONAL_STRING, .doc = "scram-sha-256 or md5; else as the server needs.")
#define PASSWORD(name_) PARAM_NAMED(role_args, password, name_, P_OPTIONAL_STRING, .doc = "Its password or verifier.")
#define REFRESH PARAM(role_args, refresh_password, P_BOOL, .doc = "Set the password on every run, without comparing.")
#define VALID_UNTIL PARAM(role_args, valid_until, P_OPTIONAL_STRING, .doc = "When its password expires.")
#define CONNLIMIT PARAM(role_args, connlimit, P_OPTIONAL_INT, .doc = "How many connections it may have.")
#define GROUPS PARAM(role_args, groups, P_LIST, .doc = "Roles that it is a member of. It stays in others.")
#define CALL_LOGIN PARAM_GROUP(role_args, login, pg_call_login)

/* clang-format off */
static const struct param user_params[] = {
    NAME("name"), CREATEDB, CREATEROLES, ENCRYPTED, SUPERUSER, REPLICATION, INHERIT, LOGIN, PASSWORD("password"),
    PARAM(role_args, default_password, P_OPTIONAL_STRING, .doc = "A password that only a new user gets."),
    REFRESH, VALID_UNTIL, GROUPS, PG_MAINTENANCE_DB(role_args), PARAM_GROUP(role_args, login, pg_state_login),
};
static const struct param group_params[] = {
    NAME("name"), CREATEDB, CREATEROLES, ENCRYPTED, SUPERUSER, INHERIT, LOGIN, REPLICATION, PASSWORD("password"),
    REFRESH, GROUPS, PG_MAINTENANCE_DB(role_args), PARAM_GROUP(role_args, login, pg_state_login),
};
static const struct param user_create_params[] = {
    NAME("username"), CALL_LOGIN, CREATEDB, CREATEROLES, INHERIT, LOGIN, CONNLIMIT, ENCRYPTED, SUPERUSER, REPLICATION,
    PASSWORD("rolepassword"), VALID_UNTIL, GROUPS, PG_RUNAS(role_args),
};
static const struct param user_update_params[] = {
    NAME("username"), CALL_LOGIN, CREATEDB, CREATEROLES, ENCRYPTED, SUPERUSER, INHERIT, LOGIN, CONNLIMIT, REPLICATION,
    PASSWORD("rolepassword"), VALID_UNTIL, GROUPS, PG_RUNAS(role_args),
};
static const struct param group_create_params[] = {
    NAME("groupname"), CALL_LOGIN, CREATEDB, CREATEROLES, ENCRYPTED, LOGIN, INHERIT, SUPERUSER, REPLICATION,
    PASSWORD("rolepassword"), GROUPS, PG_RUNAS(role_args),
};
static const struct param group_update_params[] = {
    NAME("groupname"), CALL_LOGIN, CREATEDB, CREATEROLES, ENCRYPTED, INHERIT, LOGIN, SUPERUSER, REPLICATION,
    PASSWORD("rolepassword"), GROUPS, PG_RUNAS(role_args),
};
static const struct param user_remove_params[] = { NAME("username"), CALL_LOGIN, PG_RUNAS(role_args) };
static const struct param group_remove_params[] = { NAME("groupname"), CALL_LOGIN, PG_RUNAS(role_args) };
/* clang-format on */

static const struct state role_states[] = {
    { "postgres_user.present", user_present, .signature = SIGNATURE(role_args, user_params),
      .doc = "Keep a role that can log in.", .manages = &role_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_user.absent", user_absent, .signature = SIGNATURE(pg_named_args, pg_named_state_params),
      .doc = "Drop a role.", .manages = &role_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_group.present", group_present, .signature = SIGNATURE(role_args, group_params),
      .doc = "Keep a role that others are members of.", .manages = &role_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_group.absent", group_absent, .signature = SIGNATURE(pg_named_args, pg_named_state_params),
      .doc = "Drop a role.", .manages = &role_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(role_states);

enum role_call {
    CREATE_USER,
    CREATE_GROUP,
    UPDATE_ROLE,
    REMOVE_ROLE,
};

static int remove_role(struct plan *plan, const void *bound, struct err *err)
{
    const struct role_args *args = bound;
    return plan_absent(plan, &(struct pg_named_args){ args->name, args->login }, &user_type, err);
}

static int call_role(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static const struct pg_action actions[] = {
        [CREATE_USER] = { &role_kind, user_present, false },
        [CREATE_GROUP] = { &role_kind, group_present, false },
        [UPDATE_ROLE] = { &role_kind, user_present, true },
        [REMOVE_ROLE] = { &role_kind, remove_role, true },
    };
    struct role_args args = *(const struct role_args *)bound;
    args.refresh_password = true;
    return pg_call_action(call, &actions[call->function->variant], args.name, &args.login, &args, ret, err);
}

static const struct function role_functions[] = {
    { "postgres.user_create", call_role, SIGNATURE(role_args, user_create_params),
      .doc = "Create a role that can log in. False if it exists.", .variant = CREATE_USER },
    { "postgres.user_update", call_role, SIGNATURE(role_args, user_update_params),
      .doc = "Change a role. False if there is none.", .variant = UPDATE_ROLE },
    { "postgres.user_remove", call_role, SIGNATURE(role_args, user_remove_params),
      .doc = "Drop a role. False if there is none.", .variant = REMOVE_ROLE },
    { "postgres.group_create", call_role, SIGNATURE(role_args, group_create_params),
      .doc = "Create a role that cannot log in. False if it exists.", .variant = CREATE_GROUP },
    { "postgres.group_update", call_role, SIGNATURE(role_args, group_update_params),
      .doc = "Change a role. False if there is none.", .variant = UPDATE_ROLE },
    { "postgres.group_remove", call_role, SIGNATURE(role_args, group_remove_params),
      .doc = "Drop a role. False if there is none.", .variant = REMOVE_ROLE },
};
REGISTER_FUNCTIONS(role_functions);
