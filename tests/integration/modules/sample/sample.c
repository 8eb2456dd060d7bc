/* A whole module that drives a tool, samplectl. It shows that a module gets all else by declaring its effects. */
#include "common/fs/path.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

#define STATUS_ABSENT 3

struct sample_args {
    const char *name, *folder, *value;
};

static const struct kind setting_kind;

/* Gives null for what samplectl does not have. */
static int ask(struct job *job, struct arena *arena, const struct value *argv, struct value **ret, struct err *err)
{
    const char *answer;
    int status = tool_try(job, arena, argv, &answer, err);
    if (status < 0)
        return -1;
    if (status != 0 && status != STATUS_ABSENT)
        return err_set(err, "samplectl: exit status %d", status);
    *ret = status == 0 ? value_string(arena, answer) : value_null();
    return 0;
}

static struct thing setting_named(struct arena *arena, const struct sample_args *args)
{
    struct thing setting = { &setting_kind, args->name, dict_new(arena) };
    dict_set_string(setting.where, "folder", args->folder);
    return setting;
}

static int read_setting(struct job *job, struct arena *arena, const struct thing *setting, struct value **ret,
                        struct err *err)
{
    const char *folder = dict_text(setting->where, "folder", "");
    return ask(job, arena, WORDS(arena, "samplectl", "get", folder, setting->name), ret, err);
}

static int plan_setting(struct plan *plan, const struct thing *setting, const struct value *now,
                        const struct value *wanted, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *folder = dict_text(setting->where, "folder", "");
    struct effect *effect =
        effect_new(arena, &setting_kind, setting->name, value_copy(arena, now), value_copy(arena, wanted));
    effect->thing.where = setting->where;
    effect_writes(effect, path_join(arena, folder, setting->name));
    struct value *argv = WORDS(arena, "samplectl", "remove", folder, setting->name);
    if (!value_is_none(wanted))
        argv = WORDS(arena, "samplectl", "set", folder, setting->name, wanted->text);
    step_reports_old_and_new(plan_tool(plan, effect, argv, NULL));
    return 0;
}

static int restore_setting(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    return plan_setting(plan, &restoration->thing, restoration->now, restoration->earlier, err);
}

static const struct kind setting_kind = {
    .name = "sample",
    .inverse = INVERSE_RESTORE,
    .read = read_setting,
    .restore = restore_setting,
};
REGISTER_KIND(setting_kind);

static const struct kind worker_kind = { .name = "sample_worker", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(worker_kind);

static int sample_setting(struct plan *plan, const void *bound, struct err *err)
{
    const struct sample_args *args = bound;
    struct thing setting = setting_named(plan->arena, args);
    struct value *wanted = args->value ? value_string(plan->arena, args->value) : value_null();
    struct value *now;
    if (read_setting(plan->job, plan->arena, &setting, &now, err) < 0)
        return -1;
    if (value_equal(now, wanted))
        return plan_unchanged(plan, "%s is as it should be", args->name);
    return plan_setting(plan, &setting, now, wanted, err);
}

static void plan_worker(struct plan *plan, const struct sample_args *args, const char *verb)
{
    struct effect *effect = effect_new(plan->arena, &worker_kind, args->name, NULL, value_string(plan->arena, verb));
    step_reports_new_value(
        plan_tool(plan, effect, WORDS(plan->arena, "samplectl", verb, args->folder, args->name), NULL));
}

static int sample_running(struct plan *plan, const void *bound, struct err *err)
{
    const struct sample_args *args = bound;
    struct value *argv = WORDS(plan->arena, "samplectl", "status", args->folder, args->name);
    struct value *status;
    if (ask(plan->job, plan->arena, argv, &status, err) < 0)
        return -1;
    if (value_is_none(status))
        plan_worker(plan, args, "start");
    return plan_unchanged(plan, "%s is running", args->name);
}

static int sample_restart(struct plan *plan, const void *bound, struct err *err)
{
    plan_worker(plan, bound, "restart");
    return 0;
}

static const struct param setting_params[] = {
    PARAM(sample_args, name, P_STRING, .required = true, .doc = "The setting."),
    PARAM(sample_args, folder, P_STRING, .required = true, .doc = "Where samplectl keeps its data."),
    PARAM(sample_args, value, P_STRING, .doc = "Without one, the setting is removed."),
};

static const struct param worker_params[] = {
    PARAM(sample_args, name, P_STRING, .required = true, .doc = "The worker."),
    PARAM(sample_args, folder, P_STRING, .required = true, .doc = "Where samplectl keeps its data."),
};

static const struct state sample_states[] = {
    { "sample.setting", sample_setting, .signature = SIGNATURE(sample_args, setting_params), .doc = "Keep a setting.",
      .manages = &setting_kind },
    { "sample.running", sample_running, .watch = sample_restart, .signature = SIGNATURE(sample_args, worker_params),
      .doc = "Keep a worker running.", .manages = &worker_kind },
};
REGISTER_STATES(sample_states);

static int sample_set(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return call_planner(call, sample_setting, bound, ret, err) < 0 ? -1 : 0;
}

static const struct function sample_functions[] = {
    { "sample.set", sample_set, .signature = SIGNATURE(sample_args, setting_params), .doc = "Change a setting." },
};
REGISTER_FUNCTIONS(sample_functions);
