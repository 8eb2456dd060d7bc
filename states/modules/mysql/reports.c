/* The mysql.* functions that list what a server holds. */
#include <errno.h>

#include "common/base/text.h"
#include "states/core/function.h"
#include "states/modules/mysql/server.h"
#include "states/modules/mysql/sql.h"

struct report_args {
    const char *name, *host, *password;
    struct mysql_login login;
};

enum report {
    REPORT_VERSION,
    REPORT_DATABASES,
    REPORT_USERS,
    REPORT_STATUS,
    REPORT_VARIABLES,
    REPORT_GLOBAL_VARIABLES,
};

static const char *const report_statements[] = {
    [REPORT_VERSION] = "SELECT VERSION()",
    [REPORT_DATABASES] = "SHOW DATABASES",
    [REPORT_USERS] = "SELECT User, Host FROM mysql.user",
    [REPORT_STATUS] = "SHOW STATUS",
    [REPORT_VARIABLES] = "SET SESSION sql_mode = DEFAULT; SHOW VARIABLES",
    [REPORT_GLOBAL_VARIABLES] = "SHOW GLOBAL VARIABLES",
};

static int ask(struct call *call, const struct report_args *args, const char *statement, const struct value **ret,
               struct err *err)
{
    struct mysql_login login;
    struct value *results;
    if (mysql_login_resolve(call->job, call->arena, &args->login, &login, err) < 0 ||
        mysql_client_ask(call->job, call->arena, &login, statement, &results, err) < 0)
        return -1;
    *ret = list_at(results, 0);
    return 0;
}

static struct value *first_column(struct arena *arena, const struct value *result)
{
    struct value *column = list_new(arena);
    LIST_EACH (row, dict_get(result, "rows"))
        list_add(column, value_string_or_null(arena, value_text(list_at(row, 0))));
    return column;
}

static struct value *by_first_column(struct arena *arena, const struct value *result)
{
    struct value *values = dict_new(arena);
    LIST_EACH (row, dict_get(result, "rows")) {
        if (list_length(row) > 1)
            dict_put(values, list_at(row, 0), list_at(row, 1));
    }
    return values;
}

static int report(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    enum report which = (enum report)call->function->variant;
    const struct value *result;
    if (ask(call, bound, report_statements[which], &result, err) < 0)
        return -1;
    if (which == REPORT_VERSION)
        *ret = value_string(call->arena, text_join(call->arena, first_column(call->arena, result), ""));
    else if (which == REPORT_DATABASES)
        *ret = first_column(call->arena, result);
    else if (which == REPORT_STATUS)
        *ret = by_first_column(call->arena, result);
    else
        *ret = mysql_records(call->arena, result);
    return 0;
}

static int db_tables(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct report_args *args = bound;
    struct mysql_server server;
    const struct value *result;
    const char *quoted;
    if (mysql_server_open(call->job, call->arena, &args->login, &server, err) < 0)
        return -1;
    *ret = value_bool(false);
    if (value_is_none(mysql_server_database(&server, call->arena, args->name)))
        return 0;
    if (mysql_identifier(call->arena, args->name, &quoted, err) < 0 ||
        ask(call, args, arena_printf(call->arena, "SHOW TABLES IN %s", quoted), &result, err) < 0)
        return -1;
    *ret = first_column(call->arena, result);
    return 0;
}

/* MariaDB puts the password's hash into the first grant. */
static const char *without_credential(struct arena *arena, const char *grant)
{
    const char *credential = strstr(grant, "` IDENTIFIED ");
    if (!credential)
        credential = strstr(grant, "' IDENTIFIED ");
    if (!credential)
        return grant;
    const char *option = strstr(credential, " WITH GRANT OPTION") ? " WITH GRANT OPTION" : "";
    return arena_printf(arena, "%.*s%s", (int)(credential + 1 - grant), grant, option);
}

static int user_grants(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct report_args *args = bound;
    struct arena *arena = call->arena;
    struct mysql_server server;
    struct value *account;
    const struct value *result;
    if (mysql_server_open(call->job, arena, &args->login, &server, err) < 0 ||
        mysql_server_account(&server, arena, args->name, args->host, &account, err) < 0)
        return -1;
    *ret = value_bool(false);
    if (value_is_none(account))
        return 0;
    const char *quoted = mysql_account(arena, args->name, mysql_stored_host(arena, args->host));
    if (ask(call, args, arena_printf(arena, "SHOW GRANTS FOR %s", quoted), &result, err) < 0)
        return -1;
    const struct value *grants = first_column(arena, result);
    *ret = list_new(arena);
    LIST_EACH (grant, grants) {
        if (value_text(grant))
            list_add_string(*ret, without_credential(arena, grant->text));
    }
    return 0;
}

static int verify_login(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct report_args args = *(const struct report_args *)bound;
    const struct value *result;
    args.login.user = args.name;
    args.login.password = args.password ? args.password : "";
    bool succeeded = ask(call, &args, "SELECT 1", &result, err) == 0;
    if (!succeeded && (err->errnum != EACCES || err->op))
        return -1;
    err_clear(err);
    *ret = value_bool(succeeded);
    return 0;
}

static const struct param report_params[] = {
    PARAM_GROUP(report_args, login, mysql_login_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct param tables_params[] = {
    PARAM(report_args, name, P_STRING, .required = true, .doc = "The database."),
    PARAM_GROUP(report_args, login, mysql_login_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct param grants_params[] = {
    PARAM_NAMED(report_args, name, "user", P_STRING, .required = true, .doc = "The account's user."),
    PARAM(report_args, host, P_STRING, .fallback = "localhost", .doc = "The account's host."),
    PARAM_GROUP(report_args, login, mysql_login_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct param login_params[] = {
    PARAM_NAMED(report_args, name, "user", P_STRING, .required = true, .doc = "Who logs in."),
    PARAM(report_args, password, P_STRING, .doc = "With which password."),
    PARAM_GROUP(report_args, login, mysql_login_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct function report_functions[] = {
    { "mysql.version", report, .signature = SIGNATURE(report_args, report_params), .doc = "The server's version.",
      .variant = REPORT_VERSION },
    { "mysql.db_list", report, .signature = SIGNATURE(report_args, report_params), .doc = "The databases.",
      .variant = REPORT_DATABASES },
    { "mysql.user_list", report, .signature = SIGNATURE(report_args, report_params), .doc = "The accounts.",
      .variant = REPORT_USERS },
    { "mysql.status", report, .signature = SIGNATURE(report_args, report_params), .doc = "The server's counters.",
      .variant = REPORT_STATUS },
    { "mysql.showvariables", report, .signature = SIGNATURE(report_args, report_params),
      .doc = "The variables of a session.", .variant = REPORT_VARIABLES },
    { "mysql.showglobal", report, .signature = SIGNATURE(report_args, report_params),
      .doc = "The server's global variables.", .variant = REPORT_GLOBAL_VARIABLES },
    { "mysql.db_tables", db_tables, .signature = SIGNATURE(report_args, tables_params),
      .doc = "A database's tables, or False if there is no such database." },
    { "mysql.user_grants", user_grants, .signature = SIGNATURE(report_args, grants_params),
      .doc = "An account's grants, or False if there is no such account." },
    { "mysql.verify_login", verify_login, .signature = SIGNATURE(report_args, login_params),
      .doc = "Whether the server accepts this user and password." },
};
REGISTER_FUNCTIONS(report_functions);
