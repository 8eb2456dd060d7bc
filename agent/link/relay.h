/* What pinch-link knows whichever transport it speaks, and what a transport has to provide. */
#pragma once

#include <netdb.h>

#include "agent/link/protocol.h"
#include "common/base/cleanup.h"
#include "common/os/wire.h"

/* The master's two ports. */
enum {
    REQUESTS,
    PUBLISHES,
    PORTS
};

struct relay {
    struct wire parent;
    const char *transport;
    const char *host;
    const char *return_port;
    const char *source_ip;           /* or NULL */
    const char *source_ports[PORTS]; /* likewise */
    int heartbeat_ms;
    int64_t alive_due;
    bool prefer_ipv6;
    struct addrinfo *addresses[16]; /* the master's, in the order in which to try them */
    size_t address_count;
};

struct transport {
    const char *name; /* as in the setting `transport` */
    /* Does what cannot be done once the process is confined. It must start no thread, which would stay free. */
    void (*prepare)(struct relay *relay);
    /* Connects, and moves the frames of protocol.h until the process ends. */
    void (*run)(struct relay *relay);
};

extern const struct transport zeromq_transport;

void relay_tell(struct relay *relay, enum link_frame kind, const void *bytes, size_t length);
/* Tells the parent why, and ends the process. */
__attribute__((noreturn)) PRINTF_LIKE(2, 3) void relay_fail(struct relay *relay, const char *format, ...);
/* Sends LINK_ALIVE when that is due. Returns the milliseconds until the next one, or -1. */
long relay_show_life(struct relay *relay);
