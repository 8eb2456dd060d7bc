/* sysctl.present and the sysctl functions. */
#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/job/real_host.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

/* A setting in the running kernel, and its line in a file for the next boot. */
static const struct kind sysctl_kind = { .name = "sysctl", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(sysctl_kind);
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
static const char *setting_path(struct arena *arena, const char *name)
{
    char *path = arena_strdup(arena, name);
    bool dotted = name[strcspn(name, "./")] == '.';
    for (char *at = path; dotted && *at; at++) {
        if (*at == '.')
            *at = '/';
        else if (*at == '/')
            *at = '.';
    }
    return arena_printf(arena, "/proc/sys/%s", path);
}

static int read_setting(struct job *job, struct arena *arena, const char *name, const char **ret, struct err *err)
{
    const char *path = setting_path(arena, name);
    if (strstr(path, ".."))
        return err_set(err, "sysctl %s does not exist", name);
    struct value *text;
    if (job->real_host->read_proc(job, arena, path, &text, err) < 0) {
        if (err->kind == ERR_MISSING)
            return err_set(err, "sysctl %s does not exist", name);
        return -1;
    }
    *ret = text_strip(arena, text->text);
    return 0;
}

/* `current` is NULL where it is not known. */
static struct effect *assign_effect(struct arena *arena, const struct sysctl_args *args, const char *current)
{
    /* sysctl(8) ends the name at the first equals sign. */
    const char *name = arena_copy(arena, args->name, strcspn(args->name, "="));
    struct value *before = current ? value_string(arena, current) : NULL;
    struct value *after = value_string(arena, value_str(arena, args->value));
    return effect_writes(effect_new(arena, &sysctl_kind, name, before, after), setting_path(arena, name));
}

static struct effect *boot_effect(const struct document *config, const char *name, const char *value)
{
    struct arena *arena = config->arena;
    struct effect *effect = effect_new(arena, &sysctl_boot_kind, name, NULL, value_string(arena, value));
    effect->thing.where = dict_new(arena);
    dict_set_string(effect->thing.where, "file", config->path);
    return effect;
}

static bool same_value(struct arena *arena, const char *a, const char *b)
{
    int64_t left;
    int64_t right;
    /* The kernel prints in decimal what may have been written as 0x10. */
    return value_equal(text_words(arena, a), text_words(arena, b)) ||
           (text_to_int(a, 0, &left) && text_to_int(b, 0, &right) && left == right);
}

static int assign(struct host *host, const struct sysctl_args *args, struct err *err)
{
    const char *setting = arena_printf(host->arena, "%s=%s", args->name, value_str(host->arena, args->value));
    struct proc_spec spec = { .argv = WORDS(host->arena, "sysctl", "-w", "--", setting), .fixed_locale = true };
    struct proc_result result;
    if (host_run(host, &spec, &result, err) < 0)
        return -1;
    /* Some versions exit with 0 after "permission denied on key". */
    if (result.status != 0 || result.err->length > 0)
        return err_set(err, "sysctl -w failed: %s", tool_complaint(host->arena, &result));
    return 0;
}

static int assign_step(struct host *host, struct step *step, struct err *err)
{
    const struct sysctl_args *args = step->data;
    if (assign(host, args, err) < 0)
        return err_note(err, "Failed to set %s to %s", args->name, value_str(host->arena, args->value));
    return 0;
}

static bool parse_line(struct arena *arena, const char *line, const char **name, const char **value)
{
    const char *equals = strchr(line, '=');
    if (!equals)
        return false;
    *name = text_strip(arena, arena_copy(arena, line, (size_t)(equals - line)));
    *value = text_strip(arena, equals + 1);
    return **name != '#' && **name != ';';
}

/* Returns whether the file had the name. */
static bool persist(struct document *config, const char *name, const char *value)
{
    const char *line = arena_printf(config->arena, "%s = %s", name, value);
    bool listed = false;
    for (size_t index = 0; index < document_lines(config)->length; index++) {
        const char *key;
        const char *stored;
        if (!parse_line(config->arena, document_line(config, index)->text, &key, &stored) || !text_equal(key, name))
            continue;
        listed = true;
        if (!same_value(config->arena, stored, value))
            document_replace_line(config, index, line);
    }
    if (!config->exists)
        document_set_text(config, value_string(config->arena, "#\n# Kernel sysctl configuration\n#\n"));
    if (!listed)
        document_append_line(config, line);
    return listed;
}

static int sysctl_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct sysctl_args *args = bound;
    const char *value = value_str(plan->arena, args->value);
    const char *path = args->config ? args->config : default_config();
    struct document *config;
    if (!*args->name || strpbrk(args->name, "=" TEXT_WHITESPACE))
        return err_set_kind(err, ERR_USAGE, "'%s' is not the name of a kernel setting", args->name);
    if (check_one_line("value", value, err) < 0 ||
        document_read(plan->arena, path, DOCUMENT_MAY_BE_MISSING, &config, err) < 0)
        return -1;
    plan_manages(plan, &sysctl_kind, args->name, value_string(plan->arena, value));
    effect_list_add(&plan->managed, boot_effect(config, args->name, value));
    const char *current = NULL;
    bool in_force =
        read_setting(plan->job, plan->arena, args->name, &current, err) == 0 && same_value(plan->arena, current, value);
    bool listed = persist(config, args->name, value);
    if (document_changed(config)) {
        plan_folder(plan, path_dirname(plan->arena, config->path));
        struct step *step = step_also(plan_save_document(plan, config, NULL), boot_effect(config, args->name, value));
        dict_set(step->changes, args->name, args->value);
    }
    if (!in_force) {
        struct step *step = plan_step(plan, assign_effect(plan->arena, args, current), assign_step, args);
        dict_set(step->changes, args->name, args->value);
    }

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
    return plan_unchanged(plan, "Sysctl value %s = %s is already set", args->name, value);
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
    const char *value;
    if (read_setting(call->job, call->arena, ((const struct sysctl_args *)bound)->name, &value, err) < 0)
        return -1;
    *ret = value_string(call->arena, value);
    return 0;
}

static int assign_setting(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct sysctl_args *args = bound;
    *ret = dict_new(call->arena);
    dict_set_string(*ret, args->name, value_str(call->arena, args->value));
    if (host_declare(call->host, assign_effect(call->arena, args, NULL), err) < 0)
        return -1;
    return assign(call->host, args, err);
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
        const char *name;
        const char *value;
        if (parse_line(call->arena, document_line(config, index)->text, &name, &value))
            dict_set_string(*ret, name, value);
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
