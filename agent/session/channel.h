/* One job's requests to the master, through a link of its own. Each call blocks until it has an answer. */
#pragma once

#include "agent/link/client.h"
#include "agent/session/session.h"

/* Name resolution and every address have their time within this. */
#define CHANNEL_CONNECT_MS 60000

#define CHANNEL_AHEAD_IN_FLIGHT_MAX 16

struct pending;

/* Set the first two or three; the channel connects and signs in when it is first used. */
struct channel {
    struct arena *arena;
    struct value *opts;
    struct session *session; /* inherited from the daemon, or NULL to try each configured master */
    bool patient;            /* wait out a master's restart, as a job that it published should */
    bool clean_pillar_cache; /* have the master drop its cached copy when it is asked for the pillar */
    int64_t away_until;      /* once that patience has run out, requests fail at once until then; else 0 */
    int64_t deadline;        /* on the monotonic clock, when any wait ends; 0 for none */
    bool refused;            /* the last sign-in was answered, and failed */
    struct link link;

    struct value *ahead; /* by their packed loads, in order */
    size_t ahead_sent;
    struct pending *in_flight[CHANNEL_AHEAD_IN_FLIGHT_MAX];
};

/* Connects and signs in now, where a request would do so when it is made. */
int channel_connect(struct channel *channel, struct err *err);

/* `load` holds `cmd` and the command's fields. An answer that stands for a failure on the master is an error. */
int channel_request(struct channel *channel, struct arena *arena, const struct value *load, struct value **ret,
                    struct err *err);

/* Whether the master's publish port takes a connection too. For a connected channel, which is then to be ended. */
bool channel_reaches_publishes(struct channel *channel);

/*
 * Names a request that changes nothing and will probably be made. It overlaps with the next ones, and channel_request
 * then finds its answer waiting. Each answer is used once.
 */
void channel_expect(struct channel *channel, const struct value *load);
/* For when the answers may have gone stale. */
void channel_forget_expected(struct channel *channel);

/* Ends the link. The channel can be used again. */
void channel_disconnect(struct channel *channel);

/* A hint for a master that answers "bad load" to a minion that it has just signed in. */
#define CHANNEL_SKEW_HINT                                                                                              \
    "the master accepts this minion's key but refuses its requests. With request_server_ttl set there, that means "    \
    "clock skew: check this host's clock"
