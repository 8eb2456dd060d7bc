/* Taking logins out of URLs, and handing them to git and pip in private. */
#include "states/kit/logins.h"

#include <ctype.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/codec/percent.h"
#include "common/os/environment.h"
#include "states/job/conceal/conceal.h"

#define TOKEN_LENGTH_MIN 20
#define CONFIG_VARIABLE "GIT_CONFIG_PARAMETERS"

/* The @ after the login that starts at `start`, or NULL. */
static const char *login_end(const char *start)
{
    size_t length = strcspn(start, "/" TEXT_WHITESPACE);
    const char *at = memrchr(start, '@', length);
    const char *colon = memchr(start, ':', length);
    /* What is no port is a password, with a slash or space that should have been escaped. */
    if (!at && colon && *start != '[' && colon + 1 + strspn(colon + 1, "0123456789") != start + length)
        return strchr(colon, '@');
    return at;
}

static void add_login(struct logins *logins, const char *scheme, const char *start, const char *at)
{
    struct arena *arena = logins->arena;
    const char *colon = memchr(start, ':', (size_t)(at - start));
    const char *user = percent_decode(arena, start, (size_t)((colon ? colon : at) - start));
    const char *written = colon ? arena_copy(arena, colon + 1, (size_t)(at - colon - 1)) : "";
    const char *password = percent_decode(arena, written, strlen(written));
    const char *host = at + 1;
    const char *path = host + strcspn(host, "/?#" TEXT_WHITESPACE);
    conceal_secret(logins->job, written);
    conceal_secret(logins->job, password);
    if (strlen(user) >= TOKEN_LENGTH_MIN && !strchr(user, '@'))
        conceal_secret(logins->job, user);

    struct value *login = dict_new(arena);
    dict_set_string(login, "scheme", scheme);
    dict_set(login, "host", value_string_n(arena, host, (size_t)(path - host)));
    dict_set(login, "path", value_string_n(arena, path, strcspn(path, "@?#='" TEXT_WHITESPACE)));
    dict_set_string(login, "user", user);
    dict_set_string(login, "password", password);
    if (!logins->list)
        logins->list = list_new(arena);
    list_add(logins->list, login);
}

const char *logins_take(struct logins *logins, const char *text)
{
    struct buf bare = { .arena = logins->arena };
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *scheme = mark;
        const char *start = mark + strlen("://");
        const char *at = login_end(start);
        while (scheme > text && (isalnum((unsigned char)scheme[-1]) || scheme[-1] == '+'))
            scheme--;
        scheme = text_lower(logins->arena, arena_copy(logins->arena, scheme, (size_t)(mark - scheme)));
        buf_add(&bare, text, (size_t)(start - text));
        text = start;
        bool takes_password = strstr(scheme, "http") || strstr(scheme, "ftp");
        if (takes_password && at && (memchr(start, ':', (size_t)(at - start)) || at - start >= TOKEN_LENGTH_MIN)) {
            add_login(logins, scheme, start, at);
            text = at + 1;
        }
    }
    buf_add_text(&bare, text);
    return buf_text(&bare);
}

static const char *field(const struct value *login, const char *name)
{
    return dict_text(login, name, "");
}

static int check_login(const struct value *login, struct err *err)
{
    if (strpbrk(field(login, "user"), "\r\n") || strpbrk(field(login, "password"), "\r\n"))
        return err_set(err, "the user or password for %s holds a line break", field(login, "host"));
    /* These would end the key in git's quoted settings. */
    if (strpbrk(field(login, "host"), "'="))
        return err_set(err, "%s is not a host's name", field(login, "host"));
    return 0;
}

/* The empty value drops the host's own helpers, which would answer first, or store the password. */
static void add_helper(struct buf *config, const struct value *login, size_t number, const char *path)
{
    const char *scheme = field(login, "scheme");
    if (text_starts_with(scheme, "git+"))
        scheme += strlen("git+");
    const char *key = arena_printf(config->arena, "credential.%s://%s%s.helper", scheme, field(login, "host"), path);
    buf_printf(config, " '%s=' '%s=!answer() { printf %%s \"$PINCH_GIT_LOGIN_%zu\"; }; answer'", key, key, number);
}

int logins_offer_to_git(const struct logins *logins, struct value *env, struct err *err)
{
    if (!logins->list)
        return 0;
    struct buf config = { .arena = logins->arena };
    const char *inherited = dict_text(env, CONFIG_VARIABLE, environment_get(CONFIG_VARIABLE));
    buf_add_text(&config, inherited ? inherited : "");
    /* Submodules on the same server get the login too. Of several for one server, the path picks one. */
    LIST_EACH (login, logins->list) {
        if (check_login(login, err) < 0)
            return -1;
        dict_set(
            env, arena_printf(logins->arena, "PINCH_GIT_LOGIN_%zu", login_index),
            value_printf(logins->arena, "username=%s\npassword=%s\n", field(login, "user"), field(login, "password")));
        add_helper(&config, login, login_index, "");
    }
    LIST_EACH (login, logins->list)
        add_helper(&config, login, login_index, field(login, "path"));
    dict_set_string(env, CONFIG_VARIABLE, text_strip(logins->arena, buf_text(&config)));
    return 0;
}

/* Python reads quotes only from 3.11 on, so they are used only where nothing else would do. */
static const char *netrc_word(struct arena *arena, const char *text)
{
    if (*text && *text != '"' && !strpbrk(text, " \t\\"))
        return text;
    return arena_printf(arena, "\"%s\"", text_replace(arena, text_replace(arena, text, "\\", "\\\\"), "\"", "\\\""));
}

static const char *netrc_machine(struct arena *arena, const char *host)
{
    if (*host == '[')
        return arena_copy(arena, host + 1, strcspn(host + 1, "]"));
    return text_lower(arena, arena_copy(arena, host, strcspn(host, ":")));
}

int logins_as_netrc(const struct logins *logins, const char **ret, struct err *err)
{
    struct arena *arena = logins->arena;
    struct value *entries = dict_new(arena);
    LIST_EACH (login, logins->list) {
        const char *scheme = field(login, "scheme");
        const char *machine = netrc_machine(arena, field(login, "host"));
        if (text_starts_with(scheme, "git+"))
            continue;
        if (strchr(scheme, '+'))
            return err_set(
                err,
                "the password of the %s URL for %s would show in the process list: put it in that tool's own settings",
                scheme, machine);
        if (check_login(login, err) < 0)
            return -1;
        const char *entry =
            arena_printf(arena, "machine %s login %s password %s\n", machine, netrc_word(arena, field(login, "user")),
                         netrc_word(arena, field(login, "password")));
        if (!text_equal(dict_text(entries, machine, entry), entry))
            return err_set(err,
                           "two URLs have different logins for %s, and only one can be kept out of the process list: "
                           "use one login, or two states",
                           machine);
        dict_set_string(entries, machine, entry);
    }
    struct buf netrc = { .arena = arena };
    DICT_EACH (entry, entries)
        buf_add_text(&netrc, entry->value->text);
    *ret = buf_text(&netrc);
    return 0;
}

void logins_conceal_state_names(struct state_run *run, const char *module)
{
    LIST_EACH (low, run->chunks) {
        if (value_is_text(dict_get(low, "state"), module))
            logins_take(&(struct logins){ .job = run->job, .arena = run->arena }, dict_text(low, "name", ""));
    }
}
