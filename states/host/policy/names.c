/* Which functions and states may run. */
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/glob.h"
#include "states/facts/grains/grains.h"
#include "states/facts/pillar.h"
#include "states/host/policy/disabled.h"
#include "states/host/policy/entries.h"
#include "states/host/policy/rules.h"

/* Salt's disable_modules goes by the names of its files, where those differ from the names that calls use. */
static const struct {
    const char *file, *module;
    const char *needs; /* the file serves only hosts that have this */
} module_files[] = {
    { "aptpkg", "pkg", "/usr/bin/apt-get" },
    { "yumpkg", "pkg", "/etc/yum.repos.d" },
    { "systemd_service", "service", "/run/systemd/system" },
    { "cmdmod", "cmd", "/" },
    { "debconfmod", "debconf", "/" },
    { "groupadd", "group", "/" },
    { "ini_manage", "ini", "/" },
    { "linux_shadow", "shadow", "/" },
    { "linux_sysctl", "sysctl", "/" },
    { "localemod", "locale", "/" },
    { "logmod", "log", "/" },
    { "mod_random", "random", "/" },
    { "pip_state", "pip", "/" },
    { "sysmod", "sys", "/" },
    { "useradd", "user", "/" },
    { "virtualenv_mod", "virtualenv", "/" },
};

struct value *policy_module_files(struct arena *arena)
{
    struct value *files = list_new(arena);
    for (size_t index = 0; index < ARRAY_LENGTH(module_files); index++)
        list_add_string(files, module_files[index].file);
    return files;
}

const char *policy_module_in_file(const char *file)
{
    for (size_t index = 0; index < ARRAY_LENGTH(module_files); index++) {
        if (text_equal(module_files[index].file, file))
            return module_files[index].module;
    }
    return NULL;
}

bool policy_disables(const char *setting, const char *file)
{
    return list_contains_text(dict_get(policy_rules()->salt, setting), file);
}

static const char *first_match(const struct value *globs, const char *text)
{
    LIST_EACH (glob, globs) {
        if (glob_match(glob->text, text))
            return glob->text;
    }
    return NULL;
}

static bool is_of_module(const char *name, const char *module)
{
    const char *rest = text_after(name, module);
    return rest && *rest == '.';
}

static bool is_listed(const char *setting, const char *name)
{
    LIST_EACH (module, dict_get(policy_rules()->salt, setting)) {
        if (is_of_module(name, module->text))
            return true;
    }
    return false;
}

static bool is_disabled_by(const char *setting, const char *name)
{
    const struct value *disabled = dict_get(policy_rules()->salt, setting);
    for (size_t index = 0; list_length(disabled) > 0 && index < ARRAY_LENGTH(module_files); index++) {
        if (is_of_module(name, module_files[index].module) && list_contains_text(disabled, module_files[index].file) &&
            access(module_files[index].needs, F_OK) == 0)
            return true;
    }
    return is_listed(setting, name);
}

static bool is_disabled(const char *name)
{
    return is_disabled_by("disable_modules", name);
}

static bool is_left_out(const char *setting, const char *name)
{
    return list_length(dict_get(policy_rules()->salt, setting)) > 0 && !is_listed(setting, name);
}

static int hide(const char *name, const char *setting, struct err *err)
{
    log_warning("Refused: %s hides %s", setting, text_replace(err->arena, name, "\n", "\\n"));
    return err_set_kind(err, ERR_UNAVAILABLE, "'%s' is not available.", name);
}

static int check_globs(const char *name, struct err *err)
{
    const struct rules *rules = policy_rules();
    const char *glob = first_match(rules->denied, name);
    if (glob)
        return policy_refuse(err, "denies %s (deny_functions: %s)", name, glob);
    /* Without an answer to this, the master stops waiting for the jobs that are allowed. */
    if (rules->allowed && !first_match(rules->allowed, name) && !text_equal(name, "saltutil.find_job"))
        return policy_refuse(err, "denies %s (not in allow_functions)", name);
    return 0;
}

bool policy_hides_function(const char *name)
{
    return is_disabled(name) || is_left_out("whitelist_modules", name);
}

int policy_check_function(const char *name, struct err *err)
{
    if (policy_hides_function(name))
        return hide(name, is_disabled(name) ? "disable_modules" : "whitelist_modules", err);
    return check_globs(name, err);
}

int policy_check_state(const char *name, struct err *err)
{
    /* Salt's states work through the execution module of their name, except for these. */
    if (is_disabled(name) && !is_of_module(name, "test"))
        return hide(name, "disable_modules", err);
    if (is_disabled_by("disable_states", name))
        return hide(name, "disable_states", err);
    if (is_left_out("whitelist_state_modules", name))
        return hide(name, "whitelist_state_modules", err);
    return check_globs(name, err);
}

int policy_check_command(const char *what, struct err *err)
{
    const struct rules *rules = policy_rules();
    if (is_disabled("cmd.run"))
        return hide("cmd.run", "disable_modules", err);
    const char *glob = first_match(rules->denied, "cmd.run");
    if (glob || (glob = first_match(rules->denied, "cmd.retcode")))
        return policy_refuse(err, "denies the command in %s (deny_functions: %s)", what, glob);
    if (rules->allowed && !first_match(rules->allowed, "cmd.run") && !first_match(rules->allowed, "cmd.retcode"))
        return policy_refuse(err, "denies the command in %s (cmd.run is not in allow_functions)", what);
    return 0;
}

/* Salt reads these two lists as config.get does, so the grains or the pillar may give them. */
static int command_globs(struct job *job, const char *setting, const struct value **ret, struct err *err)
{
    *ret = dict_get(policy_rules()->salt, setting);
    if (list_length(*ret) > 0)
        return 0;
    struct value *pillar = job->pillar;
    struct value *given = job_grain(job, setting);
    if (!given) {
        /* A daemon's job has what pillar there is, and a scheduled one must not wait for an absent master. */
        if (!job->request && job_pillar(job, &pillar, err) < 0)
            return err_note(err, "the pillar is needed to check %s", setting);
        given = dict_get(pillar, setting);
        if (!given)
            given = dict_get(dict_get(pillar, "master"), setting);
    }
    if (value_truthy(given) && given->type != V_LIST)
        given = list_of_strings(job->arena, value_str(job->arena, given), NULL);
    LIST_EACH (glob, given) {
        if (entry_check_glob(glob, err) < 0)
            return err_note(err, "%s in the grains or the pillar", setting);
    }
    *ret = given;
    return 0;
}

int policy_check_command_line(struct job *job, const char *line, struct err *err)
{
    const struct value *denied, *allowed;
    if (command_globs(job, "cmd_blacklist_glob", &denied, err) < 0 ||
        command_globs(job, "cmd_whitelist_glob", &allowed, err) < 0)
        return -1;
    if (!first_match(denied, line) && (list_length(allowed) == 0 || first_match(allowed, line)))
        return 0;
    log_warning("Refused: cmd_blacklist_glob or cmd_whitelist_glob does not permit a command");
    return err_set_kind(err, ERR_DENIED, "The shell command \"%s\" is not permitted", line);
}

bool policy_allows_python(void)
{
    return !policy_rules()->no_python;
}

int policy_check_python(const char *what, struct err *err)
{
    return policy_allows_python() ? 0
                                  : policy_refuse(err, "denies %s, which needs Python (python_bridge: false)", what);
}
