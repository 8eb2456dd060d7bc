/* The schedule.* functions. */
#include <time.h>

#include "agent/daemon/automation/timing.h"
#include "agent/daemon/control.h"
#include "agent/modules/entry_set.h"
#include "agent/modules/reply.h"
#include "agent/modules/schedule_entry.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/job/opts.h"
#include "states/kit/steps.h"

static int open_schedule(const struct call *call, bool offline, struct entry_set *ret, struct err *err)
{
    return entry_set_open(call->job, call->arena, "schedule", offline, ret, err);
}

struct list_args {
    bool show_all, show_disabled, return_yaml, offline;
    const char *where;
};

static const struct param list_params[] = {
    PARAM(list_args, show_all, P_BOOL, .doc = "Also the minion's own jobs, whose names start with two underscores."),
    PARAM(list_args, show_disabled, P_BOOL, .fallback = "true", .doc = "Also disabled jobs."),
    PARAM(list_args, where, P_STRING, .doc = "Only those of `opts`, or of `pillar`."),
    PARAM(list_args, return_yaml, P_BOOL, .fallback = "true", .doc = "Return YAML text, not data."),
    PARAM(list_args, offline, P_BOOL, .doc = "Read the saved file, and leave the daemon out."),
};

static int schedule_list(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct list_args *args = bound;
    struct entry_set set;
    struct value *saved;
    if (open_schedule(call, args->offline, &set, err) < 0 || entry_set_read_saved(&set, &saved, err) < 0)
        return -1;
    struct value *all = dict_new(call->arena);
    dict_update(all, text_equal(args->where, "opts") ? NULL : set.from_pillar);
    dict_update(all, text_equal(args->where, "pillar") ? NULL : set.own);
    *ret = dict_new(call->arena);
    DICT_EACH (pair, all) {
        const char *name = value_str(call->arena, pair->key);
        struct value *shown =
            timing_is_setting(name) ? pair->value : schedule_entry_shown(call->arena, name, pair->value);
        if (args->return_yaml && !timing_is_setting(name))
            dict_set_bool(shown, "saved", dict_lookup(saved, pair->key) != NULL);
        if ((args->show_all || !text_starts_with(name, "__")) &&
            (args->show_disabled || dict_flag(shown, "enabled", true)))
            dict_put(*ret, pair->key, shown);
    }
    return args->return_yaml ? entry_set_as_yaml(&set, *ret, ret, err) : 0;
}

struct name_args {
    const char *name;
    bool force;
};

static const struct param is_enabled_params[] = {
    PARAM(name_args, name, P_STRING, .doc = "A job; without one, the schedule as a whole."),
};

static int schedule_is_enabled(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct name_args *args = bound;
    struct entry_set set;
    if (open_schedule(call, false, &set, err) < 0)
        return -1;
    const struct value *entry = entry_set_get(&set, args->name ? args->name : "enabled");
    if (args->name)
        *ret = entry ? schedule_entry_shown(call->arena, args->name, entry) : dict_new(call->arena);
    else
        *ret = value_bool(!entry || value_truthy(entry));
    return 0;
}

static int schedule_build_item(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (schedule_entry_build(call->arena, bound, ret, err) < 0)
        return reply_with_comment(call->arena, ret, false, "%s", err->text);
    return 0;
}

/* The functions that change the schedule. The variant of a row is its place in the table of their planners. */
enum edit_kind {
    ADD,
    MODIFY,
    DELETE,
    ENABLE_JOB,
    DISABLE_JOB,
    ENABLE_ALL,
    DISABLE_ALL,
    PURGE,
};

struct edit {
    const struct entry_args *args;
    enum edit_kind kind;
    struct entry_set set;
    struct value *entry; /* as it is now, or NULL */
};

static struct step *plan_entry(struct plan *plan, const struct edit *edit, const char *name, struct value *entry)
{
    return entry_set_plan_change(plan, &edit->set, name, entry, entry_flag(edit->args, "persist", true));
}

/* Salt's usual changes here are {NAME: WORD}, and none in a dry run. */
static void report_word(struct step *step, const char *name, const char *word)
{
    dict_set_string(step->changes, name, word);
    step->dry_changes = dict_new(step->plan->arena);
}

static int plan_add(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    const char *name = edit->args->name;
    struct value *entry;
    if (edit->entry)
        return plan_decline(plan, "Job %s already exists in schedule.", name);
    if (schedule_entry_build(plan->arena, edit->args, &entry, err) < 0)
        return plan_decline(plan, "%s", err->text);
    report_word(plan_entry(plan, edit, name, entry), name, "added");
    plan_comment(plan, "Added job: %s to schedule.", name);
    plan_dry_comment(plan, "Job: %s would be added to schedule.", name);
    return 0;
}

static int plan_modify(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    const char *name = edit->args->name;
    if (!edit->entry)
        return plan_decline(plan, "Job %s does not exist in schedule.", name);
    if (!dict_get(edit->args->options, "function"))
        dict_set_string(edit->args->options, "function", timing_function(edit->entry));
    struct value *old = schedule_entry_shown(plan->arena, name, edit->entry);
    struct value *new;
    if (schedule_entry_build(plan->arena, edit->args, &new, err) < 0)
        return plan_decline(plan, "%s", err->text);
    if (value_equal(old, new))
        return plan_unchanged(plan, "Job %s in correct state", name);
    dict_set(plan_entry(plan, edit, name, new)->changes, name, schedule_entry_change(plan->arena, old, new));
    plan_comment(plan, "Modified job: %s in schedule.", name);
    plan_dry_comment(plan, "Job: %s would be modified in schedule.", name);
    return 0;
}

static int plan_delete(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    const char *name = edit->args->name;
    plan_dry_comment(plan, "Job: %s would be deleted from schedule.", name);
    if (!edit->entry)
        return plan_decline_real_run(plan, "Job %s does not exist.", name);
    report_word(plan_entry(plan, edit, name, NULL), name, "removed");
    plan_comment(plan, "Deleted Job %s from schedule.", name);
    return 0;
}

static int plan_switch_job(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    const char *name = edit->args->name;
    bool enable = edit->kind == ENABLE_JOB;
    const char *word = enable ? "enabled" : "disabled";
    plan_dry_comment(plan, "Job: %s would be %s in schedule.", name, word);
    if (!value_is(edit->entry, V_DICT))
        return plan_decline_real_run(plan, "Job %s does not exist.", name);
    struct value *entry = value_shallow_copy(plan->arena, edit->entry);
    dict_set_bool(entry, "enabled", enable);
    report_word(plan_entry(plan, edit, name, entry), name, word);
    plan_comment(plan, "%s Job %s in schedule.", enable ? "Enabled" : "Disabled", name);
    return 0;
}

static int plan_switch_all(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    bool enable = edit->kind == ENABLE_ALL;
    const char *word = enable ? "enabled" : "disabled";
    report_word(plan_entry(plan, edit, "enabled", value_bool(enable)), "schedule", word);
    plan_comment(plan, "%s schedule on minion.", enable ? "Enabled" : "Disabled");
    plan_dry_comment(plan, "Schedule would be %s.", word);
    return 0;
}

static int plan_purge(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    DICT_EACH (pair, edit->set.own) {
        const char *name = value_str(plan->arena, pair->key);
        if (timing_is_setting(name) || text_starts_with(name, "__"))
            continue;
        struct step *step = plan_entry(plan, edit, name, NULL);
        report_word(step, name, "removed");
        step->comment = arena_printf(plan->arena, "Deleted job: %s from schedule.", name);
        step->dry_comment = arena_printf(plan->arena, "Job: %s would be deleted from schedule.", name);
    }
    return 0;
}

static int plan_edit(struct plan *plan, const void *data, struct err *err)
{
    static state_planner *const planners[] = {
        [ADD] = plan_add,
        [MODIFY] = plan_modify,
        [DELETE] = plan_delete,
        [ENABLE_JOB] = plan_switch_job,
        [DISABLE_JOB] = plan_switch_job,
        [ENABLE_ALL] = plan_switch_all,
        [DISABLE_ALL] = plan_switch_all,
        [PURGE] = plan_purge,
    };
    const struct edit *edit = data;
    const char *name = edit->args->name;
    if (name && edit->kind != ADD && entry_set_is_from_pillar(&edit->set, name))
        return plan_decline(plan, "Job %s comes from the pillar; change it there.", name);
    return planners[edit->kind](plan, edit, err);
}

static const struct param whole_params[] = {
    PARAM(entry_args, options, P_KEYWORDS, .doc = "test, persist and offline."),
};

static int schedule_edit(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct edit edit = { .args = bound, .kind = (enum edit_kind)call->function->variant };
    if (open_schedule(call, entry_flag(edit.args, "offline", false), &edit.set, err) < 0)
        return -1;
    edit.entry = edit.args->name ? entry_set_get(&edit.set, edit.args->name) : NULL;
    /* Of these functions, Salt lets the setting hold back only enable_job. */
    bool dry_run =
        entry_flag(edit.args, "test", false) || (edit.kind == ENABLE_JOB && opts_flag(call->job->opts, "test"));
    if (reply_from_plan(call, plan_edit, &edit, dry_run, ret, err) < 0)
        return -1;
    /* Salt's answer has `changes` even when there are none, and that of a purge has a list of comments. */
    dict_child(*ret, "changes");
    if (edit.kind == PURGE) {
        const char *comments = dict_text(*ret, "comment", "");
        dict_set(*ret, "comment", *comments ? text_split(call->arena, comments, "\n") : list_new(call->arena));
    }
    return 0;
}

static int plan_save_all(struct plan *plan, const void *set, struct err *err)
{
    entry_set_plan_save(plan, set);
    plan_comment(plan, "Schedule (non-pillar items) saved.");
    plan_dry_comment(plan, "Schedule would be saved.");
    return 0;
}

static int schedule_save(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct entry_set set;
    if (open_schedule(call, false, &set, err) < 0)
        return -1;
    return reply_from_plan(call, plan_save_all, &set, entry_flag(bound, "test", false), ret, err);
}

static int plan_reload(struct plan *plan, const void *data, struct err *err)
{
    const struct entry_set *set = data;
    struct value *saved;
    if (entry_set_read_saved(set, &saved, err) < 0)
        return -1;
    DICT_EACH (pair, saved) {
        const char *name = value_str(plan->arena, pair->key);
        if (!set->offline && !text_starts_with(name, "__"))
            entry_set_plan_change(plan, set, name, pair->value, false);
    }
    return 0;
}

static int schedule_reload(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct entry_set set;
    struct value *refreshed;
    struct invocation refresh = { .name = "saltutil.refresh_pillar", .origin = ORIGIN_STATE };
    if (function_call(call->job, call->arena, &refresh, &refreshed, err) < 0 ||
        open_schedule(call, false, &set, err) < 0 || call_planner(call, plan_reload, &set, NULL, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_set(*ret, "comment",
             list_of_strings(call->arena, "Reloaded schedule from pillar and saved file on minion.", NULL));
    dict_set(*ret, "result", refreshed);
    return 0;
}

static int ask_timer(struct call *call, const char *name, bool run, struct value **ret, struct err *err)
{
    struct value *question = control_question(call->arena, "timer");
    dict_set_string(question, "name", name);
    dict_set_bool(question, "run", run);
    return control_ask(call->arena, call->job->opts, question, CONTROL_PATIENCE_SECONDS, ret, err);
}

static const struct param run_job_params[] = {
    PARAM(name_args, name, P_STRING, .required = true, .doc = "The job's name."),
    PARAM(name_args, force, P_BOOL, .doc = "Also when it is disabled."),
};

static int schedule_run_job(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct name_args *args = bound;
    struct entry_set set;
    struct value *timer;
    if (open_schedule(call, false, &set, err) < 0)
        return -1;
    const struct value *entry = entry_set_get(&set, args->name);
    if (!entry)
        return reply_with_comment(call->arena, ret, false, "Job %s does not exist.", args->name);
    if (!args->force && !dict_flag(entry, "enabled", true))
        return reply_with_comment(call->arena, ret, true, "Job %s is disabled.", args->name);
    if (ask_timer(call, args->name, true, &timer, err) < 0)
        return -1;
    if (value_is_none(timer))
        return reply_with_comment(call->arena, ret, false, "Failed to run job %s on minion.", args->name);
    return reply_with_comment(call->arena, ret, true, "Scheduling Job %s on minion.", args->name);
}

static void set_time(struct value *dict, const char *key, int64_t seconds)
{
    time_t moment = (time_t)seconds;
    struct tm local;
    char text[32];
    strftime(text, sizeof text, "%FT%T", localtime_r(&moment, &local));
    dict_set_string(dict, key, seconds ? text : NULL);
}

static const struct param name_params[] = {
    PARAM(name_args, name, P_STRING, .required = true, .doc = "The job's name."),
};

static int schedule_next_time(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct name_args *args = bound;
    struct value *timer;
    if (ask_timer(call, args->name, false, &timer, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_set_bool(*ret, "result", true);
    set_time(*ret, "next_fire_time", dict_int(timer, "next", 0));
    return 0;
}

static int schedule_job_status(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct name_args *args = bound;
    struct entry_set set;
    struct value *timer;
    if (open_schedule(call, false, &set, err) < 0 || ask_timer(call, args->name, false, &timer, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_update(*ret, entry_set_get(&set, args->name));
    if (!value_is_none(timer))
        set_time(*ret, "_next_fire_time", dict_int(timer, "next", 0));
    if (dict_int(timer, "last", 0))
        set_time(*ret, "_last_run", dict_int(timer, "last", 0));
    return 0;
}

#define ONE_JOB SIGNATURE(entry_args, entry_params)
#define WHOLE SIGNATURE(entry_args, whole_params)

static const struct function schedule_functions[] = {
    { "schedule.list", schedule_list, SIGNATURE(list_args, list_params), .doc = "List the scheduled jobs." },
    { "schedule.is_enabled", schedule_is_enabled, SIGNATURE(name_args, is_enabled_params),
      .doc = "Return a job's entry, or whether the schedule is enabled." },
    { "schedule.build_schedule_item", schedule_build_item, ONE_JOB,
      .doc = "Return the entry that schedule.add would make." },
    { "schedule.add", schedule_edit, ONE_JOB, .variant = ADD, .doc = "Add a job to the schedule." },
    { "schedule.modify", schedule_edit, ONE_JOB, .variant = MODIFY, .doc = "Replace a scheduled job's options." },
    { "schedule.delete", schedule_edit, ONE_JOB, .variant = DELETE, .doc = "Remove a job from the schedule." },
    { "schedule.enable_job", schedule_edit, ONE_JOB, .variant = ENABLE_JOB, .doc = "Let a scheduled job run." },
    { "schedule.disable_job", schedule_edit, ONE_JOB, .variant = DISABLE_JOB,
      .doc = "Keep a scheduled job from running." },
    { "schedule.enable", schedule_edit, WHOLE, .variant = ENABLE_ALL, .doc = "Let the schedule run." },
    { "schedule.disable", schedule_edit, WHOLE, .variant = DISABLE_ALL,
      .doc = "Keep all scheduled jobs from running." },
    { "schedule.purge", schedule_edit, WHOLE, .variant = PURGE, .doc = "Remove all jobs but the pillar's." },
    { "schedule.save", schedule_save, WHOLE, .doc = "Save the jobs that are not the pillar's." },
    { "schedule.reload", schedule_reload, .doc = "Read the pillar's jobs and the saved ones anew." },
    { "schedule.run_job", schedule_run_job, SIGNATURE(name_args, run_job_params), .doc = "Start a scheduled job now." },
    { "schedule.show_next_fire_time", schedule_next_time, SIGNATURE(name_args, name_params),
      .doc = "Return when a job runs next." },
    { "schedule.job_status", schedule_job_status, SIGNATURE(name_args, name_params),
      .doc = "Return a job's entry, with its last and next run." },
};
REGISTER_FUNCTIONS(schedule_functions);
