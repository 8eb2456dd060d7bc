/* The schedule.* functions that shift a job: one of its runs to another time, or all of it to other minions. */
#include "agent/daemon/duties/timing.h"
#include "agent/modules/roster.h"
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
static const struct param hand_on_params[] = {
    NAME,
    PARAM(shift_args, target, P_ANY, .required = true, .doc = "The other minions, as a glob."),
    TEST,
};

/* NULL when the job is this minion's to change. */
static const char *objection(const struct roster *roster, const char *name, bool changes)
{
    if (!value_is(roster_entry(roster, name), V_DICT))
        return arena_printf(roster->arena, "Job %s does not exist.", name);
    if (changes && roster_is_pillars(roster, name))
        return arena_printf(roster->arena, "Job %s comes from the pillar; change it there.", name);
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

static int schedule_shift_run(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct shift_args *args = bound;
    struct arena *arena = call->arena;
    struct roster roster;
    if (roster_open(call->job, arena, "schedule", false, &roster, err) < 0)
        return -1;
    const char *refusal = objection(&roster, args->name, true);
    if (refusal)
        return roster_reply(arena, ret, false, "%s", refusal);
    struct value *entry = roster_entry(&roster, args->name);
    if (add_time(entry, "skip_explicit", args->current_time, args->time_fmt, err) < 0 ||
        (args->new_time && add_time(entry, "run_explicit", args->new_time, args->time_fmt, err) < 0))
        return roster_reply(arena, ret, false, "Date string could not be parsed.");
    if (args->test || opts_flag(call->job->opts, "test"))
        return roster_reply(arena, ret, true, "Job: %s would be %s in schedule.", args->name,
                            args->new_time ? "postponed" : "skipped");
    if (roster_change(call->host, &roster, args->name, entry, false, err) < 0)
        return -1;
    return roster_reply(arena, ret, true, "%s Job %s in schedule.", args->new_time ? "Postponed" : "Added Skip",
                        args->name);
}

static int publish_entry(struct call *call, const struct shift_args *args, const struct value *entry,
                         struct value **ret, struct err *err)
{
    struct arena *arena = call->arena;
    struct value *options = schedule_entry_shown(arena, args->name, entry);
    if (dict_get(options, "args"))
        dict_set(options, "job_args", dict_remove(options, "args"));
    if (dict_get(options, "kwargs"))
        dict_set(options, "job_kwargs", dict_remove(options, "kwargs"));
    dict_set_bool(options, "__kwarg__", true);
    struct value *keywords = dict_new(arena);
    dict_set(keywords, "tgt", args->target);
    dict_set_string(keywords, "fun", "schedule.add");
    list_add(dict_child_list(keywords, "arg"), options);
    return function_call(call->job, arena, &(struct invocation){ "publish.publish", NULL, keywords, ORIGIN_STATE }, ret,
                         err);
}

/* A job that is moved stays here unless every minion that answered has taken it. */
static int schedule_hand_on(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct shift_args *args = bound;
    struct arena *arena = call->arena;
    bool moves = call->function->variant == MOVE;
    struct roster roster;
    struct value *answers;
    if (roster_open(call->job, arena, "schedule", false, &roster, err) < 0)
        return -1;
    const char *refusal = objection(&roster, args->name, moves);
    if (refusal)
        return roster_reply(arena, ret, false, "%s", refusal);
    if (args->test)
        return roster_reply(arena, ret, true, "Job: %s would be %s from schedule.", args->name,
                            moves ? "moved" : "copied");
    if (publish_entry(call, args, roster_entry(&roster, args->name), &answers, err) < 0)
        return -1;
    if (dict_length(answers) == 0)
        return roster_reply(arena, ret, false, "no servers answered the published schedule.add command");
    struct value *refusers = list_new(arena);
    DICT_EACH (answer, answers) {
        if (!dict_flag(answer->value, "result", false))
            list_add(refusers, answer->key);
    }
    if (refusers->length > 0) {
        roster_reply(arena, ret, false, "the following minions return False");
        dict_set(*ret, "minions", refusers);
        return 0;
    }
    if (moves && roster_change(call->host, &roster, args->name, NULL, true, err) < 0)
        return -1;
    roster_reply(arena, ret, true, moves ? "Moved Job %s from schedule." : "Copied Job %s from schedule to minion(s).",
                 args->name);
    dict_set(*ret, "minions", dict_keys(arena, answers));
    return 0;
}

static const struct function shift_functions[] = {
    { "schedule.skip_job", schedule_shift_run, SIGNATURE(shift_args, skip_params),
      .doc = "Leave out one run of a scheduled job." },
    { "schedule.postpone_job", schedule_shift_run, SIGNATURE(shift_args, postpone_params),
      .doc = "Move one run of a scheduled job to another time." },
    { "schedule.copy", schedule_hand_on, SIGNATURE(shift_args, hand_on_params), .variant = COPY,
      .doc = "Add a scheduled job to other minions' schedules." },
    { "schedule.move", schedule_hand_on, SIGNATURE(shift_args, hand_on_params), .variant = MOVE,
      .doc = "The same, and remove it from this minion's." },
};
REGISTER_FUNCTIONS(shift_functions);
