/* From the frames of the publish port to the jobs that are meant for this minion. */
#include "agent/daemon/jobs.h"
#include "agent/daemon/supervisor.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/repr.h"
#include "common/text.h"
#include "states/match.h"

/* Matching must not leave the supervisor, so what is not known yet counts as empty. */
static struct job *matching_job(struct uplink *uplink, struct arena *arena, const char *type)
{
    struct job *job = job_new(arena, uplink->supervisor->opts, NULL);
    bool by_id = text_equal(type, "glob") || text_equal(type, "list") || text_equal(type, "pcre");
    struct value *grains = by_id ? NULL : packed_open(arena, uplink->supervisor->grains);
    struct value *pillar = by_id ? NULL : packed_open(arena, uplink->pillar);
    job->grains = grains ? grains : dict_new(arena);
    job->pillar = pillar ? pillar : dict_new(arena);
    return job;
}

static bool is_for_us(struct uplink *uplink, struct arena *arena, const struct value *load)
{
    const char *type = dict_text(load, "tgt_type", "glob");
    struct err err = { .arena = arena };
    bool matches;
    if (match_target(matching_job(uplink, arena, type), arena, type, dict_get(load, "tgt"),
                     dict_text(load, "delimiter", NULL), &matches, &err) == 0)
        return matches;
    uplink_dropped(uplink, "a job", err.text);
    return false;
}

static void consider(struct uplink *uplink, struct arena *arena, const struct publish *publish)
{
    struct value *load = publish->load;
    uplink->last_contact = clock_wall_seconds();
    if (!dict_get(load, "jid") || !dict_get(load, "fun") || !dict_get(load, "arg") || !dict_get(load, "tgt")) {
        uplink_dropped(uplink, "a publish", "it lacks jid, fun, arg or tgt");
        return;
    }
    if (!is_for_us(uplink, arena, load))
        return;
    const char *jid = value_str(arena, dict_get(load, "jid"));
    if (seen_admit(&uplink->supervisor->seen, jid, publish->key_tag, dict_int(load, "serial", 0)))
        jobs_accept(uplink->supervisor, load, uplink->session->master);
    else if (uplink->supervisor->uplinks->next)
        log_info("Dropped job %s from %s: it is a repeat or a replay", jid, uplink->session->master);
    else
        uplink_dropped(uplink, arena_printf(arena, "job %s", jid), "it is a repeat or a replay");
}

/* False when the master sealed it with a key that we lack. */
static bool take(struct uplink *uplink, const char *bytes, size_t length, bool only_check)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    struct publish publish;
    if (session_open_publish(uplink->session, arena, bytes, length, &publish, &err) < 0) {
        uplink_dropped(uplink, "a publish", err.text);
        return true;
    }
    if (only_check || !publish.load)
        return false;
    consider(uplink, arena, &publish);
    return true;
}

static void hold(struct uplink *uplink, const char *bytes, size_t length)
{
    bool room = uplink->held_count < HELD_PUBLISHES_MAX && uplink->held_bytes + length <= HELD_BYTES_MAX;
    struct held_publish *held = room ? malloc(sizeof *held + length) : NULL;
    if (!held) {
        uplink_dropped(uplink, "a publish", "too many wait for a sign-in or for the pillar");
        return;
    }
    *held = (struct held_publish){ .sign_ins = uplink->sign_ins, .length = length };
    memcpy(held->bytes, bytes, length);
    struct held_publish **place = &uplink->held;
    while (*place)
        place = &(*place)->next;
    *place = held;
    uplink->held_count++;
    uplink->held_bytes += length;
}

void publish_received(struct uplink *uplink, const char *bytes, size_t length)
{
    /* Jobs keep their order, so none passes one that is held. */
    if (uplink->signed_in_at && !take(uplink, bytes, length, uplink->held || !uplink->pillar_tried))
        hold(uplink, bytes, length);
}

void publishes_release(struct uplink *uplink)
{
    while (uplink->held && uplink->pillar_tried && !uplink->signing_in && !uplink->wants_sign_in) {
        struct held_publish *held = uplink->held;
        if (!take(uplink, held->bytes, held->length, false)) {
            if (uplink->signed_in_at <= held->sign_ins) {
                uplink->wants_sign_in = true;
                return;
            }
            uplink_dropped(uplink, "a publish", "it is sealed with a key that the master no longer uses");
        }
        uplink->held = held->next;
        uplink->held_count--;
        uplink->held_bytes -= held->length;
        free(held);
    }
}
