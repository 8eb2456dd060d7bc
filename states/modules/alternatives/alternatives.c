/* The alternatives states and functions. */
#include <limits.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

#define PROGRAM "update-alternatives"

/* A group of alternatives. Its value is a dict, in which "path" is the chosen program. */
static const struct kind alternative_kind = { .name = "alternative", .inverse = INVERSE_NONE };
REGISTER_KIND(alternative_kind);

struct alternative_args {
    const char *name;
    const char *link;
    const char *path;
    struct value *priority;
};

/* The chosen path, or NULL. */
static const char *current_path(struct arena *arena, const char *name)
{
    char target[PATH_MAX] = "";
    ssize_t length = readlink(arena_printf(arena, "/etc/alternatives/%s", name), target, sizeof target - 1);
    return length > 0 ? arena_strdup(arena, target) : NULL;
}

static int display(struct job *job, struct arena *arena, const char *name, const char **ret, struct err *err)
{
    return tool_try(job, arena, WORDS(arena, PROGRAM, "--display", name), ret, err) < 0 ? -1 : 0;
}

static int is_registered(struct job *job, struct arena *arena, const struct alternative_args *args, struct err *err)
{
    const char *text;
    if (display(job, arena, args->name, &text, err) < 0)
        return -1;
    return strstr(text, arena_printf(arena, "\n%s - ", args->path)) != NULL;
}

/* `verb` is install, remove, set or auto. */
static struct value *command(struct arena *arena, const char *verb, const struct alternative_args *args)
{
    struct value *argv = WORDS(arena, PROGRAM, arena_printf(arena, "--%s", verb));
    words_add_if(argv, args->link, args->link);
    list_add_string(argv, args->name);
    words_add_if(argv, args->path, args->path);
    if (args->priority)
        list_add_string(argv, value_str(arena, args->priority));
    return argv;
}

/* `chosen` is NULL where the tool chooses. */
static struct effect *alternative_effect(struct arena *arena, const struct alternative_args *args, const char *chosen)
{
    struct value *before = dict_new(arena);
    dict_set_string(before, "path", current_path(arena, args->name));
    struct effect *effect = effect_new(arena, &alternative_kind, args->name, before, NULL);
    if (chosen) {
        effect->after = dict_new(arena);
        dict_set_string(effect->after, "path", chosen);
    }
    effect_writes_link(effect, arena_printf(arena, "/etc/alternatives/%s", args->name));
    effect_writes_link(effect, args->link);
    /* The tool's own record, on Debian and on Red Hat. */
    effect_writes(effect, arena_printf(arena, "/var/lib/dpkg/alternatives/%s", args->name));
    return effect_writes(effect, arena_printf(arena, "/var/lib/alternatives/%s", args->name));
}

static int install_step(struct host *host, struct step *step, struct err *err)
{
    const struct alternative_args *args = step->data;
    const char *priority = value_str(host->arena, args->priority);
    if (tool_run(host, command(host->arena, "install", args), NULL, err) < 0)
        return err_note(err, "Alternative for %s not installed", args->name);
    dict_set_string(step->changes, "name", args->name);
    dict_update(step->changes, step->plan->extra);
    if (text_equal(current_path(host->arena, args->name), args->path))
        plan_comment(step->plan, "Alternative for %s set to path %s with priority %s", args->name, args->path,
                     priority);
    else
        plan_comment(step->plan, "Alternative %s for %s registered with priority %s and not set to default", args->path,
                     args->name, priority);
    return 0;
}

static int alternative_install(struct plan *plan, const void *bound, struct err *err)
{
    const struct alternative_args *args = bound;
    dict_set_string(plan->extra, "link", args->link);
    dict_set_string(plan->extra, "path", args->path);
    dict_set(plan->extra, "priority", args->priority);
    int registered = is_registered(plan->job, plan->arena, args, err);
    if (registered == 0)
        plan_step(plan, alternative_effect(plan->arena, args, NULL), install_step, args);
    plan_dry_comment(plan, "Alternative will be set for %s to %s with priority %s", args->name, args->path,
                     value_str(plan->arena, args->priority));
    plan_unchanged(plan, "Alternative %s for %s is already registered", args->path, args->name);
    return registered < 0 ? -1 : 0;
}

static int remove_step(struct host *host, struct step *step, struct err *err)
{
    const struct alternative_args *args = step->data;
    if (tool_run(host, command(host->arena, "remove", args), NULL, err) < 0)
        return -1;
    const char *current = current_path(host->arena, args->name);
    dict_set_string(step->changes, "path", current);
    if (current)
        plan_comment(step->plan, "Alternative for %s removed. Falling back to path %s", args->name, current);
    else
        plan_comment(step->plan, "Alternative for %s removed", args->name);
    return 0;
}

static int alternative_remove(struct plan *plan, const void *bound, struct err *err)
{
    const struct alternative_args *args = bound;
    dict_set_string(plan->extra, "path", args->path);
    int registered = is_registered(plan->job, plan->arena, args, err);
    if (registered > 0)
        plan_step(plan, alternative_effect(plan->arena, args, NULL), remove_step, args);
    plan_dry_comment(plan, "Alternative for %s will be removed", args->name);
    const char *current = current_path(plan->arena, args->name);
    if (current)
        plan_unchanged(plan, "Alternative for %s is set to it's default path %s", args->name, current);
    else
        plan_unchanged(plan, "Alternative for %s doesn't exist", args->name);
    return registered < 0 ? -1 : 0;
}

static int alternative_set(struct plan *plan, const void *bound, struct err *err)
{
    const struct alternative_args *args = bound;
    dict_set_string(plan->extra, "path", args->path);
    if (text_equal(current_path(plan->arena, args->name), args->path))
        return plan_unchanged(plan, "Alternative for %s already set to %s", args->name, args->path);
    int registered = is_registered(plan->job, plan->arena, args, err);
    if (registered < 0)
        return -1;
    if (!registered)
        return err_set_kind(err, ERR_MISSING, "Alternative %s for %s doesn't exist", args->path, args->name);
    struct effect *effect = alternative_effect(plan->arena, args, args->path);
    struct step *step = plan_tool(plan, effect, command(plan->arena, "set", args), NULL);
    dict_update(step->changes, effect->after);
    plan_comment(plan, "Alternative for %s set to path %s", args->name, args->path);
    plan_dry_comment(plan, "Alternative for %s will be set to path %s", args->name, args->path);
    return 0;
}

static int run(struct host *host, const char *verb, const struct alternative_args *args, struct value **ret,
               struct err *err)
{
    struct proc_result result;
    struct proc_spec spec = { .argv = command(host->arena, verb, args), .fixed_locale = true };
    if (host_run_checked(host, &spec, &result, err) < 0)
        return -1;
    *ret = value_string(host->arena, text_strip(host->arena, result.out->text));
    return 0;
}

static int auto_step(struct host *host, struct step *step, struct err *err)
{
    struct value *said;
    if (run(host, "auto", step->data, &said, err) < 0)
        return -1;
    dict_set(step->changes, "result", said);
    return 0;
}

static int alternative_auto(struct plan *plan, const void *bound, struct err *err)
{
    const struct alternative_args *args = bound;
    const char *text;
    if (display(plan->job, plan->arena, args->name, &text, err) < 0)
        return -1;
    /* Debian's tool says the first, and Red Hat's the second. */
    if (strstr(text, " - auto mode") || strstr(text, " - status is auto"))
        return plan_unchanged(plan, "%s already in auto mode", args->name);
    plan_step(plan, alternative_effect(plan->arena, args, NULL), auto_step, args);
    plan_dry_comment(plan, "%s will be put in auto mode", args->name);
    return 0;
}

#define NAME_PARAM PARAM(alternative_args, name, P_STRING, .required = true, .doc = "The group, such as editor.")
#define PATH_PARAM PARAM(alternative_args, path, P_STRING, .required = true, .doc = "One of its programs.")

static const struct param name_params[] = { NAME_PARAM };
static const struct param path_params[] = { NAME_PARAM, PATH_PARAM };
static const struct param install_params[] = {
    NAME_PARAM,
    PARAM(alternative_args, link, P_STRING, .required = true, .doc = "The link that users run."),
    PATH_PARAM,
    PARAM(alternative_args, priority, P_ANY, .required = true, .doc = "In automatic mode, the highest wins."),
};
#define BY_NAME SIGNATURE(alternative_args, name_params)
#define BY_PATH SIGNATURE(alternative_args, path_params)
#define IN_FULL SIGNATURE(alternative_args, install_params)

static const struct state alternative_states[] = {
    { "alternatives.install", alternative_install, .signature = IN_FULL, .manages = &alternative_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a program registered." },
    { "alternatives.remove", alternative_remove, .signature = BY_PATH, .manages = &alternative_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a program unregistered." },
    { "alternatives.set", alternative_set, .signature = BY_PATH, .manages = &alternative_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a program chosen." },
    { "alternatives.auto", alternative_auto, .signature = BY_NAME, .manages = &alternative_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Let the priorities choose." },
};
REGISTER_STATES(alternative_states);

/* The verb is the function's own name. */
static int change(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (host_declare(call->host, alternative_effect(call->arena, bound, NULL), err) < 0)
        return -1;
    return run(call->host, text_after(call->function->name, "alternatives."), bound, ret, err);
}

static int get_display(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *text;
    if (tool_ask(call->job, call->arena, command(call->arena, "display", bound), &text, err) < 0)
        return -1;
    *ret = value_string(call->arena, text);
    return 0;
}

static int get_current(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct alternative_args *args = bound;
    const char *current = current_path(call->arena, args->name);
    if (current && !args->path)
        *ret = value_string(call->arena, current);
    else
        *ret = value_bool(current && text_equal(current, args->path));
    return 0;
}

static int get_registered(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    int registered = is_registered(call->job, call->arena, bound, err);
    *ret = value_bool(registered);
    return registered < 0 ? -1 : 0;
}

static const struct function alternative_functions[] = {
    { "alternatives.install", change, IN_FULL, .doc = "Register a program." },
    { "alternatives.remove", change, BY_PATH, .doc = "Unregister a program." },
    { "alternatives.set", change, BY_PATH, .doc = "Choose a program." },
    { "alternatives.auto", change, BY_NAME, .doc = "Let the priorities choose." },
    { "alternatives.display", get_display, BY_NAME, .doc = "Return the description of a group." },
    { "alternatives.show_current", get_current, BY_NAME, .doc = "Return the chosen program, or False." },
    { "alternatives.check_installed", get_current, BY_PATH, .doc = "Return whether a program is the chosen one." },
    { "alternatives.check_exists", get_registered, BY_PATH, .doc = "Return whether a program is registered." },
};
REGISTER_FUNCTIONS(alternative_functions);
