/* mysql_user.*, and the functions that make, check, change and drop an account. */
#include <errno.h>
#include <strings.h>

#include "common/base/text.h"
#include "states/job/conceal/conceal.h"
#include "states/kit/steps.h"
#include "states/modules/mysql/password.h"
#include "states/modules/mysql/server.h"
#include "states/modules/mysql/sql.h"

/* `name` comes first, so that a group of rows at its place can fill this same struct. */
struct user_args {
    const char *name, *host, *password, *password_hash, *auth_plugin;
    bool allow_passwordless, unix_socket;
    struct mysql_login login;
};

/* How an account is to log in. With neither a password nor a hash it needs none. */
struct credential {
    const char *plugin, *password, *hash;
};

static const struct kind user_kind;

static const char *socket_plugin(const struct mysql_server *server)
{
    return server->is_mariadb ? "unix_socket" : "auth_socket";
}

static const char *label_of(struct arena *arena, const struct user_args *args)
{
    return arena_printf(arena, "%s@%s", args->name, args->host);
}

/* The part of an account that this kind stands for. */
static struct value *credential_of(struct arena *arena, const struct value *account)
{
    if (value_is_none(account))
        return value_null();
    struct value *stored = dict_new(arena);
    dict_set_string(stored, "plugin", dict_text(account, "plugin", ""));
    dict_set_string(stored, "secret", dict_text(account, "secret", ""));
    return stored;
}

static const char *credential_sql(struct arena *arena, const struct mysql_server *server, const char *account,
                                  const struct value *now, const struct credential *wanted)
{
    const char *secret = NULL;
    if (wanted->password)
        secret = mysql_literal(arena, wanted->password);
    else if (wanted->hash)
        secret = mysql_literal(arena, wanted->hash);
    if (wanted->password && server->is_mariadb)
        secret = arena_printf(arena, "PASSWORD(%s)", secret);

    /* ALTER USER would drop the account's other ways to log in, such as the socket that Debian's scripts need. */
    if (server->is_mariadb && value_is_text(dict_get(now, "plugin"), wanted->plugin))
        return arena_printf(arena, "SET PASSWORD FOR %s = %s", account, secret ? secret : "''");

    const char *sql = arena_printf(arena, "%s USER %s", value_is_none(now) ? "CREATE" : "ALTER", account);
    /* This form also serves a MariaDB before 10.4. */
    if (server->is_mariadb && wanted->password && text_equal(wanted->plugin, MYSQL_NATIVE_PLUGIN))
        return arena_printf(arena, "%s IDENTIFIED BY %s", sql, mysql_literal(arena, wanted->password));
    sql = arena_printf(arena, "%s IDENTIFIED WITH %s", sql, mysql_literal(arena, wanted->plugin));
    if (!secret)
        return sql;
    return arena_printf(arena, "%s %s %s", sql, wanted->password && !server->is_mariadb ? "BY" : "AS", secret);
}

/* `wanted` is NULL to drop the account. */
static struct step *plan_account(struct plan *plan, const struct mysql_server *server, const char *user,
                                 const char *host, const struct value *now, const struct credential *wanted)
{
    struct arena *arena = plan->arena;
    const char *account = mysql_account(arena, user, mysql_stored_host(arena, host));
    const char *name = arena_printf(arena, "%s@%s", user, mysql_stored_host(arena, host));
    struct effect *effect = effect_new(arena, &user_kind, name, credential_of(arena, now), value_null());
    effect->thing.where = mysql_login_where(plan->job, arena, &server->login);
    dict_set_string(effect->thing.where, "user", user);
    dict_set_string(effect->thing.where, "user_host", mysql_stored_host(arena, host));
    if (!wanted) {
        effect->is_irreversible = true;
        return mysql_plan_statements(plan, effect, &server->login, arena_printf(arena, "DROP USER %s", account));
    }
    effect->after = dict_new(arena);
    dict_set_string(effect->after, "plugin", wanted->plugin);
    effect->is_irreversible =
        dict_text(now, "other_plugins", NULL) && !value_is_text(dict_get(now, "plugin"), wanted->plugin);
    return mysql_plan_statements(plan, effect, &server->login, credential_sql(arena, server, account, now, wanted));
}

static int read_user(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                     struct err *err)
{
    struct value *account;
    if (mysql_recall_account(job, arena, thing->where, &account, err) < 0)
        return -1;
    *ret = credential_of(arena, account);
    return 0;
}

static int restore_user(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const struct value *where = restoration->thing.where;
    struct mysql_server server;
    if (mysql_server_recall(plan->job, plan->arena, where, &server, err) < 0)
        return -1;
    struct credential earlier = {
        .plugin = dict_text(restoration->earlier, "plugin", ""),
        .hash = text_if_given(mysql_unhex(plan->arena, dict_text(restoration->earlier, "secret", ""))),
    };
    plan_account(plan, &server, dict_text(where, "user", ""), dict_text(where, "user_host", ""), restoration->now,
                 value_is_none(restoration->earlier) ? NULL : &earlier);
    return 0;
}

static const struct kind user_kind = {
    .name = "mysql_user",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_user,
    .restore = restore_user,
};
REGISTER_KIND(user_kind);

/* An account that sets its own password logs in with the old one at first, and with the new one from then on. */
static int look_up(struct job *job, struct arena *arena, const struct user_args *args, struct mysql_server *server,
                   struct value **account, struct err *err)
{
    if (args->password)
        conceal_secret(job, args->password);
    if (args->password_hash)
        conceal_secret(job, args->password_hash);
    struct mysql_login login;
    if (mysql_login_resolve(job, arena, &args->login, &login, err) < 0)
        return -1;
    if (mysql_server_read(job, arena, &login, server, err) < 0) {
        if (err->errnum != EACCES || !args->password || !text_equal(args->name, login.user ? login.user : "root"))
            return -1;
        login.password = args->password;
        if (mysql_server_read(job, arena, &login, server, &(struct err){ .arena = arena }) < 0)
            return -1;
        err_clear(err);
    }
    return mysql_server_account(server, arena, args->name, args->host, account, err);
}

static enum mysql_match compare(struct arena *arena, const struct mysql_server *server, const struct user_args *args,
                                const struct value *account)
{
    const char *plugin = dict_text(account, "plugin", "");
    const char *stored = mysql_unhex(arena, dict_text(account, "secret", ""));
    bool matches = !*stored;
    if (args->unix_socket)
        matches = text_equal(plugin, socket_plugin(server)) ||
                  strstr(dict_text(account, "other_plugins", ""), "\"unix_socket\"");
    else if (args->password)
        return mysql_password_check(arena, plugin, stored, args->password);
    else if (args->password_hash && text_equal(plugin, MYSQL_NATIVE_PLUGIN))
        matches = strcasecmp(stored, args->password_hash) == 0;
    else if (args->password_hash)
        matches = text_equal(stored, args->password_hash);
    return matches ? MYSQL_MATCHES : MYSQL_DIFFERS;
}

/* An account that has a password keeps its plugin. */
static struct credential wanted_credential(const struct mysql_server *server, const struct user_args *args,
                                           const struct value *account)
{
    if (args->unix_socket)
        return (struct credential){ .plugin = socket_plugin(server) };
    struct credential wanted = { args->auth_plugin, args->password, args->password_hash };
    if (!text_is_empty(dict_text(account, "secret", NULL)) &&
        !text_equal(dict_text(account, "plugin", ""), socket_plugin(server)))
        wanted.plugin = dict_text(account, "plugin", NULL);
    if (text_is_empty(wanted.plugin))
        wanted.plugin = server->has_native_password ? MYSQL_NATIVE_PLUGIN : MYSQL_SHA2_PLUGIN;
    return wanted;
}

static int report_present(struct plan *plan, const struct user_args *args, enum mysql_match match)
{
    const char *detail = "";
    if (match == MYSQL_CANNOT_TELL) {
        detail = ". Unable to verify password.";
        plan_warn(plan, "The password was left as it is, because pinch cannot check it for this account's plugin. "
                        "Give password_hash instead.");
    } else if (args->password) {
        detail = " with the desired password";
    } else if (args->password_hash) {
        detail = " with the desired password hash";
    } else if (args->allow_passwordless) {
        detail = " with passwordless login";
    }
    return plan_unchanged(plan, "User %s is already present%s", label_of(plan->arena, args), detail);
}

static int plan_credential(struct plan *plan, const struct user_args *args, bool insists, struct err *err)
{
    const char *label = label_of(plan->arena, args);
    bool has_secret = args->password || args->password_hash;
    if (!has_secret && !args->allow_passwordless && !args->unix_socket)
        return err_set(err, "Either password or password_hash must be specified, unless allow_passwordless is True");
    if (args->unix_socket && !text_equal(mysql_stored_host(plan->arena, args->host), "localhost"))
        return err_set(err, "unix_socket works only for the host localhost, not for %s", label);
    if (mysql_plan_rehearsed(plan, &user_kind, label))
        return 0;
    struct mysql_server server;
    struct value *account;
    if (look_up(plan->job, plan->arena, args, &server, &account, err) < 0)
        return -1;
    bool exists = !value_is_none(account);
    enum mysql_match match = exists ? compare(plan->arena, &server, args, account) : MYSQL_DIFFERS;
    if (match == MYSQL_MATCHES || (match == MYSQL_CANNOT_TELL && !insists))
        return report_present(plan, args, match);

    struct credential wanted = wanted_credential(&server, args, account);
    struct step *step = plan_account(plan, &server, args->name, args->host, account, &wanted);
    dict_set_string(step->changes, args->name, exists ? "Updated" : "Present");
    if (exists) {
        const char *verb = has_secret ? "changed" : "cleared";
        plan_comment(plan, "Password for user %s has been %s", label, verb);
        plan_dry_comment(plan, "Password for user %s is set to be %s", label, verb);
        return 0;
    }
    const char *passwordless = args->allow_passwordless && !has_secret ? " with passwordless login" : "";
    const char *socket = args->unix_socket ? " using unix_socket" : "";
    plan_comment(plan, "The user %s has been added%s%s", label, passwordless, socket);
    plan_dry_comment(plan, "User %s is set to be added%s%s", label, passwordless, socket);
    return 0;
}

static int user_present(struct plan *plan, const void *bound, struct err *err)
{
    return plan_credential(plan, bound, false, err);
}

/* Also sets a password that cannot be checked. */
static int user_with_new_password(struct plan *plan, const void *bound, struct err *err)
{
    return plan_credential(plan, bound, true, err);
}

static int user_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct user_args *args = bound;
    const char *label = label_of(plan->arena, args);
    if (mysql_plan_rehearsed(plan, &user_kind, label))
        return 0;
    struct mysql_server server;
    struct value *account;
    if (look_up(plan->job, plan->arena, args, &server, &account, err) < 0)
        return -1;
    /* The server would take an empty host for %, which is another account than the one that was named. */
    if (value_is_none(account) || !*args->host)
        return plan_unchanged(plan, "User %s is not present, so it cannot be removed", label);
    dict_set_string(plan_account(plan, &server, args->name, args->host, account, NULL)->changes, args->name, "Absent");
    plan_comment(plan, "User %s has been removed", label);
    plan_dry_comment(plan, "User %s is set to be removed", label);
    return 0;
}

static const struct param credential_params[] = {
    PARAM(user_args, host, P_STRING, .fallback = "localhost", .doc = "From where it may log in."),
    PARAM(user_args, password, P_OPTIONAL_STRING, .doc = "Its password."),
    PARAM(user_args, password_hash, P_OPTIONAL_STRING, .doc = "Its password as the server stores it."),
    PARAM(user_args, allow_passwordless, P_BOOL, .alias = "passwordless", .doc = "It may be without a password."),
    PARAM(user_args, unix_socket, P_BOOL, .doc = "It logs in as the system's user of that name, by the socket."),
    PARAM_IGNORED(password_column, "pinch reads the column that all servers have"),
    PARAM(user_args, auth_plugin, P_OPTIONAL_STRING, .doc = "The plugin for an account that has no password yet."),
};

static const struct param present_params[] = {
    PARAM(user_args, name, P_STRING, .required = true, .doc = "The user."),
    PARAM_GROUP(user_args, name, credential_params),
    PARAM_GROUP(user_args, login, mysql_login_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct param absent_params[] = {
    PARAM(user_args, name, P_STRING, .required = true, .doc = "The user."),
    PARAM(user_args, host, P_STRING, .fallback = "localhost", .doc = "The account's host."),
    PARAM_GROUP(user_args, login, mysql_login_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct state user_states[] = {
    { "mysql_user.present", user_present, .signature = SIGNATURE(user_args, present_params),
      .doc = "Keep a MariaDB or MySQL account and its password.", .manages = &user_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "mysql_user.absent", user_absent, .signature = SIGNATURE(user_args, absent_params),
      .doc = "Drop a MariaDB or MySQL account.", .manages = &user_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(user_states);

enum user_function {
    USER_EXISTS,
    USER_CREATE,
    USER_CHPASS,
    USER_REMOVE,
};

static int user_function(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct user_args *args = bound;
    enum user_function function = (enum user_function)call->function->variant;
    struct mysql_server server;
    struct value *account;
    if (look_up(call->job, call->arena, args, &server, &account, err) < 0)
        return -1;
    bool exists = !value_is_none(account);
    if (function == USER_EXISTS) {
        bool checks = args->password || args->password_hash || args->allow_passwordless;
        *ret = value_bool(exists && (!checks || compare(call->arena, &server, args, account) == MYSQL_MATCHES));
        return 0;
    }
    bool applies = function == USER_CREATE ? !exists : exists;
    *ret = value_bool(applies);
    if (!applies)
        return 0;
    if (function == USER_REMOVE)
        return call_planner(call, user_absent, args, NULL, err) < 0 ? -1 : 0;
    return call_planner(call, user_with_new_password, args, NULL, err) < 0 ? -1 : 0;
}

static const struct param function_params[] = {
    PARAM_NAMED(user_args, name, "user", P_STRING, .required = true, .doc = "The user."),
    PARAM_GROUP(user_args, name, credential_params),
    PARAM_GROUP(user_args, login, mysql_login_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct param remove_params[] = {
    PARAM_NAMED(user_args, name, "user", P_STRING, .required = true, .doc = "The user."),
    PARAM(user_args, host, P_STRING, .fallback = "localhost", .doc = "The account's host."),
    PARAM_GROUP(user_args, login, mysql_login_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct function user_functions[] = {
    { "mysql.user_exists", user_function, .signature = SIGNATURE(user_args, function_params),
      .doc = "Whether an account exists, and has the password if one is given.", .variant = USER_EXISTS },
    { "mysql.user_create", user_function, .signature = SIGNATURE(user_args, function_params),
      .doc = "Make an account. False if it exists.", .variant = USER_CREATE },
    { "mysql.user_chpass", user_function, .signature = SIGNATURE(user_args, function_params),
      .doc = "Set an account's password. False if there is no such account.", .variant = USER_CHPASS },
    { "mysql.user_remove", user_function, .signature = SIGNATURE(user_args, remove_params),
      .doc = "Drop an account. False if there is none.", .variant = USER_REMOVE },
};
REGISTER_FUNCTIONS(user_functions);
