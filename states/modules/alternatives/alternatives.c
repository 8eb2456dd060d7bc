/* The alternatives states and functions. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/place.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/alternatives/group.h"

struct alternative_args {
    const char *name;
    const char *link;
    const char *path;
    struct value *priority;
};

static int is_registered(struct arena *arena, const struct alternative_args *args, struct err *err)
{
    struct value *group;
    if (alternatives_read(arena, args->name, &group, err) < 0)
        return -1;
    return dict_get(dict_get(group, "choices"), args->path) != NULL;
}

/* `verb` is install, remove, set or auto. */
static struct value *command(struct arena *arena, const char *verb, const struct alternative_args *args)
{
    struct value *argv = WORDS(arena, ALTERNATIVES_PROGRAM, arena_printf(arena, "--%s", verb));
    words_add_if(argv, args->link, args->link);
    list_add_string(argv, args->name);
    words_add_if(argv, args->path, args->path);
    if (args->priority)
        list_add_string(argv, value_as_written(arena, args->priority));
    return argv;
}

static struct effect *alternative_effect(struct arena *arena, const struct alternative_args *args, const char *chosen)
{
    return alternatives_effect(arena, args->name, args->link, chosen);
}

/* `verb` is as for command. A program that is installed again keeps its slaves. */
static int run(struct host *host, const char *verb, const struct alternative_args *args, struct value **ret,
               struct err *err)
{
    struct value *argv = command(host->arena, verb, args);
    struct value *group;
    struct proc_result result;
    if (alternatives_read(host->arena, args->name, &group, err) < 0)
        return -1;
    if (text_equal(verb, "install"))
        alternatives_add_slaves(argv, group, args->path);
    if (host_run_checked(host, &(struct proc_spec){ .argv = argv, .fixed_locale = true }, &result, err) < 0)
        return -1;
    *ret = value_string(host->arena, text_strip(host->arena, result.out->text));
    return 0;
}

static int install_step(struct host *host, struct step *step, struct err *err)
{
    const struct alternative_args *args = step->data;
    const char *priority = value_as_written(host->arena, args->priority);
    struct value *said;
    if (run(host, "install", args, &said, err) < 0)
        return err_note(err, "Alternative for %s not installed", args->name);
    dict_set_string(step->changes, "name", args->name);
    dict_update(step->changes, step->plan->extra);
    if (text_equal(alternatives_current_path(host->arena, args->name), args->path))
        plan_comment(step->plan, "Alternative for %s set to path %s with priority %s", args->name, args->path,
                     priority);
    else
        plan_comment(step->plan, "Alternative %s for %s registered with priority %s and not set to default", args->path,
                     args->name, priority);
    return 0;
}

/* /bin/editor is /usr/bin/editor where /bin is a link. */
static bool is_same_link(const char *a, const char *b)
{
    struct stat left;
    struct stat right;
    return text_equal(a, b) ||
           (fs_peek(a, FS_NO_FOLLOW, &left) && fs_peek(b, FS_NO_FOLLOW, &right) && fs_same_file(&left, &right));
}

static bool is_installed(struct arena *arena, const struct value *group, const struct alternative_args *args)
{
    const struct value *choice = dict_get(dict_get(group, "choices"), args->path);
    int64_t priority;
    int64_t wanted;
    return choice && is_same_link(dict_text(group, "link", ""), args->link) &&
           text_to_int(dict_text(choice, "priority", ""), 10, &priority) &&
           text_to_int(value_as_written(arena, args->priority), 10, &wanted) && priority == wanted;
}

static int alternative_install(struct plan *plan, const void *bound, struct err *err)
{
    const struct alternative_args *args = bound;
    dict_set_string(plan->extra, "link", args->link);
    dict_set_string(plan->extra, "path", args->path);
    dict_set(plan->extra, "priority", args->priority);
    struct value *group;
    if (alternatives_read(plan->arena, args->name, &group, err) < 0)
        return -1;
    if (!is_installed(plan->arena, group, args))
        plan_step(plan, alternative_effect(plan->arena, args, NULL), install_step, args);
    plan_dry_comment(plan, "Alternative will be set for %s to %s with priority %s", args->name, args->path,
                     value_as_written(plan->arena, args->priority));
    return plan_unchanged(plan, "Alternative %s for %s is already registered", args->path, args->name);
}

static int remove_step(struct host *host, struct step *step, struct err *err)
{
    const struct alternative_args *args = step->data;
    if (tool_run(host, command(host->arena, "remove", args), NULL, err) < 0)
        return -1;
    const char *current = alternatives_current_path(host->arena, args->name);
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
    int registered = is_registered(plan->arena, args, err);
    if (registered > 0)
        plan_step(plan, alternative_effect(plan->arena, args, NULL), remove_step, args);
    plan_dry_comment(plan, "Alternative for %s will be removed", args->name);
    const char *current = alternatives_current_path(plan->arena, args->name);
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
    if (text_equal(alternatives_current_path(plan->arena, args->name), args->path))
        return plan_unchanged(plan, "Alternative for %s already set to %s", args->name, args->path);
    int registered = is_registered(plan->arena, args, err);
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

static int auto_step(struct host *host, struct step *step, struct err *err)
{
    struct value *said;
    if (run(host, "auto", step->data, &said, err) < 0)
        return -1;
    dict_set(step->changes, "result", said);
    return 0;
}

static int64_t priority_of(const struct value *choice)
{
    int64_t priority;
    return text_to_int(dict_text(choice, "priority", ""), 10, &priority) ? priority : INT64_MIN;
}

static bool has_best_choice(const struct value *group)
{
    const struct value *choices = dict_get(group, "choices");
    int64_t current = priority_of(dict_get(choices, dict_text(group, "path", "")));
    struct stat status;
    DICT_EACH (choice, choices) {
        if (priority_of(choice->value) > current && fs_peek(choice->key->text, FS_FOLLOW, &status))
            return false;
    }
    return true;
}

static int alternative_auto(struct plan *plan, const void *bound, struct err *err)
{
    const struct alternative_args *args = bound;
    struct value *group;
    if (alternatives_read(plan->arena, args->name, &group, err) < 0)
        return -1;
    /* The record goes on saying auto after somebody has pointed the link elsewhere. */
    if (value_is_text(dict_get(group, "mode"), "auto") && has_best_choice(group))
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
    const char *current = alternatives_current_path(call->arena, args->name);
    if (current && !args->path)
        *ret = value_string(call->arena, current);
    else
        *ret = value_bool(current && text_equal(current, args->path));
    return 0;
}

static int get_registered(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    int registered = is_registered(call->arena, bound, err);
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
