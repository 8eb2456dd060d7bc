/* The functions that list what a server holds, look one thing up, or tell whether it exists. */
#include "states/modules/postgres/object.h"

enum section {
    DATABASES,
    TABLESPACES,
    ROLES,
    SCHEMAS,
    LANGUAGES,
    INSTALLED,
    AVAILABLE,
};

static const struct {
    const char *part, *key;
} sections[] = {
    [DATABASES] = { "server", "databases" },
    [TABLESPACES] = { "server", "tablespaces" },
    [ROLES] = { "server", "roles" },
    [SCHEMAS] = { "contents", "schemas" },
    [LANGUAGES] = { "contents", "languages" },
    [INSTALLED] = { "contents", "extensions" },
    [AVAILABLE] = { "available", "extensions" },
};

struct role_list_args {
    struct pg_named_args named;
    bool return_password;
};

static int read_catalog(struct call *call, const struct pg_login *login, const char *part, const struct value **ret,
                        struct err *err)
{
    struct value *connection;
    if (pg_connection(call->job, call->arena, login, &connection, err) < 0)
        return -1;
    return pg_catalog(call->job, call->arena, connection, part, NULL, ret, err);
}

/* The section of the function's variant. It is NULL for a database that does not exist. */
static int read_section(struct call *call, const struct pg_named_args *args, const struct value **ret, struct err *err)
{
    const struct value *catalog;
    if (read_catalog(call, &args->login, sections[call->function->variant].part, &catalog, err) < 0)
        return -1;
    *ret = dict_get(catalog, sections[call->function->variant].key);
    return 0;
}

static int list_all(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct value *entries;
    if (read_section(call, bound, &entries, err) < 0)
        return -1;
    *ret = value_is_none(entries) ? dict_new(call->arena) : value_copy(call->arena, entries);
    return 0;
}

static int get_one(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pg_named_args *args = bound;
    const struct value *entries;
    if (read_section(call, args, &entries, err) < 0)
        return -1;
    if (dict_get(entries, args->name))
        *ret = value_copy(call->arena, dict_get(entries, args->name));
    return 0;
}

static int exists(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (get_one(call, bound, ret, err) < 0)
        return -1;
    *ret = value_bool(!value_is_none(*ret));
    return 0;
}

static void keep_public_keys(struct value *role, const struct role_list_args *args)
{
    dict_remove(role, "valid until");
    if (!args->return_password)
        dict_remove(role, "password");
}

static int user_list(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (list_all(call, bound, ret, err) < 0)
        return -1;
    DICT_EACH (role, *ret)
        keep_public_keys(role->value, bound);
    return 0;
}

static int role_get(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (get_one(call, bound, ret, err) < 0)
        return -1;
    if (!value_is_none(*ret))
        keep_public_keys(*ret, bound);
    return 0;
}

static int version(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pg_named_args *args = bound;
    const struct value *server;
    if (read_catalog(call, &args->login, "server", &server, err) < 0)
        return -1;
    *ret = value_string(call->arena, dict_text(server, "version", ""));
    return 0;
}

static const struct param login_params[] = {
    PARAM_GROUP(pg_named_args, login, pg_call_login),
    PG_RUNAS(pg_named_args),
};

static const struct param schema_list_params[] = {
    PARAM_NAMED(pg_named_args, login.database, "dbname", P_STRING, .required = true, .doc = "The database."),
    PARAM_GROUP(pg_named_args, login, pg_state_login),
};

static const struct param language_list_params[] = {
    PARAM_GROUP(pg_named_args, login, pg_database_first_login),
};

static const struct param user_list_params[] = {
    PARAM_GROUP(role_list_args, named, login_params),
    PARAM(role_list_args, return_password, P_BOOL, .doc = "Also return the verifiers of the passwords."),
};

static const struct param role_get_params[] = {
    PARAM_GROUP(role_list_args, named, pg_named_call_params),
    PARAM(role_list_args, return_password, P_BOOL, .doc = "Also return the verifier of its password."),
};

#define LOGIN SIGNATURE(pg_named_args, login_params)
#define NAMED SIGNATURE(pg_named_args, pg_named_call_params)
#define SCHEMA SIGNATURE(pg_named_args, pg_schema_params)

static const struct function list_functions[] = {
    { "postgres.version", version, LOGIN, .doc = "Return the server's version." },
    { "postgres.db_list", list_all, LOGIN, .doc = "Return the databases.", .variant = DATABASES },
    { "postgres.db_exists", exists, NAMED, .doc = "Tell whether a database exists.", .variant = DATABASES },
    { "postgres.tablespace_list", list_all, LOGIN, .doc = "Return the tablespaces.", .variant = TABLESPACES },
    { "postgres.tablespace_exists", exists, NAMED, .doc = "Tell whether a tablespace exists.", .variant = TABLESPACES },
    { "postgres.user_list", user_list, SIGNATURE(role_list_args, user_list_params), .doc = "Return the roles.",
      .variant = ROLES },
    { "postgres.role_get", role_get, SIGNATURE(role_list_args, role_get_params), .doc = "Return a role, or None.",
      .variant = ROLES },
    { "postgres.user_exists", exists, NAMED, .doc = "Tell whether a role exists.", .variant = ROLES },
    { "postgres.schema_list", list_all, SIGNATURE(pg_named_args, schema_list_params),
      .doc = "Return the schemas of a database.", .variant = SCHEMAS },
    { "postgres.schema_get", get_one, SCHEMA, .doc = "Return a schema, or None.", .variant = SCHEMAS },
    { "postgres.schema_exists", exists, SCHEMA, .doc = "Tell whether a schema exists.", .variant = SCHEMAS },
    { "postgres.language_list", list_all, SIGNATURE(pg_named_args, language_list_params),
      .doc = "Return the languages of a database.", .variant = LANGUAGES },
    { "postgres.language_exists", exists, SIGNATURE(pg_named_args, pg_language_params),
      .doc = "Tell whether a database has a language.", .variant = LANGUAGES },
    { "postgres.installed_extensions", list_all, LOGIN, .doc = "Return the extensions of a database.",
      .variant = INSTALLED },
    { "postgres.get_installed_extension", get_one, NAMED, .doc = "Return an extension of a database, or None.",
      .variant = INSTALLED },
    { "postgres.is_installed_extension", exists, NAMED, .doc = "Tell whether a database has an extension.",
      .variant = INSTALLED },
    { "postgres.available_extensions", list_all, LOGIN, .doc = "Return the extensions that can be installed.",
      .variant = AVAILABLE },
    { "postgres.get_available_extension", get_one, NAMED, .doc = "Return an extension that can be installed, or None.",
      .variant = AVAILABLE },
    { "postgres.is_available_extension", exists, NAMED, .doc = "Tell whether an extension can be installed.",
      .variant = AVAILABLE },
};
REGISTER_FUNCTIONS(list_functions);
