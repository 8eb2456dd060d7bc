/* The schedule.* functions that shift a job: one of its runs to another time, or all of it to other minions. */
#include "agent/daemon/automation/timing.h"
#include "agent/modules/entry_set.h"
#include "agent/modules/reply.h"
#include "agent/modules/schedule_entry.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/job/opts.h"

enum {
    COPY,
    MOVE
};

struct shift_args {
    const char *name, *current_time, *new_time, *time_fmt;
    struct value *target;
    bool test;
};

/* clang-format off */
#define NAME PARAM(shift_args, name, P_STRING, .required = true, .doc = "The job's name.")
#define RUN PARAM(shift_args, current_time, P_STRING, .required = true, .doc = "When the run is due now.")
#define FORMAT PARAM(shift_args, time_fmt, P_STRING, .fallback = TIMING_FORMAT, .doc = "The form of the times.")
#define TEST PARAM(shift_args, test, P_BOOL, .doc = "Only say what would change.")
/* clang-format on */

static const struct param skip_params[] = { NAME, RUN, FORMAT, TEST };
static const struct param postpone_params[] = {
    NAME,   RUN,  PARAM(shift_args, new_time, P_STRING, .required = true, .doc = "When it is to run instead."),
    FORMAT, TEST,
};
static const struct param transfer_params[] = {
    NAME,
    PARAM(shift_args, target, P_ANY, .required = true, .doc = "The other minions, as a glob."),
    TEST,
};

/* NULL when the job is this minion's to change. */
static const char *reason_to_decline(const struct entry_set *set, const char *name, bool changes)
{
    if (!value_is(entry_set_get(set, name), V_DICT))
        return arena_printf(set->arena, "Job %s does not exist.", name);
    if (changes && entry_set_is_from_pillar(set, name))
        return arena_printf(set->arena, "Job %s comes from the pillar; change it there.", name);
    return NULL;
}

static int add_time(struct value *entry, const char *key, const char *time, const char *format, struct err *err)
{
    time_t parsed;
    if (timing_parse(time, format, &parsed, err) < 0)
        return -1;
    struct value *item = dict_new(entry->arena);
    dict_set_string(item, "time", time);
    dict_set_string(item, "time_fmt", format);
    list_add(dict_child_list(entry, key), item);
    return 0;
}

static int plan_shift_run(struct plan *plan, const void *bound, struct err *err)
{
    const struct shift_args *args = bound;
    struct entry_set set;
    if (entry_set_open(plan->job, plan->arena, "schedule", false, &set, err) < 0)
        return -1;
    const char *reason = reason_to_decline(&set, args->name, true);
    if (reason)
        return plan_decline(plan, "%s", reason);
    struct value *entry = value_copy(plan->arena, entry_set_get(&set, args->name));
    if (add_time(entry, "skip_explicit", args->current_time, args->time_fmt, err) < 0 ||
        (args->new_time && add_time(entry, "run_explicit", args->new_time, args->time_fmt, err) < 0))
        return plan_decline(plan, "Date string could not be parsed.");
    entry_set_plan_change(plan, &set, args->name, entry, false);
    plan_comment(plan, "%s Job %s in schedule.", args->new_time ? "Postponed" : "Added Skip", args->name);
    plan_dry_comment(plan, "Job: %s would be %s in schedule.", args->name, args->new_time ? "postponed" : "skipped");
    return 0;
}

static int schedule_shift_run(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct shift_args *args = bound;
    return reply_from_plan(call, plan_shift_run, args, args->test || opts_flag(call->job->opts, "test"), ret, err);
}

struct transfer {
    const struct shift_args *args;
    bool moves;
    struct entry_set set;
};

/* `*ret` has the answer of each minion. */
static int publish_entry(struct plan *plan, const struct transfer *transfer, struct value **ret, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *name = transfer->args->name;
    struct value *options = schedule_entry_shown(arena, name, entry_set_get(&transfer->set, name));
    if (dict_get(options, "args"))
        dict_set(options, "job_args", dict_remove(options, "args"));
    if (dict_get(options, "kwargs"))
        dict_set(options, "job_kwargs", dict_remove(options, "kwargs"));
    dict_set_bool(options, "__kwarg__", true);
    struct value *keywords = dict_new(arena);
    dict_set(keywords, "tgt", transfer->args->target);
    dict_set_string(keywords, "fun", "schedule.add");
    list_add(dict_child_list(keywords, "arg"), options);
    struct invocation publish = { "publish.publish", NULL, keywords, ORIGIN_STATE };
    return function_call(plan->job, arena, &publish, ret, err);
}

/* A job that is moved stays here unless every minion that answered has taken it. */
static int transfer_step(struct host *host, struct step *step, struct err *err)
{
    const struct transfer *transfer = step->data;
    const char *name = transfer->args->name;
    struct plan *plan = step->plan;
    struct value *answers;
    if (publish_entry(plan, transfer, &answers, err) < 0)
        return -1;
    if (dict_length(answers) == 0)
        return plan_decline_real_run(plan, "no servers answered the published schedule.add command");
    struct value *refusers = list_new(plan->arena);
    DICT_EACH (answer, answers) {
        if (!dict_flag(answer->value, "result", false))
            list_add(refusers, answer->key);
    }
    if (refusers->length > 0) {
        dict_set(plan->extra, "minions", refusers);
        return plan_decline_real_run(plan, "the following minions return False");
    }
    dict_set(plan->extra, "minions", dict_keys(plan->arena, answers));
    if (transfer->moves) {
        entry_set_plan_change(plan, &transfer->set, name, NULL, true);
        plan_comment(plan, "Moved Job %s from schedule.", name);
    } else {
        plan_comment(plan, "Copied Job %s from schedule to minion(s).", name);
    }
    return 0;
}

static int plan_transfer(struct plan *plan, const void *data, struct err *err)
{
    const struct transfer *transfer = data;
    const char *name = transfer->args->name;
    const char *reason = reason_to_decline(&transfer->set, name, transfer->moves);
    if (reason)
        return plan_decline(plan, "%s", reason);
    plan_step(plan, effect_new(plan->arena, &call_kind, "publish.publish", NULL, NULL), transfer_step, transfer);
    plan_dry_comment(plan, "Job: %s would be %s from schedule.", name, transfer->moves ? "moved" : "copied");
    return 0;
}

static int schedule_transfer(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct transfer transfer = { .args = bound, .moves = call->function->variant == MOVE };
    if (entry_set_open(call->job, call->arena, "schedule", false, &transfer.set, err) < 0)
        return -1;
    return reply_from_plan(call, plan_transfer, &transfer, transfer.args->test, ret, err);
}

static const struct function shift_functions[] = {
    { "schedule.skip_job", schedule_shift_run, SIGNATURE(shift_args, skip_params),
      .doc = "Leave out one run of a scheduled job." },
    { "schedule.postpone_job", schedule_shift_run, SIGNATURE(shift_args, postpone_params),
      .doc = "Move one run of a scheduled job to another time." },
    { "schedule.copy", schedule_transfer, SIGNATURE(shift_args, transfer_params), .variant = COPY,
      .doc = "Add a scheduled job to other minions' schedules." },
    { "schedule.move", schedule_transfer, SIGNATURE(shift_args, transfer_params), .variant = MOVE,
      .doc = "The same, and remove it from this minion's." },
};
REGISTER_FUNCTIONS(shift_functions);
