/* Working out a command's program, arguments, environment and user before it starts. */
#include "common/proc/launch.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/place.h"
#include "common/os/environment.h"
#include "common/sandbox/filter.h"
#include "common/sandbox/mount.h"
#include "common/sandbox/view.h"

#define USER_PATH "/usr/local/bin:/usr/bin:/bin"

/* What systemd tells the minion alone. */
static const char *const service_variables[] = {
    "NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC", "LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES",
};

static bool always_use_helper;

void proc_always_use_helper(void)
{
    always_use_helper = true;
}

static bool is_executable(const char *path)
{
    struct stat status;
    return fs_peek(path, FS_FOLLOW, &status) && S_ISREG(status.st_mode) && (status.st_mode & 0111);
}

static const char *search_path(struct arena *arena, const char *path, const char *program)
{
    const struct value *folders = text_split(arena, path ? path : "", ":");
    LIST_EACH (folder, folders) {
        const char *candidate = arena_printf(arena, "%s/%s", folder->text, program);
        if (folder->text[0] == '/' && is_executable(candidate))
            return candidate;
    }
    return NULL;
}

static const char *find_program(struct arena *arena, const char *path, const char *program)
{
    const char *found = search_path(arena, path, program);
    if (found)
        return found;
    return search_path(arena, PROC_SYSTEM_PATH, program);
}

const char *proc_which(struct arena *arena, const char *program)
{
    if (strchr(program, '/'))
        return is_executable(program) ? program : NULL;
    return find_program(arena, environment_get("PATH"), program);
}

static bool describes_host(const char *name)
{
    return text_starts_with(name, "LANG") || text_starts_with(name, "LC_") || text_equal(name, "TZ") ||
           text_equal(name, "TERM") || text_ends_with(name, "_proxy") || text_ends_with(name, "_PROXY");
}

static void inherit_variables(struct arena *arena, struct value *env, bool other_user)
{
    const struct value *variables = environment_all(arena);
    DICT_EACH (variable, variables) {
        if (!other_user || describes_host(variable->key->text))
            dict_put(env, variable->key, variable->value);
    }
    for (size_t index = 0; index < ARRAY_LENGTH(service_variables); index++)
        dict_remove(env, service_variables[index]);
}

static struct value *make_environment(struct arena *arena, const struct proc_spec *spec, const struct passwd *user)
{
    struct value *env = dict_new(arena);
    bool other_user = user && user->pw_uid != geteuid();
    if (!spec->clean_env)
        inherit_variables(arena, env, other_user);
    if (user) {
        dict_set_string(env, "HOME", user->pw_dir);
        dict_set_string(env, "USER", user->pw_name);
        dict_set_string(env, "LOGNAME", user->pw_name);
        dict_set_string(env, "SHELL", user->pw_shell);
    }
    if (!dict_get(env, "PATH") && (user || !spec->clean_env))
        dict_set_string(env, "PATH", user && user->pw_uid != 0 ? USER_PATH : PROC_SYSTEM_PATH);
    if (proc_is_strict(spec))
        dict_set_string(env, "TMPDIR", SANDBOX_TMPDIR);
    if (spec->fixed_locale) {
        dict_set_string(env, "LC_ALL", "C");
        dict_set_string(env, "LANGUAGE", "C");
    }
    DICT_EACH (pair, spec->env) {
        const char *name = value_as_written(arena, pair->key);
        if (value_is_none(pair->value))
            dict_remove(env, name);
        else
            dict_set_string(env, name, value_as_written(arena, pair->value));
    }
    if (!text_is_empty(spec->prepend_path))
        dict_set(env, "PATH", value_printf(arena, "%s:%s", spec->prepend_path, dict_text(env, "PATH", USER_PATH)));
    return env;
}

static int make_envp(struct arena *arena, const struct value *env, struct launch *launch, struct err *err)
{
    launch->envp = arena_array(arena, dict_length(env) + 1, sizeof(char *));
    DICT_EACH (pair, env) {
        if (strchr(pair->key->text, '='))
            return err_set_kind(err, ERR_USAGE, "the environment variable '%s' has = in its name", pair->key->text);
        launch->envp[pair_index] = text_concat(arena, pair->key->text, "=", pair->value->text, NULL);
    }
    return 0;
}

static int make_argv(struct arena *arena, const struct value *env, struct launch *launch, struct err *err)
{
    const struct value *words = launch->spec->argv;
    size_t count = list_length(words);
    if (count == 0)
        return err_set_kind(err, ERR_USAGE, "the command is empty");
    launch->argv = arena_array(arena, count + 1, sizeof(char *));
    launch->script_argv = arena_array(arena, count + 2, sizeof(char *));
    LIST_EACH (word, words) {
        if (value_text(word) && strlen(word->text) != word->length)
            return err_set_kind(err, ERR_USAGE, "the command holds a NUL character");
        launch->argv[word_index] = (char *)(value_text(word) ? word->text : value_as_written(arena, word));
        launch->script_argv[word_index + 1] = launch->argv[word_index];
    }
    const char *name = launch->argv[0] ? launch->argv[0] : "";
    if (strchr(name, '/'))
        launch->program = name;
    else
        launch->program = find_program(arena, dict_text(env, "PATH", NULL), name);
    if (!launch->program)
        return err_sys(err, ENOENT, "run", name);
    launch->script_argv[0] = (char *)"/bin/sh";
    launch->script_argv[1] = (char *)launch->program;
    if (always_use_helper || proc_is_strict(launch->spec)) {
        char *const lead[] = { SANDBOX_HELPER_INSIDE, "exec", (char *)launch->program };
        launch->helper_argv = arena_array(arena, ARRAY_LENGTH(lead) + count + 1, sizeof(char *));
        memcpy(mempcpy(launch->helper_argv, lead, sizeof lead), launch->argv, count * sizeof(char *));
    }
    return 0;
}

static int find_identity(struct arena *arena, const struct passwd *user, const char *group_name, struct identity *ret,
                         struct err *err)
{
    ret->uid = user ? user->pw_uid : geteuid();
    ret->gid = user ? user->pw_gid : getegid();
    if (group_name) {
        const struct group *group = getgrnam(group_name);
        if (!group)
            return err_set_kind(err, ERR_MISSING, "Group '%s' is not available", group_name);
        ret->gid = group->gr_gid;
    }
    ret->change = ret->uid != geteuid() || (group_name && ret->gid != getegid());
    if (!ret->change || !user)
        return 0;
    int count = 32;
    do
        ret->groups = arena_array(arena, (size_t)count, sizeof(gid_t));
    while (getgrouplist(user->pw_name, user->pw_gid, ret->groups, &count) < 0);
    ret->group_count = (size_t)count;
    return 0;
}

int launch_prepare(struct arena *arena, const struct proc_spec *spec, struct launch *ret, struct err *err)
{
    *ret = (struct launch){ .arena = arena, .spec = spec, .fds = { -1, -1, -1, -1 } };
    if (spec->sandbox && spec->sandbox->level == SANDBOX_DEFAULT)
        ret->filter = filter_default();
    const struct passwd *user = spec->user ? getpwnam(spec->user) : NULL;
    if (spec->user && !user)
        return err_set_kind(err, ERR_MISSING, "User '%s' is not available", spec->user);
    const struct value *env = make_environment(arena, spec, user);
    if (find_identity(arena, user, spec->group, &ret->identity, err) < 0 || make_envp(arena, env, ret, err) < 0)
        return -1;
    return make_argv(arena, env, ret, err);
}
