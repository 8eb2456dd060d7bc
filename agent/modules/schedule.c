/* The schedule.* functions. */
#include <time.h>

#include "agent/daemon/control.h"
#include "agent/daemon/duties/timing.h"
#include "agent/modules/roster.h"
#include "agent/modules/schedule_entry.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/job/opts.h"

static int open_schedule(const struct call *call, bool offline, struct roster *ret, struct err *err)
{
    return roster_open(call->job, call->arena, "schedule", offline, ret, err);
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
    struct roster roster;
    struct value *saved;
    if (open_schedule(call, args->offline, &roster, err) < 0 || roster_read_saved(&roster, &saved, err) < 0)
        return -1;
    struct value *all = dict_new(call->arena);
    dict_update(all, text_equal(args->where, "opts") ? NULL : roster.from_pillar);
    dict_update(all, text_equal(args->where, "pillar") ? NULL : roster.own);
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
    return args->return_yaml ? roster_as_yaml(&roster, *ret, ret, err) : 0;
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
    struct roster roster;
    if (open_schedule(call, false, &roster, err) < 0)
        return -1;
    const struct value *entry = roster_entry(&roster, args->name ? args->name : "enabled");
    if (args->name)
        *ret = entry ? schedule_entry_shown(call->arena, args->name, entry) : dict_new(call->arena);
    else
        *ret = value_bool(!entry || value_truthy(entry));
    return 0;
}

static int schedule_build_item(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return schedule_entry_build(call->arena, bound, ret, err) < 0
               ? roster_reply(call->arena, ret, false, "%s", err->text)
               : 0;
}

/* The functions that change one job. Each fills `ret` with {result, comment}; `changes` is added for it. */
struct edit {
    struct call *call;
    const struct entry_args *args;
    struct roster roster;
    struct value *entry; /* as it is now, or NULL */
    struct value *changes;
    bool dry_run;
};

static int commit(struct edit *edit, const char *name, struct value *entry, const char *change, struct err *err)
{
    if (change)
        dict_set_string(edit->changes, name, change);
    return roster_change(edit->call->host, &edit->roster, name, entry, entry_flag(edit->args, "persist", true), err);
}

static int edit_add(struct edit *edit, struct value **ret, struct err *err)
{
    struct arena *arena = edit->call->arena;
    const char *name = edit->args->name;
    struct value *entry;
    if (edit->entry)
        return roster_reply(arena, ret, false, "Job %s already exists in schedule.", name);
    if (schedule_entry_build(arena, edit->args, &entry, err) < 0)
        return roster_reply(arena, ret, false, "%s", err->text);
    if (edit->dry_run)
        return roster_reply(arena, ret, true, "Job: %s would be added to schedule.", name);
    return commit(edit, name, entry, "added", err) < 0
               ? -1
               : roster_reply(arena, ret, true, "Added job: %s to schedule.", name);
}

static int edit_modify(struct edit *edit, struct value **ret, struct err *err)
{
    struct arena *arena = edit->call->arena;
    const char *name = edit->args->name;
    struct value *old = schedule_entry_shown(arena, name, edit->entry);
    struct value *new;
    if (!edit->entry)
        return roster_reply(arena, ret, false, "Job %s does not exist in schedule.", name);
    if (!dict_get(edit->args->options, "function"))
        dict_set_string(edit->args->options, "function", timing_function(edit->entry));
    if (schedule_entry_build(arena, edit->args, &new, err) < 0)
        return roster_reply(arena, ret, false, "%s", err->text);
    if (value_equal(old, new))
        return roster_reply(arena, ret, true, "Job %s in correct state", name);
    dict_set(edit->changes, name, schedule_entry_change(arena, old, new));
    if (edit->dry_run)
        return roster_reply(arena, ret, true, "Job: %s would be modified in schedule.", name);
    return commit(edit, name, new, NULL, err) < 0
               ? -1
               : roster_reply(arena, ret, true, "Modified job: %s in schedule.", name);
}

static int edit_delete(struct edit *edit, struct value **ret, struct err *err)
{
    struct arena *arena = edit->call->arena;
    const char *name = edit->args->name;
    if (edit->dry_run)
        return roster_reply(arena, ret, true, "Job: %s would be deleted from schedule.", name);
    if (!edit->entry)
        return roster_reply(arena, ret, false, "Job %s does not exist.", name);
    return commit(edit, name, NULL, "removed", err) < 0
               ? -1
               : roster_reply(arena, ret, true, "Deleted Job %s from schedule.", name);
}

static int switch_job(struct edit *edit, bool enable, struct value **ret, struct err *err)
{
    struct arena *arena = edit->call->arena;
    const char *name = edit->args->name;
    const char *word = enable ? "enabled" : "disabled";
    if (edit->dry_run)
        return roster_reply(arena, ret, true, "Job: %s would be %s in schedule.", name, word);
    if (!value_is(edit->entry, V_DICT))
        return roster_reply(arena, ret, false, "Job %s does not exist.", name);
    dict_set_bool(edit->entry, "enabled", enable);
    if (commit(edit, name, edit->entry, word, err) < 0)
        return -1;
    return roster_reply(arena, ret, true, "%s Job %s in schedule.", enable ? "Enabled" : "Disabled", name);
}

static int switch_schedule(struct edit *edit, bool enable, struct value **ret, struct err *err)
{
    const char *word = enable ? "enabled" : "disabled";
    if (edit->dry_run)
        return roster_reply(edit->call->arena, ret, true, "Schedule would be %s.", word);
    dict_set_string(edit->changes, "schedule", word);
    if (commit(edit, "enabled", value_bool(enable), NULL, err) < 0)
        return -1;
    return roster_reply(edit->call->arena, ret, true, "%s schedule on minion.", enable ? "Enabled" : "Disabled");
}

static int edit_purge(struct edit *edit, struct value **ret, struct err *err)
{
    struct arena *arena = edit->call->arena;
    const struct value *names = dict_keys(arena, edit->roster.own);
    *ret = dict_new(arena);
    struct value *comments = dict_child_list(*ret, "comment");
    dict_set_bool(*ret, "result", true);
    LIST_EACH (key, names) {
        const char *name = value_str(arena, key);
        if (timing_is_setting(name) || text_starts_with(name, "__"))
            continue;
        if (!edit->dry_run && commit(edit, name, NULL, "removed", err) < 0)
            return -1;
        list_add(comments, edit->dry_run ? value_printf(arena, "Job: %s would be deleted from schedule.", name)
                                         : value_printf(arena, "Deleted job: %s from schedule.", name));
    }
    return 0;
}

enum edit_kind {
    ADD,
    MODIFY,
    DELETE,
    ENABLE_JOB,
    DISABLE_JOB,
    ENABLE_ALL,
    DISABLE_ALL,
    PURGE
};

static int run_edit(struct edit *edit, enum edit_kind kind, struct value **ret, struct err *err)
{
    if (edit->args->name && kind != ADD && roster_is_pillars(&edit->roster, edit->args->name))
        return roster_reply(edit->call->arena, ret, false, "Job %s comes from the pillar; change it there.",
                            edit->args->name);
    switch (kind) {
    case ADD:
        return edit_add(edit, ret, err);
    case MODIFY:
        return edit_modify(edit, ret, err);
    case DELETE:
        return edit_delete(edit, ret, err);
    case ENABLE_JOB:
    case DISABLE_JOB:
        return switch_job(edit, kind == ENABLE_JOB, ret, err);
    case ENABLE_ALL:
    case DISABLE_ALL:
        return switch_schedule(edit, kind == ENABLE_ALL, ret, err);
    default:
        return edit_purge(edit, ret, err);
    }
}

static const struct param whole_params[] = {
    PARAM(entry_args, options, P_KEYWORDS, .doc = "test, persist and offline."),
};

static int schedule_edit(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct edit edit = { .call = call, .args = bound, .changes = dict_new(call->arena) };
    if (open_schedule(call, entry_flag(edit.args, "offline", false), &edit.roster, err) < 0)
        return -1;
    edit.entry = edit.args->name ? roster_entry(&edit.roster, edit.args->name) : NULL;
    /* Of these functions, Salt lets the setting hold back only enable_job. */
    edit.dry_run = entry_flag(edit.args, "test", false) ||
                   (call->function->variant == ENABLE_JOB && opts_flag(call->job->opts, "test"));
    if (run_edit(&edit, (enum edit_kind)call->function->variant, ret, err) < 0)
        return -1;
    dict_set(*ret, "changes", edit.changes);
    return 0;
}

static int schedule_save(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct roster roster;
    if (entry_flag(bound, "test", false))
        return roster_reply(call->arena, ret, true, "Schedule would be saved.");
    if (open_schedule(call, false, &roster, err) < 0 || roster_save(call->host, &roster, err) < 0)
        return -1;
    return roster_reply(call->arena, ret, true, "Schedule (non-pillar items) saved.");
}

static int schedule_reload(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct roster roster;
    struct value *saved;
    struct value *refreshed;
    struct invocation refresh = { .name = "saltutil.refresh_pillar", .origin = ORIGIN_STATE };
    if (function_call(call->job, call->arena, &refresh, &refreshed, err) < 0 ||
        open_schedule(call, false, &roster, err) < 0 || roster_read_saved(&roster, &saved, err) < 0)
        return -1;
    DICT_EACH (pair, saved) {
        const char *name = value_str(call->arena, pair->key);
        if (!roster.offline && !text_starts_with(name, "__") &&
            roster_change(call->host, &roster, name, pair->value, false, err) < 0)
            return -1;
    }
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
    struct roster roster;
    struct value *timer;
    if (open_schedule(call, false, &roster, err) < 0)
        return -1;
    const struct value *entry = roster_entry(&roster, args->name);
    if (!entry)
        return roster_reply(call->arena, ret, false, "Job %s does not exist.", args->name);
    if (!args->force && !dict_flag(entry, "enabled", true))
        return roster_reply(call->arena, ret, true, "Job %s is disabled.", args->name);
    if (ask_timer(call, args->name, true, &timer, err) < 0)
        return -1;
    if (value_is_none(timer))
        return roster_reply(call->arena, ret, false, "Failed to run job %s on minion.", args->name);
    return roster_reply(call->arena, ret, true, "Scheduling Job %s on minion.", args->name);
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
    struct roster roster;
    struct value *timer;
    if (open_schedule(call, false, &roster, err) < 0 || ask_timer(call, args->name, false, &timer, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_update(*ret, roster_entry(&roster, args->name));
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
