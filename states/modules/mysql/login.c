/* Working out the login for a MariaDB or MySQL server. */
#include "states/modules/mysql/login.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/job/conceal/conceal.h"

const struct param mysql_login_params[] = {
    PARAM_NAMED(mysql_login, host, "connection_host", P_STRING, .doc = "The server, in place of mysql.host."),
    PARAM_NAMED(mysql_login, port, "connection_port", P_STRING, .doc = "Its port, in place of mysql.port."),
    PARAM_NAMED(mysql_login, socket, "connection_unix_socket", P_STRING,
                .doc = "Its socket, in place of mysql.unix_socket."),
    PARAM_NAMED(mysql_login, user, "connection_user", P_STRING, .doc = "Who logs in, in place of mysql.user."),
    PARAM_NAMED(mysql_login, password, "connection_pass", P_STRING, .doc = "The password, in place of mysql.pass."),
    PARAM_NAMED(mysql_login, default_file, "connection_default_file", P_STRING,
                .doc = "An option file of the client, in place of all mysql.* settings."),
    PARAM_IGNORED(connection_charset, "pinch always talks to the server in UTF-8"),
    PARAM_IGNORED(connection_use_unicode, "pinch always talks to the server in UTF-8"),
    PARAM_IGNORED(connection_db, "each statement names its database"),
    PARAM_UNSUPPORTED(connection_default_group, "the client reads its own groups, such as [client]"),
    PARAM_UNSUPPORTED(connection_conv, "it takes Python functions"),
};

struct mysql_logins {
    struct value *by_address;
};

/* Leaves a field that is set as it is. */
static int fill_from_setting(struct job *job, struct arena *arena, const char *name, const char **field,
                             struct err *err)
{
    if (*field)
        return 0;
    struct invocation option = { "config.option", list_of_strings(arena, name, NULL), NULL, ORIGIN_STATE };
    struct value *value;
    if (function_call(job, arena, &option, &value, err) < 0)
        return err_note(err, "reading the setting %s", name);
    if (value_truthy(value))
        *field = value_as_written(arena, value);
    return 0;
}

static int fill_from_settings(struct job *job, struct arena *arena, struct mysql_login *login, struct err *err)
{
    const char *group = NULL;
    if (fill_from_setting(job, arena, "mysql.host", &login->host, err) < 0 ||
        fill_from_setting(job, arena, "mysql.port", &login->port, err) < 0 ||
        fill_from_setting(job, arena, "mysql.unix_socket", &login->socket, err) < 0 ||
        fill_from_setting(job, arena, "mysql.user", &login->user, err) < 0 ||
        fill_from_setting(job, arena, "mysql.pass", &login->password, err) < 0 ||
        fill_from_setting(job, arena, "mysql.default_file", &login->default_file, err) < 0 ||
        fill_from_setting(job, arena, "mysql.default_group", &group, err) < 0)
        return -1;
    if (group && !text_equal(group, "client"))
        return err_set_kind(err, ERR_UNAVAILABLE, "mysql.default_group is not supported: use the group [client]");
    return 0;
}

int mysql_login_resolve(struct job *job, struct arena *arena, const struct mysql_login *given, struct mysql_login *ret,
                        struct err *err)
{
    struct mysql_login login = *given;
    if (text_is_empty(login.default_file) && fill_from_settings(job, arena, &login, err) < 0)
        return -1;
    /* An empty argument has hidden its setting, and means no more than that. */
    const char **fields[] = {
        &login.host, &login.port, &login.socket, &login.default_file, &login.user, &login.password
    };
    for (size_t index = 0; index < ARRAY_LENGTH(fields); index++) {
        if (text_is_empty(*fields[index]))
            *fields[index] = NULL;
    }
    if (login.password)
        conceal_secret(job, login.password);
    *ret = login;
    return 0;
}

static struct value *address_of(struct arena *arena, const struct mysql_login *login)
{
    struct value *address = dict_new(arena);
    dict_set_string(address, "host", login->host);
    dict_set_string(address, "port", login->port);
    dict_set_string(address, "socket", login->socket);
    dict_set_string(address, "default_file", login->default_file);
    return address;
}

struct value *mysql_login_where(struct job *job, struct arena *arena, const struct mysql_login *login)
{
    struct mysql_logins *logins = JOB_CACHE(job, struct mysql_logins);
    if (!logins->by_address)
        logins->by_address = dict_new(job->arena);
    struct value *address = address_of(arena, login);
    struct value *known = dict_child(logins->by_address, value_repr(arena, address));
    dict_set_string(known, "user", login->user);
    dict_set_string(known, "password", login->password);
    return address;
}

int mysql_login_recall(struct job *job, struct arena *arena, const struct value *where, struct mysql_login *ret,
                       struct err *err)
{
    struct mysql_login login = {
        .host = dict_text(where, "host", NULL),
        .port = dict_text(where, "port", NULL),
        .socket = dict_text(where, "socket", NULL),
        .default_file = dict_text(where, "default_file", NULL),
    };
    const char *key = value_repr(arena, address_of(arena, &login));
    const struct value *known = dict_get(JOB_CACHE(job, struct mysql_logins)->by_address, key);
    login.user = dict_text(known, "user", NULL);
    login.password = dict_text(known, "password", NULL);
    if (!known) {
        struct mysql_login settings;
        if (mysql_login_resolve(job, arena, &(struct mysql_login){ 0 }, &settings, err) < 0)
            return -1;
        if (!login.default_file || text_equal(login.default_file, settings.default_file)) {
            login.user = settings.user;
            login.password = settings.password;
        }
    }
    *ret = login;
    return 0;
}
