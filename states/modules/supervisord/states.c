/* supervisord.running and supervisord.dead. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/kit/unasked.h"
#include "states/modules/supervisord/supervisor.h"

#define START_WAIT_SECONDS 60
#define START_POLL_SECONDS 0.5

struct process_args {
    const char *name;
    struct optional_bool restart;
    bool update;
    struct supervisor supervisor;
};

struct target {
    const struct supervisor *supervisor;
    const char *name;
    const char *noun; /* "service" or "group" */
    bool is_group;
    struct value *processes;
};

static int find_target(struct plan *plan, const struct process_args *args, struct target *ret, struct err *err)
{
    *ret = (struct target){ .supervisor = &args->supervisor };
    if (supervisor_name(plan->arena, args->name, &ret->name, err) < 0)
        return -1;
    ret->is_group = text_ends_with(ret->name, ":");
    ret->noun = ret->is_group ? "group" : "service";
    dict_set_string(plan->extra, "name", ret->name);
    return supervisor_processes(plan->job, plan->arena, ret->supervisor, ret->name, &ret->processes, err);
}

/* supervisord starts a new program by itself, and `start` does not wait for one that is starting already. */
static int await_start(struct host *host, const struct target *target, struct value **ret, struct err *err)
{
    double deadline = clock_monotonic_seconds() + START_WAIT_SECONDS;
    for (;;) {
        const char *text;
        if (supervisor_status_text(host->job, host->arena, target->supervisor, false, &text, err) < 0)
            return -1;
        *ret = supervisor_parse_status(host->arena, text, target->name);
        if (processes_in(host->arena, *ret, "STARTING STOPPING")->length == 0 || clock_monotonic_seconds() > deadline)
            return 0;
        clock_sleep(START_POLL_SECONDS);
    }
}

/* supervisorctl takes a group only with its colon. */
static const char *spelled(struct arena *arena, const struct target *target, const struct value *processes)
{
    if (target->is_group || text_equal(target->name, "all") || dict_get(processes, target->name))
        return target->name;
    return text_concat(arena, target->name, ":", NULL);
}

static int start(struct host *host, struct step *step, struct err *err)
{
    const struct target *target = step->data;
    struct value *processes;
    if (supervisor_processes(host->job, host->arena, target->supervisor, target->name, &processes, err) < 0)
        return -1;
    if (processes->length == 0)
        return err_set(err, "supervisord has no process %s", target->name);
    const char *name = spelled(host->arena, target, processes);
    if (processes_in(host->arena, processes, "STOPPING")->length > 0 && await_start(host, target, &processes, err) < 0)
        return -1;
    if (supervisor_run(host, target->supervisor, "start", name, NULL, err) < 0 ||
        await_start(host, target, &processes, err) < 0)
        return -1;
    const struct value *failed = list_at(processes_in(host->arena, processes, "BACKOFF FATAL"), 0);
    if (failed)
        return err_set(err, "%s did not start: %s", failed->text,
                       dict_text(dict_lookup(processes, failed), "reason", ""));
    return 0;
}

static struct effect *target_effect(struct plan *plan, const struct target *target)
{
    return supervisor_effect(plan->arena, target->supervisor, target->name);
}

static int add_and_start(struct host *host, struct step *step, struct err *err)
{
    const struct target *target = step->data;
    const char *differences;
    /* `add` knows only the programs that supervisord has read. */
    if (supervisor_reread(host->job, host->arena, target->supervisor, &differences, err) < 0 ||
        supervisor_run(host, target->supervisor, "add", supervisor_group(host->arena, target->name), NULL, err) < 0)
        return -1;
    return start(host, step, err);
}

static void plan_start(struct plan *plan, const struct target *target, step_action *action, const char *change)
{
    struct step *step = plan_step(plan, target_effect(plan, target), action, target);
    /* The step checks its own result. A program that does its work and exits is not running afterwards. */
    step->always_acts = true;
    dict_set_string(step->changes, target->name, change);
    plan_comment(plan, "%s", change);
}

static void plan_add(struct plan *plan, const struct target *target)
{
    const char *name = target->name;
    plan_start(plan, target, add_and_start, arena_printf(plan->arena, "Adding service: %s Starting: %s", name, name));
    plan_comment(plan, "Starting: %s", name);
    if (target->is_group)
        plan_dry_comment(plan, "Group '%s' will be added and started", name);
    else
        plan_dry_comment(plan, "Service %s will be added and started", name);
}

static void plan_start_of_stopped(struct plan *plan, const struct target *target, const struct value *stopped)
{
    plan_start(plan, target, start, arena_printf(plan->arena, "Starting %s: %s", target->noun, target->name));
    if (!target->is_group)
        plan_dry_comment(plan, "Service %s will be started", target->name);
    else if (stopped->length == target->processes->length)
        plan_dry_comment(plan, "All services in group '%s' will be started", target->name);
    else
        plan_dry_comment(plan, "The following services will be started: %s", text_join(plan->arena, stopped, " "));
}

static void plan_restart(struct plan *plan, const struct target *target)
{
    struct effect *effect = target_effect(plan, target);
    effect->reaction = "restart";
    struct step *step =
        plan_supervisor(plan, target->supervisor, effect, "restart", spelled(plan->arena, target, target->processes));
    step->always_acts = true;
    plan_comment(plan, "Restarting %s: %s", target->noun, target->name);
    dict_set_string(step->changes, target->name, plan->comment);
    plan_dry_comment(plan, "Service %s will be restarted", target->name);
}

/* Returns 1 if the update starts the target anew. */
static int plan_update(struct plan *plan, const struct target *target, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *text;
    if (supervisor_reread(plan->job, arena, target->supervisor, &text, err) < 0)
        return -1;
    struct value *groups = text_fields(arena, text_lines(arena, text, strlen(text)), ':');
    const char *own_group = supervisor_group(arena, target->name);
    /* A new target is added by a step of its own, which undo can take back. */
    if (target->processes->length == 0 && value_is_text(dict_get(groups, own_group), "available")) {
        plan_add(plan, target);
        dict_remove(groups, own_group);
    }
    if (groups->length == 0)
        return plan->first != NULL;
    bool is_added = plan->first != NULL;
    struct effect *effect = supervisor_update_effect(arena, target->supervisor);
    struct step *step = plan_supervisor(plan, target->supervisor, effect, "update", NULL);
    step->always_acts = true;
    dict_set(step->changes, "update", groups);
    if (is_added)
        return 1;
    bool is_renewed = dict_get(groups, own_group) != NULL;
    if (is_renewed)
        plan_start(plan, target, start, arena_printf(arena, "Updating %s: %s", target->noun, target->name));
    else
        plan_comment(plan, "Updating supervisor");
    plan_dry_comment(plan, "Supervisor will be updated");
    return is_renewed;
}

static int plan_running(struct plan *plan, const struct process_args *args, bool restart, struct err *err)
{
    if (plan->job->rehearsal)
        return plan_unasked(plan, &supervisord_kind, args->name, "supervisord");
    struct target *target = ARENA_NEW(plan->arena, struct target);
    if (find_target(plan, args, target, err) < 0)
        return -1;
    int is_renewed = args->update ? plan_update(plan, target, err) : 0;
    if (is_renewed != 0)
        return is_renewed < 0 ? -1 : 0;

    const struct value *stopped =
        processes_in(plan->arena, target->processes, "STOPPED STOPPING EXITED FATAL BACKOFF UNKNOWN");
    size_t running = target->processes->length - stopped->length;
    plan->leaves_watch_due = running > 0 && !restart;
    if (target->processes->length == 0)
        plan_add(plan, target);
    else if (restart && running > 0)
        plan_restart(plan, target);
    else if (stopped->length > 0)
        plan_start_of_stopped(plan, target, stopped);

    if (target->is_group)
        plan->dry_unchanged = arena_printf(plan->arena, "All services in group '%s' are already running", target->name);
    else
        plan->dry_unchanged = arena_printf(plan->arena, "Service %s is already running", target->name);
    return plan_unchanged(plan, "Not starting already running %s: %s", target->noun, target->name);
}

static int supervisord_running(struct plan *plan, const void *bound, struct err *err)
{
    const struct process_args *args = bound;
    return plan_running(plan, args, args->restart.value, err);
}

static int supervisord_react(struct plan *plan, const void *bound, struct err *err)
{
    const struct process_args *args = bound;
    return plan_running(plan, args, !args->restart.set || args->restart.value, err);
}

static int supervisord_dead(struct plan *plan, const void *bound, struct err *err)
{
    const struct process_args *args = bound;
    if (plan->job->rehearsal)
        return plan_unasked(plan, &supervisord_kind, args->name, "supervisord");
    struct target target;
    if (find_target(plan, args, &target, err) < 0)
        return -1;
    if (target.processes->length == 0)
        return plan_unchanged(plan, "Service %s doesn't exist", target.name);
    if (processes_in(plan->arena, target.processes, STATES_ACTIVE)->length == 0)
        return plan_unchanged(plan, "Service %s is not running", target.name);

    struct step *step = plan_supervisor(plan, target.supervisor, target_effect(plan, &target), "stop",
                                        spelled(plan->arena, &target, target.processes));
    plan_comment(plan, "Stopping service: %s", target.name);
    dict_set_string(step->changes, target.name, plan->comment);
    plan_dry_comment(plan, "Service %s is set to be stopped", target.name);
    return 0;
}

static const struct param running_params[] = {
    PARAM(process_args, name, P_STRING, .required = true, .doc = "The process, or a group followed by a colon."),
    PARAM(process_args, restart, P_OPTIONAL_BOOL, .doc = "Restart on every run; with False, not even for a watch."),
    PARAM(process_args, update, P_BOOL, .doc = "First have supervisord take up all changes of its files."),
    PARAM_GROUP(process_args, supervisor, supervisor_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct param dead_params[] = {
    PARAM(process_args, name, P_STRING, .required = true, .doc = "The process, or a group followed by a colon."),
    PARAM_GROUP(process_args, supervisor, supervisor_params),
    PARAM_EXTRAS_IGNORED,
};

static const struct state supervisord_states[] = {
    { "supervisord.running", supervisord_running, .watch = supervisord_react,
      .signature = SIGNATURE(process_args, running_params), .manages = &supervisord_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a program of supervisord running." },
    { "supervisord.dead", supervisord_dead, .watch = supervisord_dead,
      .signature = SIGNATURE(process_args, dead_params), .manages = &supervisord_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a program of supervisord stopped." },
};
REGISTER_STATES(supervisord_states);
