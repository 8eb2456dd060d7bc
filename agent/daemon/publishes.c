/* From the frames of the publish port to the jobs that are meant for this minion. */
#include "agent/daemon/jobs.h"
#include "agent/daemon/supervisor.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/facts/match/match.h"
#include "states/job/upstream.h"

/* Taken for empty, a pillar that could not be fetched would put this minion under "not I@role:database". */
static int lack_pillar(struct upstream *self, struct arena *arena, const struct pillar_query *query, struct value **ret,
                       struct err *err)
{
    return err_set(err, "its target needs the pillar, which the master has not given yet");
}

/* Matching must not leave the supervisor, so it gets what that holds and no more. */
static int match(struct uplink *uplink, struct arena *arena, const struct value *load, bool *ret, struct err *err)
{
    static struct upstream nowhere = { .pillar = lack_pillar };
    const char *type = dict_text(load, "tgt_type", "glob");
    struct job *job = job_new(arena, uplink->supervisor->opts, &nowhere);
    /* These three look at the id alone, which spares unpacking grains and pillar for most jobs. */
    if (!text_equal(type, "glob") && !text_equal(type, "list") && !text_equal(type, "pcre")) {
        job->grains = packed_open(arena, uplink->supervisor->grains);
        job->pillar = packed_open(arena, uplink->pillar);
        if (!job->grains)
            return err_set(err, "its target needs the grains, which could not be computed yet");
    }
    return match_target(job, arena, type, dict_get(load, "tgt"), dict_text(load, "delimiter", NULL), ret, err);
}

static bool is_for_us(struct uplink *uplink, struct arena *arena, const struct value *load)
{
    struct err err = { .arena = arena };
    bool matches;
    if (match(uplink, arena, load, &matches, &err) == 0)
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
    else if (uplink->supervisor->uplinks->next) /* With several masters, the same job may well come from each. */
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

/* Keeps a publish, still sealed, until a sign-in brings its key or the first pillar has come. */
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

static void forget_oldest(struct uplink *uplink)
{
    struct held_publish *held = uplink->held;
    uplink->held = held->next;
    uplink->held_count--;
    uplink->held_bytes -= held->length;
    free(held);
}

void publishes_drop(struct uplink *uplink, const char *reason)
{
    while (uplink->held) {
        uplink_dropped(uplink, "a publish", reason);
        forget_oldest(uplink);
    }
}

void publishes_release(struct uplink *uplink)
{
    while (uplink->held && uplink->pillar_tried && !uplink->signing_in && !uplink->wants_sign_in) {
        struct held_publish *held = uplink->held;
        if (!take(uplink, held->bytes, held->length, false)) {
            /* The master may have a new key. Only a sign-in that began after the publish came can settle that. */
            if (uplink->signed_in_at <= held->sign_ins) {
                uplink->wants_sign_in = true;
                return;
            }
            uplink_dropped(uplink, "a publish", "it is sealed with a key that the master no longer uses");
        }
        forget_oldest(uplink);
    }
}
