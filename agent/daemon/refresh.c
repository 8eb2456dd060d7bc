/* Having a worker compute the grains and the pillar, and taking over its result. */
#include "agent/daemon/refresh.h"

#include "agent/daemon/control.h"
#include "agent/daemon/supervisor.h"
#include "agent/daemon/worker.h"
#include "agent/session/master.h"
#include "common/base/log.h"
#include "common/codec/msgpack.h"
#include "states/facts/grains/grains.h"
#include "states/facts/pillar.h"
#include "states/python/python.h"

#define AGAIN_MS_MAX 60000

unsigned refresh_want(struct supervisor *supervisor, bool grains, bool pillar)
{
    struct refresh *refresh = &supervisor->refresh;
    refresh->grains_wanted |= grains;
    refresh->local_pillar_wanted |= pillar && !supervisor->uplinks;
    for (struct uplink *uplink = supervisor->uplinks; uplink; uplink = uplink->next)
        uplink->pillar_wanted |= pillar;
    refresh->asked = true;
    refresh->pillar_asked |= pillar;
    refresh->due = 0;
    supervisor_again(supervisor);
    /* A worker that runs already began before this request, so only the next one can answer it. */
    return refresh->started + 1;
}

static bool needs_pillar(const struct uplink *uplink)
{
    return uplink->pillar_wanted && uplink_can_send(uplink);
}

static bool has_work(const struct supervisor *supervisor)
{
    const struct refresh *refresh = &supervisor->refresh;
    bool work = refresh->asked || refresh->grains_wanted || refresh->local_pillar_wanted;
    for (const struct uplink *uplink = supervisor->uplinks; uplink; uplink = uplink->next)
        work |= needs_pillar(uplink);
    return work;
}

static void start(struct supervisor *supervisor)
{
    struct refresh *refresh = &supervisor->refresh;
    struct peer *worker = peer_new(ROLE_REFRESH);
    struct err err = { .arena = worker->arena };
    if (peer_start(supervisor, worker, &err) < 0) {
        log_error("Cannot refresh grains and pillar: %s", err.text);
        peer_free(worker);
        refresh->due = supervisor->now + backoff_ms(refresh->failures++, AGAIN_MS_MAX);
        return;
    }
    refresh->started++;
    refresh->deadline = supervisor->now + (int64_t)REFRESH_SECONDS_MAX * 1000;
    refresh->grains_pending = refresh->grains_wanted;
    refresh->pillar_lacking = refresh->pillar_asked;
    refresh->pillar_asked = false;
    /* The worker has its copy of these wishes from the fork. Any that are set from here on are for the next one. */
    refresh->asked = false;
    refresh->grains_wanted = false;
    refresh->local_pillar_wanted = false;
    refresh->clean_cache = false;
    for (struct uplink *uplink = supervisor->uplinks; uplink; uplink = uplink->next) {
        uplink->pillar_pending = needs_pillar(uplink);
        uplink->pillar_wanted &= !uplink->pillar_pending;
    }
}

void refresh_turn(struct supervisor *supervisor)
{
    struct refresh *refresh = &supervisor->refresh;
    double minutes = dict_number(supervisor->opts, "grains_refresh_every", 0);
    while (minutes > 0 && supervisor_due(supervisor, refresh->grains_at + 1 + (int64_t)(minutes * 60000))) {
        refresh->grains_wanted = true;
        refresh->grains_at = supervisor->now;
    }
    while (!peer_with_role(supervisor, ROLE_REFRESH) && has_work(supervisor) &&
           supervisor_due(supervisor, refresh->due))
        start(supervisor);

    struct peer *worker = peer_with_role(supervisor, ROLE_REFRESH);
    if (worker && supervisor_due(supervisor, refresh->deadline)) {
        log_error("Killing the %s (pid %d): it took over %d seconds", worker_title(ROLE_REFRESH), (int)worker->pid,
                  REFRESH_SECONDS_MAX);
        peer_kill(worker);
        refresh_ended(supervisor, false);
    }
}

static void take_grains(struct supervisor *supervisor, const struct value *grains)
{
    /* The master picks the pillar by grains, and learns them from that request. */
    bool changed = supervisor->grains && !value_equal(supervisor->grains, grains);
    for (struct uplink *uplink = supervisor->uplinks; uplink; uplink = uplink->next)
        uplink->pillar_wanted |= changed && !uplink->pillar_pending;
    packed_keep(&supervisor->grains, grains->text, grains->length);
    supervisor->refresh.grains_pending = false;
    supervisor->refresh.grains_tried = true;
    supervisor->refresh.grains_at = supervisor->now;
}

void refresh_take(struct supervisor *supervisor, const struct value *message)
{
    const struct value *pillar = dict_get(message, "pillar");
    if (value_text(dict_get(message, "grains")))
        take_grains(supervisor, dict_get(message, "grains"));
    if (!value_text(pillar))
        return;
    struct uplink *uplink = supervisor_uplink(supervisor, dict_text(message, "master", NULL));
    /* A reload may have brought other masters meanwhile. */
    if (uplink && !uplink->pillar_pending)
        return;
    /* A pillar that did not render lacks parts, such as a blackout or a schedule, so the former one is better. */
    struct value **kept = uplink ? &uplink->pillar : &supervisor->local_pillar;
    bool is_whole = !dict_flag(message, "has_errors", false);
    if (is_whole || !*kept)
        packed_keep(kept, pillar->text, pillar->length);
    if (is_whole)
        supervisor->refresh.pillar_lacking = false;
    if (uplink) {
        uplink->pillar_pending = false;
        uplink->pillar_tried = true;
    }
    supervisor->automation.pillar_changed = true;
}

void refresh_ended(struct supervisor *supervisor, bool succeeded)
{
    struct refresh *refresh = &supervisor->refresh;
    refresh->finished = refresh->started;
    refresh->grains_tried = true;
    /* What the worker did not deliver is wanted again. */
    refresh->grains_wanted |= refresh->grains_pending;
    succeeded &= !refresh->grains_pending;
    for (struct uplink *uplink = supervisor->uplinks; uplink; uplink = uplink->next) {
        succeeded &= !uplink->pillar_pending;
        uplink->pillar_tried |= uplink->pillar_pending;
        uplink->pillar_wanted |= uplink->pillar_pending;
        uplink->pillar_pending = false;
    }
    if (succeeded)
        refresh->failures = 0;
    else
        refresh->failures++;
    /* Only the daemon's own retries back off. Somebody who asked meanwhile is served at once. */
    refresh->due = 0;
    if (!succeeded && !refresh->asked)
        refresh->due = supervisor->now + backoff_ms(refresh->failures, AGAIN_MS_MAX);
    for (struct peer *peer = supervisor->peers; peer; peer = peer->next) {
        if (peer->awaited_refresh && peer->awaited_refresh <= refresh->finished) {
            peer->awaited_refresh = 0;
            peer_answer(peer, value_bool(succeeded && !refresh->pillar_lacking));
        }
    }
    supervisor_again(supervisor);
}

static void hand_over(struct arena *arena, const char *what, const struct value *data, const char *master)
{
    struct value *message = dict_new(arena);
    dict_set(message, what, msgpack_bytes(arena, data));
    dict_set_string(message, "master", master);
    dict_set_bool(message, "has_errors", value_truthy(dict_get(data, "_errors")));
    struct wire *parent = control_parent();
    if (parent) {
        control_send(parent, CONTROL_REFRESHED, message);
        wire_drain(parent, INT64_MAX);
    }
}

static void fetch_pillar(struct supervisor *supervisor, const char *master, struct value *grains)
{
    struct job *job = worker_new_job(supervisor, master);
    struct channel *channel = master_channel(job->upstream);
    struct err err = { .arena = job->arena };
    struct value *pillar;
    struct pillar_query query = { .job = job };
    job->grains = grains;
    job->pillar = NULL;
    if (channel) {
        /* The supervisor tries again by itself, and jobs may be waiting for this attempt to end. */
        channel->patient = false;
        channel->clean_pillar_cache = supervisor->refresh.clean_cache;
    }
    if (pillar_fetch(job->arena, &query, &pillar, &err) < 0)
        log_error("Cannot get the pillar: %s", err.text);
    else
        hand_over(job->arena, "pillar", pillar, master);
    if (channel)
        channel_disconnect(channel);
}

int refresh_work(struct supervisor *supervisor)
{
    struct job *job = worker_new_job(supervisor, NULL);
    if (supervisor->refresh.grains_wanted) {
        job->grains = NULL;
        hand_over(job->arena, "grains", job_grains(job), NULL);
    }
    if (supervisor->refresh.local_pillar_wanted)
        fetch_pillar(supervisor, NULL, job->grains);
    for (const struct uplink *uplink = supervisor->uplinks; uplink; uplink = uplink->next) {
        if (needs_pillar(uplink))
            fetch_pillar(supervisor, uplink->session->master, job->grains);
    }
    python_finish();
    return 0;
}
