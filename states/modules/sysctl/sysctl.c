/* sysctl.present and the sysctl functions. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/sysctl/files.h"
#include "states/modules/sysctl/setting.h"

/* A setting's line in a file for the next boot. */
static const struct kind sysctl_boot_kind = { .name = "sysctl_boot", .inverse = INVERSE_FILES };
REGISTER_KIND(sysctl_boot_kind);

struct sysctl_args {
    const char *name;
    const char *config;
    struct value *value;
};

static const char *default_config(void)
{
    return systemd_is_running() ? "/etc/sysctl.d/99-salt.conf" : "/etc/sysctl.conf";
}

/* The first separator says whether a name is dotted. If so, a slash stands for a dot, as in conf.eth0/100.forwarding.
 */
static struct effect *boot_effect(const struct document *config, const char *name, const char *value)
{
    struct arena *arena = config->arena;
    struct effect *effect =
        effect_new(arena, &sysctl_boot_kind, sysctl_dotted_name(arena, name), NULL, value_string(arena, value));
    effect->thing.where = dict_new(arena);
    dict_set_string(effect->thing.where, "file", config->path);
    return effect;
}

static int check_setting(const char *name, const char *value, struct err *err)
{
    if (!*name || strchr("-#;", *name) || strpbrk(name, "=" TEXT_WHITESPACE))
        return err_set_kind(err, ERR_USAGE, "'%s' is not the name of a kernel setting", name);
    return check_one_line("value", value, err);
}

/* Returns 1 if the value is in force already. */
static int plan_assignment(struct plan *plan, const struct sysctl_args *args, struct err *err)
{
    const char *value = value_as_written(plan->arena, args->value);
    const char *current;
    /* Some, such as vm.drop_caches, are orders, which nobody may read. */
    bool is_unreadable = sysctl_read(plan->job, plan->arena, args->name, &current, err) < 0;
    if (is_unreadable && err->errnum != EACCES && err->errnum != EIO)
        return -1;
    err_clear(err);
    if (current && sysctl_is_in_force(plan->arena, args->name, current, value))
        return 1;
    struct step *step = plan_sysctl(plan, args->name, current, value);
    step->always_acts = is_unreadable;
    step->effects.first->is_irreversible |= is_unreadable;
    dict_set(step->changes, args->name, args->value);
    return 0;
}

/* That file is not the state's to change, and the value would not last. */
static int plan_override_failure(struct plan *plan, const char *config, const char *name, const char *value,
                                 struct err *err)
{
    struct sysctl_override later;
    if (sysctl_find_override(plan->arena, config, name, &later, err) < 0)
        return -1;
    if (!later.path || sysctl_same_value(plan->arena, later.value, value))
        return 0;
    plan_dry_comment(plan,
                     "%s will be %s after a boot, because %s is read after %s. Remove it there, or give that file or "
                     "a later one as config.",
                     name, later.value, later.path, config);
    return plan_late_failure(plan, "%s", plan->dry_comment);
}

static int sysctl_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct sysctl_args *args = bound;
    const char *value = value_as_written(plan->arena, args->value);
    const char *path = args->config ? args->config : default_config();
    struct document *config;
    if (check_setting(args->name, value, err) < 0 ||
        document_read(plan->arena, path, DOCUMENT_MAY_BE_MISSING, &config, err) < 0)
        return -1;
    plan_manages(plan, &sysctl_kind, sysctl_dotted_name(plan->arena, args->name), value_string(plan->arena, value));
    effect_list_add(&plan->managed, boot_effect(config, args->name, value));
    bool listed = sysctl_persist(config, args->name, value);
    if (document_changed(config)) {
        plan_folder(plan, path_dirname(plan->arena, config->path));
        struct step *step = step_also(plan_save_document(plan, config, NULL), boot_effect(config, args->name, value));
        dict_set(step->changes, args->name, args->value);
    }
    int in_force = plan_assignment(plan, args, err);
    if (in_force < 0)
        return -1;

    plan_comment(plan, "Updated sysctl value %s = %s", args->name, value);
    if (listed)
        plan_dry_comment(plan, "Sysctl option %s would be changed to %s", args->name, value);
    else if (in_force)
        plan_dry_comment(plan,
                         "Sysctl value is currently set on the running system but not in a config file. Sysctl option "
                         "%s set to be changed to %s in config file.",
                         args->name, value);
    else
        plan_dry_comment(plan, "Sysctl option %s set to be changed to %s", args->name, value);
    plan_unchanged(plan, "Sysctl value %s = %s is already set", args->name, value);
    return plan_override_failure(plan, path, args->name, value, err);
}

#define NAME_PARAM PARAM(sysctl_args, name, P_STRING, .required = true, .doc = "The kernel setting.")
#define VALUE_PARAM PARAM(sysctl_args, value, P_ANY, .required = true, .doc = "Its value.")

static const struct param get_params[] = { NAME_PARAM };
static const struct param assign_params[] = { NAME_PARAM, VALUE_PARAM };
static const struct param persist_params[] = {
    NAME_PARAM,
    VALUE_PARAM,
    PARAM(sysctl_args, config, P_ABS_PATH, .doc = "The file that sets it at boot."),
};
static const struct param show_params[] = {
    PARAM_NAMED(sysctl_args, config, "config_file", P_ABS_PATH, .doc = "Read this file, not the kernel."),
};

static const struct state sysctl_states[] = {
    { "sysctl.present", sysctl_present, .signature = SIGNATURE(sysctl_args, persist_params), .manages = &sysctl_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a kernel setting in force, now and after a boot." },
};
REGISTER_STATES(sysctl_states);

static int get_setting(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *name = ((const struct sysctl_args *)bound)->name;
    const char *value;
    if (sysctl_read(call->job, call->arena, name, &value, err) < 0)
        return -1;
    if (!value)
        return err_set(err, "sysctl %s does not exist", name);
    *ret = value_string(call->arena, value);
    return 0;
}

static int assigning(struct plan *plan, const void *bound, struct err *err)
{
    const struct sysctl_args *args = bound;
    if (check_setting(args->name, NULL, err) < 0)
        return -1;
    return plan_assignment(plan, args, err) < 0 ? -1 : 0;
}

static int assign_setting(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct sysctl_args *args = bound;
    *ret = dict_new(call->arena);
    dict_set_string(*ret, args->name, value_as_written(call->arena, args->value));
    return call_planner(call, assigning, args, NULL, err) < 0 ? -1 : 0;
}

static int persist_setting(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    int changed = call_planner(call, sysctl_present, bound, NULL, err);
    *ret = value_string(call->arena, changed ? "Updated" : "Already set");
    return changed < 0 ? -1 : 0;
}

static int show_settings(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct sysctl_args *args = bound;
    struct document *config;
    if (args->config) {
        if (document_read(call->arena, args->config, DOCUMENT_MAY_BE_MISSING, &config, err) < 0)
            return -1;
    } else {
        const char *text;
        if (tool_try(call->job, call->arena, WORDS(call->arena, "sysctl", "-a"), &text, err) < 0)
            return -1;
        config = document_from_text(call->arena, "", value_string(call->arena, text), 0);
    }
    *ret = dict_new(call->arena);
    for (size_t index = 0; index < document_lines(config)->length; index++) {
        struct sysctl_line line;
        if (sysctl_line_at(config, index, &line))
            dict_set_string(*ret, line.name, line.value);
    }
    return 0;
}

static int get_default_config(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_string(call->arena, default_config());
    return 0;
}

static const struct function sysctl_functions[] = {
    { "sysctl.get", get_setting, SIGNATURE(sysctl_args, get_params), .doc = "Return a kernel setting." },
    { "sysctl.show", show_settings, SIGNATURE(sysctl_args, show_params), .doc = "Return all kernel settings." },
    { "sysctl.assign", assign_setting, SIGNATURE(sysctl_args, assign_params),
      .doc = "Change a kernel setting until the next boot." },
    { "sysctl.persist", persist_setting, SIGNATURE(sysctl_args, persist_params),
      .doc = "Change a kernel setting for good." },
    { "sysctl.default_config", get_default_config, .doc = "Return the file that sysctl.persist writes by default." },
};
REGISTER_FUNCTIONS(sysctl_functions);

static const struct module sysctl_modules[] = {
    { "sysctl", .files = { { .name = "linux_sysctl" } } },
};
REGISTER_MODULES(sysctl_modules);
