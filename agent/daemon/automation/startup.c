/* The start events and startup_states. */
#include "agent/daemon/automation/automation.h"

#include <time.h>

#include "agent/daemon/automation/scheduler.h"
#include "agent/daemon/jobs.h"
#include "agent/daemon/supervisor.h"
#include "agent/session/master.h"
#include "common/base/text.h"
#include "states/job/opts.h"

static void fire_start_event(struct uplink *uplink, struct arena *arena, const char *tag)
{
    struct supervisor *supervisor = uplink->supervisor;
    char started[64];
    struct tm local;
    time_t now = time(NULL);
    strftime(started, sizeof started, "%a %b %e %T %Y", localtime_r(&now, &local));
    struct value *load =
        master_event_load(arena, tag, value_printf(arena, "Minion %s started at %s", uplink->session->id, started));
    const struct value *wanted = dict_get(supervisor->opts, "start_event_grains");
    const struct value *grains = list_length(wanted) > 0 ? packed_open(arena, supervisor->grains) : NULL;
    DICT_EACH (grain, grains) {
        if (list_contains(wanted, grain->key))
            dict_put(dict_child(load, "grains"), grain->key, grain->value);
    }
    outbox_event(supervisor, load, uplink->session->master);
}

static void announce(struct uplink *uplink)
{
    AUTO_ARENA struct arena *arena = arena_new();
    if (dict_flag(uplink->supervisor->opts, "enable_legacy_startup_events", true))
        fire_start_event(uplink, arena, "minion_start");
    fire_start_event(uplink, arena, arena_printf(arena, "salt/minion/%s/start", uplink->session->id));
    uplink->announced = true;
}

static void run_startup_states(struct supervisor *supervisor, const char *master)
{
    AUTO_ARENA struct arena *arena = arena_new();
    const char *kind = opts_text(supervisor->opts, "startup_states");
    const char *setting = NULL;
    if (text_equal(kind, "sls"))
        setting = "sls_list";
    else if (text_equal(kind, "top"))
        setting = "top_file";
    struct value *arg = list_new(arena);
    if (setting && dict_get(supervisor->opts, setting))
        list_add(arg, value_copy(arena, dict_get(supervisor->opts, setting)));
    const char *function = arena_printf(arena, "state.%s", setting ? kind : "highstate");
    if (*kind)
        jobs_accept(supervisor, jobs_own_request(arena, function, arg), master);
    supervisor->automation.started_up = true;
}

/* A master that comes later than the first has missed the mine's data. */
void startup_turn(struct supervisor *supervisor)
{
    for (struct uplink *uplink = supervisor->uplinks; uplink; uplink = uplink->next) {
        if (uplink->announced || !uplink_hears(uplink) || !uplink->pillar_tried)
            continue;
        announce(uplink);
        if (!supervisor->automation.started_up)
            run_startup_states(supervisor, uplink->session->master);
        else
            scheduler_run_soon(supervisor, MINE_JOB);
    }
    if (!supervisor->uplinks && !supervisor->automation.started_up && supervisor->refresh.finished)
        run_startup_states(supervisor, NULL);
}
