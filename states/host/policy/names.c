/* Which functions and states may run. */
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/text/glob.h"
#include "states/host/policy/disabled.h"
#include "states/host/policy/rules.h"
#include "states/job/module.h"

const struct value *policy_salt_list(const char *setting)
{
    return dict_get(policy_rules()->salt, setting);
}

bool policy_disables(const char *setting, const char *file)
{
    return list_contains_text(policy_salt_list(setting), file);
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
    LIST_EACH (module, policy_salt_list(setting)) {
        if (is_of_module(name, module->text))
            return true;
    }
    return false;
}

static bool is_disabled_by(const char *setting, const char *name)
{
    const struct value *disabled = policy_salt_list(setting);
    if (list_length(disabled) == 0)
        return false;
    /* Salt goes by the names of its files, where those differ from the names that calls use. */
    const struct module *module = module_of_name(name);
    if (!module)
        return is_listed(setting, name);
    MODULE_EACH_FILE (file, module) {
        if (!file->is_only_reported && list_contains_text(disabled, file->name) && module_file_has_marker(file))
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
    return list_length(policy_salt_list(setting)) > 0 && !is_listed(setting, name);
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
    if (!glob)
        glob = first_match(rules->denied, "cmd.retcode");
    if (glob)
        return policy_refuse(err, "denies the command in %s (deny_functions: %s)", what, glob);
    if (rules->allowed && !first_match(rules->allowed, "cmd.run") && !first_match(rules->allowed, "cmd.retcode"))
        return policy_refuse(err, "denies the command in %s (cmd.run is not in allow_functions)", what);
    return 0;
}

bool policy_allows_python(void)
{
    return !policy_rules()->no_python;
}

int policy_check_python(const char *what, struct err *err)
{
    if (policy_allows_python())
        return 0;
    return policy_refuse(err, "denies %s, which needs Python (python_bridge: false)", what);
}
