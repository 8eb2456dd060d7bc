/* The schedule.* states. */
#include "agent/modules/entry_set.h"
#include "agent/modules/schedule_entry.h"
#include "states/core/state.h"

enum {
    DISABLED,
    ENABLED
};

static int open_schedule(struct plan *plan, const struct entry_args *args, struct entry_set *ret, struct err *err)
{
    return entry_set_open(plan->job, plan->arena, "schedule", entry_flag(args, "offline", false), ret, err);
}

static int plan_change(struct plan *plan, const struct entry_set *set, const struct entry_args *args,
                       struct value *entry, struct value *change, struct err *err)
{
    if (entry_set_is_from_pillar(set, args->name))
        return err_set(err, "Job %s comes from the pillar; change it there.", args->name);
    struct step *step = entry_set_plan_change(plan, set, args->name, entry, entry_flag(args, "persist", true));
    dict_set(step->changes, args->name, change);
    return 0;
}

static int plan_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct entry_args *args = bound;
    struct entry_set set;
    struct value *new;
    if (open_schedule(plan, args, &set, err) < 0 || schedule_entry_build(plan->arena, args, &new, err) < 0)
        return -1;
    if (!entry_set_get(&set, args->name)) {
        plan_comment(plan, "Adding new job %s to schedule", args->name);
        plan_dry_comment(plan, "Job: %s would be added to schedule.", args->name);
        return plan_change(plan, &set, args, new, value_string(plan->arena, "added"), err);
    }
    struct value *old = schedule_entry_shown(plan->arena, args->name, entry_set_get(&set, args->name));
    if (value_equal(old, new))
        return plan_unchanged(plan, "Job %s in correct state", args->name);
    plan_comment(plan, "Modifying job %s in schedule", args->name);
    plan_dry_comment(plan, "Job: %s would be modified in schedule.", args->name);
    return plan_change(plan, &set, args, new, schedule_entry_change(plan->arena, old, new), err);
}

static int plan_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct entry_args *args = bound;
    struct entry_set set;
    if (open_schedule(plan, args, &set, err) < 0)
        return -1;
    if (!entry_set_get(&set, args->name))
        return plan_unchanged(plan, "Job %s not present in schedule", args->name);
    plan_comment(plan, "Removed job %s from schedule", args->name);
    plan_dry_comment(plan, "Job: %s would be deleted from schedule.", args->name);
    return plan_change(plan, &set, args, NULL, value_string(plan->arena, "removed"), err);
}

static int plan_switched(struct plan *plan, const void *bound, struct err *err)
{
    const struct entry_args *args = bound;
    bool enable = plan->state->variant == ENABLED;
    const char *word = enable ? "enabled" : "disabled";
    struct entry_set set;
    if (open_schedule(plan, args, &set, err) < 0)
        return -1;
    struct value *entry = entry_set_get(&set, args->name);
    if (!value_is(entry, V_DICT))
        return plan_unchanged(plan, "Job %s not present in schedule", args->name);
    plan_comment(plan, "%s job %s from schedule", enable ? "Enabled" : "Disabled", args->name);
    if (dict_flag(entry, "enabled", true) == enable)
        return plan_unchanged(plan, "%s", plan->comment);
    plan_dry_comment(plan, "Job: %s would be %s in schedule.", args->name, word);
    entry = value_shallow_copy(plan->arena, entry);
    dict_set_bool(entry, "enabled", enable);
    return plan_change(plan, &set, args, entry, value_string(plan->arena, word), err);
}

#define ONE_JOB .signature = SIGNATURE(entry_args, entry_params), .manages = &schedule_kind

static const struct state schedule_states[] = {
    { "schedule.present", plan_present, ONE_JOB, .doc = "Keep a job in the schedule." },
    { "schedule.absent", plan_absent, ONE_JOB, .doc = "Keep a job out of the schedule." },
    { "schedule.enabled", plan_switched, ONE_JOB, .variant = ENABLED, .doc = "Keep a scheduled job enabled." },
    { "schedule.disabled", plan_switched, ONE_JOB, .variant = DISABLED, .doc = "Keep a scheduled job disabled." },
};
REGISTER_STATES(schedule_states);
