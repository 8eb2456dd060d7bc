/* The environment variables of a command, with those of a `runas` user's login. */
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/fs/read.h"
#include "common/text/shell.h"
#include "states/host/spawn.h"
#include "states/modules/cmd/command.h"

#define LOGIN_TIMEOUT_SECONDS 60
#define LOGIN_MARK "<pinch environment>"

static const char *const locale_variables[] = {
    "LC_CTYPE", "LC_NUMERIC", "LC_TIME",      "LC_COLLATE",     "LC_MONETARY",       "LC_MESSAGES", "LC_PAPER",
    "LC_NAME",  "LC_ADDRESS", "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION", "LANGUAGE",
};

static void add_assignment(struct arena *arena, struct value *env, const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    if (equals && equals != assignment)
        dict_set_string(env, arena_copy(arena, assignment, (size_t)(equals - assignment)), equals + 1);
}

/* What PAM gives every login. */
static void add_system_variables(struct arena *arena, struct value *env)
{
    struct err ignored = { .arena = arena };
    struct value *content;
    struct value *words;
    if (fs_read_file(arena, "/etc/environment", FS_READ_MAX, &content, &ignored) < 0)
        return;
    const struct value *lines = text_lines(arena, content->text, content->length);
    LIST_EACH (line, lines) {
        if (shell_split(arena, line->text, &words, &ignored) < 0)
            continue;
        if (value_is_text(list_at(words, 0), "export"))
            list_remove(words, 0);
        const char *assignment = text_join(arena, words, " ");
        if (*assignment != '#')
            add_assignment(arena, env, assignment);
    }
}

/* Profiles are where version managers and ~/bin get into PATH. They may print, hence the mark. */
static int add_login_variables(struct host *host, const struct command *command, const char *shell, struct value *env,
                               struct err *err)
{
    struct arena *arena = host->arena;
    add_system_variables(arena, env);
    /* The user's own may be nologin. */
    dict_set_string(env, "SHELL", shell);
    struct proc_spec login = { .env = env, .cwd = command->cwd, .user = command->runas, .group = command->group };
    login.argv = list_of_strings(arena, shell, "-l", "-c", "printf '" LOGIN_MARK "'; exec env -0", NULL);
    login.timeout = LOGIN_TIMEOUT_SECONDS;
    login.clean_env = command->clean_env;
    struct proc_result result;
    struct err unstarted = { .arena = arena };
    /* The command itself will meet the same cause, and report it. */
    if (host_run_given(host, &login, &result, &unstarted) < 0)
        return 0;
    if (result.timed_out)
        return err_set(err, "The login profile of '%s' did not end within %d seconds", command->runas,
                       LOGIN_TIMEOUT_SECONDS);
    const char *mark = memmem(result.out->text, result.out->length, LOGIN_MARK, strlen(LOGIN_MARK));
    if (!mark || result.status != 0) {
        log_warning("The login shell of '%s' gave no environment; the command runs without it", command->runas);
        return 0;
    }
    const char *end = result.out->text + result.out->length;
    for (const char *at = mark + strlen(LOGIN_MARK); at < end; at += strlen(at) + 1)
        add_assignment(arena, env, at);
    return 0;
}

static void add_variables(struct value *env, const struct value *variables)
{
    DICT_EACH (pair, variables)
        dict_put(env, pair->key, value_is_none(pair->value) ? value_string(env->arena, "") : pair->value);
}

int command_environment(struct host *host, const struct command *command, const char *shell, struct value **ret,
                        struct err *err)
{
    struct value *env = dict_new(host->arena);
    if (command->runas && add_login_variables(host, command, shell, env, err) < 0)
        return -1;
    for (size_t index = 0; command->reset_system_locale && index < ARRAY_LENGTH(locale_variables); index++)
        dict_set_string(env, locale_variables[index], "C");
    add_variables(env, command->env);
    LIST_EACH (variables, command->env) {
        if (value_text(variables))
            add_assignment(host->arena, env, variables->text);
        add_variables(env, variables);
    }
    *ret = env;
    return 0;
}
