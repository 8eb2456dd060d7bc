/* The effects on supervisord's processes and configuration, and taking them back. */
#include "common/base/text.h"
#include "states/modules/supervisord/supervisor.h"

static const struct kind update_kind;

static struct effect *placed(struct effect *effect, const struct supervisor *supervisor)
{
    effect->thing.where = dict_new(effect->arena);
    dict_set_string(effect->thing.where, "user", supervisor->user);
    dict_set_string(effect->thing.where, "conf_file", supervisor->conf_file);
    dict_set_string(effect->thing.where, "bin_env", supervisor->bin_env);
    return effect;
}

static struct supervisor supervisor_of(const struct thing *thing)
{
    return (struct supervisor){
        .user = dict_text(thing->where, "user", NULL),
        .conf_file = dict_text(thing->where, "conf_file", NULL),
        .bin_env = dict_text(thing->where, "bin_env", NULL),
    };
}

struct effect *supervisor_effect(struct arena *arena, const struct supervisor *supervisor, const char *name)
{
    return placed(effect_new(arena, &supervisord_kind, name, NULL, NULL), supervisor);
}

struct effect *supervisor_update_effect(struct arena *arena, const struct supervisor *supervisor)
{
    struct effect *effect = effect_new(arena, &update_kind, "programs", NULL, NULL);
    effect->reaction = "update";
    return placed(effect, supervisor);
}

static int read_processes(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                          struct err *err)
{
    struct supervisor supervisor = supervisor_of(thing);
    struct value *processes;
    if (supervisor_processes(job, arena, &supervisor, thing->name, &processes, err) < 0)
        return -1;
    const struct value *active = processes_in(arena, processes, STATES_ACTIVE);
    *ret = processes->length > 0 ? dict_new(arena) : value_null();
    DICT_EACH (process, processes)
        dict_set_bool(*ret, process->key->text, list_contains(active, process->key));
    return 0;
}

static void plan_order(struct plan *plan, const struct thing *thing, const char *verb, const char *name)
{
    struct supervisor supervisor = supervisor_of(thing);
    plan_supervisor(plan, &supervisor, supervisor_effect(plan->arena, &supervisor, thing->name), verb, name);
}

static int stop_what_was_started(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const struct thing *thing = &restoration->thing;
    if (value_is_none(restoration->earlier)) {
        const char *group = supervisor_group(plan->arena, thing->name);
        plan_order(plan, thing, "stop", text_concat(plan->arena, group, ":", NULL));
        plan_order(plan, thing, "remove", group);
        return 0;
    }
    DICT_EACH (process, restoration->now) {
        if (value_truthy(process->value) && !dict_flag(restoration->earlier, process->key->text, false))
            plan_order(plan, thing, "stop", process->key->text);
    }
    return 0;
}

static int start_what_ran(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const struct thing *thing = &restoration->thing;
    if (value_is_none(restoration->now) && !value_is_none(restoration->earlier))
        plan_order(plan, thing, "update", supervisor_group(plan->arena, thing->name));
    DICT_EACH (process, restoration->earlier) {
        if (!value_truthy(process->value))
            continue;
        if (!dict_flag(restoration->now, process->key->text, false))
            plan_order(plan, thing, "start", process->key->text);
        else if (restoration->reaction)
            plan_order(plan, thing, "restart", process->key->text);
    }
    return 0;
}

const struct kind supervisord_kind = {
    .name = "supervisord",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_processes,
    .restore = stop_what_was_started,
    .resume = start_what_ran,
};
REGISTER_KIND(supervisord_kind);

static int read_nothing(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                        struct err *err)
{
    *ret = value_bool(true);
    return 0;
}

static int update_again(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct supervisor supervisor = supervisor_of(&restoration->thing);
    struct err unreached = { .arena = plan->arena };
    const char *status;
    /* The undo may have stopped or removed supervisord, which reads its files anyway when it starts. */
    if (supervisor_status_text(plan->job, plan->arena, &supervisor, true, &status, &unreached) == 0)
        plan_supervisor(plan, &supervisor, supervisor_update_effect(plan->arena, &supervisor), "update", NULL);
    return 0;
}

static const struct kind update_kind = {
    .name = "supervisord_update",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_nothing,
    .restore = update_again,
    .resume = update_again,
};
REGISTER_KIND(update_kind);
