#include "agent/session/channel.h"

#include <sodium.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/repr.h"
#include "common/text.h"
#include "states/grains/grains.h"

#define SIGN_IN_MS 30000

/* Any other failure is worth another try on a new link. */
#define FINAL ERR_DENIED

static const struct value *grains_for_sign_in(struct arena *arena, struct value *opts)
{
    return list_length(dict_get(opts, "autosign_grains")) > 0 ? job_grains(job_new(arena, opts, NULL)) : NULL;
}

void channel_disconnect(struct channel *channel)
{
    link_end(&channel->link);
}

static int sign_in(struct channel *channel, struct err *err)
{
    AUTO_ARENA struct arena *arena = arena_scratch(channel->arena);
    struct session *session = channel->session;
    struct value *request = session_sign_in_request(session, arena, grains_for_sign_in(arena, channel->opts));
    wire_send(&channel->link.wire, LINK_REQUEST, request->text, request->length);
    int64_t deadline = clock_monotonic_ms() + SIGN_IN_MS;
    struct frame frame;
    enum sign_in outcome;
    if (link_await(&channel->link, LINK_REPLY, deadline, &frame, err) < 0)
        return -1;
    if (session_sign_in_reply(session, arena, frame.bytes, frame.length, &outcome, err) < 0)
        return err_set_kind(err, FINAL, "%s", err->text);
    if (outcome != SIGN_IN_ACCEPTED)
        return err_set_kind(err, FINAL, "%s", session_describe_refusal(session, arena, outcome));
    return 0;
}

static int connect_session(struct channel *channel, struct err *err)
{
    struct frame frame;
    if (link_start(&channel->link, channel->opts, channel->session->master, false, err) < 0 ||
        link_await(&channel->link, LINK_CONNECTED, clock_monotonic_ms() + CHANNEL_CONNECT_MS, &frame, err) < 0 ||
        (!channel->session->signed_in && sign_in(channel, err) < 0)) {
        channel_disconnect(channel);
        return -1;
    }
    return 0;
}

static int connect_any(struct channel *channel, struct err *err)
{
    if (channel->session)
        return connect_session(channel, err);
    struct value *masters;
    if (session_masters(channel->arena, channel->opts, &masters, err) < 0)
        return err_set_kind(err, FINAL, "%s", err->text);
    LIST_EACH (master, masters) {
        if (session_new(channel->opts, master->text, &channel->session, err) < 0)
            return err_set_kind(err, FINAL, "%s", err->text);
        if (connect_session(channel, err) == 0)
            return 0;
        if (master_index + 1 < masters->length)
            log_warning("Master %s: %s", master->text, err->text);
        session_free(channel->session);
        channel->session = NULL;
    }
    return -1;
}

static int exchange(struct channel *channel, struct arena *arena, const struct value *load, struct reply *ret,
                    struct err *err)
{
    struct nonce nonce = nonce_new();
    struct value *request;
    if (session_seal_request(channel->session, arena, load, &nonce, &request, err) < 0)
        return err_set_kind(err, FINAL, "%s", err->text);
    wire_send(&channel->link.wire, LINK_REQUEST, request->text, request->length);
    struct frame frame;
    if (link_await(&channel->link, LINK_REPLY, clock_monotonic_ms() + session_patience_ms(channel->opts, request->length), &frame,
              err) < 0)
        return -1;
    if (session_open_reply(channel->session, arena, frame.bytes, frame.length, ret, err) < 0) {
        channel->session->signed_in = false;
        return err_set(err, "the reply is not valid: %s", err->text);
    }
    if (ret->kind == REPLY_ANSWER && !text_equal(ret->nonce.text, nonce.text))
        return err_set(err, "the reply does not carry our nonce");
    return 0;
}

static int attempt(struct channel *channel, struct arena *arena, const struct value *load, struct value **ret,
                   struct err *err)
{
    struct reply reply;
    if ((!channel->link.pid && connect_any(channel, err) < 0) || exchange(channel, arena, load, &reply, err) < 0)
        return -1;
    if (reply.kind == REPLY_STALE && (sign_in(channel, err) < 0 || exchange(channel, arena, load, &reply, err) < 0))
        return -1;
    if (reply.kind == REPLY_STALE)
        return err_set_kind(err, FINAL, CHANNEL_SKEW_HINT);
    if (reply.kind == REPLY_FAILURE)
        return err_set_kind(err, FINAL, "the master answered %.200s; its log has the cause",
                            value_repr(arena, reply.value));
    *ret = reply.value;
    return 0;
}

int channel_request(struct channel *channel, struct arena *arena, const struct value *load, struct value **ret,
                    struct err *err)
{
    int64_t patient_until = channel->patient ? clock_monotonic_ms() + session_patience_ms(channel->opts, 0) : 0;
    int64_t tries = dict_int(channel->opts, "request_channel_tries", 3);
    for (unsigned failures = 1; attempt(channel, arena, load, ret, err) < 0; failures++) {
        channel_disconnect(channel);
        if (err->kind == FINAL || (failures >= tries && clock_monotonic_ms() >= patient_until))
            return err_set(err, "asking the master (%s): %s", dict_text(load, "cmd", ""), err->text);
        log_debug("Asking the master again: %s", err->text);
        if (failures > 1)
            clock_sleep((failures < 5 ? 0.1 * failures : 2) * (1 + randombytes_uniform(100) / 100.0));
    }
    err_clear(err);
    return 0;
}
