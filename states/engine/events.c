/* Telling the master about each state: for `fire_event`, and for all states under `state_events`. */
#include "common/base/log.h"
#include "common/base/repr.h"
#include "states/engine/run.h"
#include "states/job/conceal/conceal.h"
#include "states/job/upstream.h"

static void send_result(struct state_run *run, const struct value *low, struct value *result)
{
    struct job *job = run->job;
    const struct value *wanted = dict_get(low, "fire_event");
    if (!job->upstream->send_event || !(value_truthy(wanted) || dict_flag(job->opts, "state_events", false)))
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(run->arena);
    struct err err = { .arena = scratch };
    struct value *data = dict_new(scratch);
    const char *id = dict_text(job->opts, "id", "");
    const char *tag;
    result = concealed(scratch, result);
    dict_set(data, "ret", result);
    if (value_truthy(wanted)) {
        const char *name = value_str(scratch, value_text(wanted) ? wanted : dict_get(result, "name"));
        tag = arena_printf(scratch, "salt/state_result/%s/%s/%s", job->jid, id, concealed_text(scratch, name));
    } else {
        tag = arena_printf(scratch, "salt/job/%s/prog/%s/%lld", job->jid, id,
                           (long long)dict_int(result, "__run_num__", 0));
        dict_set_int(data, "len", (int64_t)run->chunks->length);
    }
    if (job->upstream->send_event(job->upstream, tag, data, &err) < 0)
        log_warning("cannot send the event %s: %s", tag, err.text);
}

static const struct run_observer event_observers[] = {
    { "events", .state_end = send_result },
};
REGISTER_RUN_OBSERVERS(event_observers);
