/* IP addresses and networks, read and classified as Python's ipaddress does. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/arena.h"

/* An address, with the network that it lies in. */
struct ip {
    unsigned char bytes[16]; /* IPv4 uses the first four */
    unsigned version;        /* 4 or 6 */
    unsigned prefix;         /* all the bits unless the text gave one */
    bool has_prefix;
    char scope[16]; /* as in fe80::1%eth0, or "" */
};

/* "10.0.0.1", "10.0.0.1/8", "10.0.0.1/255.0.0.0", "fe80::1%eth0/64". False for anything else. */
bool ip_parse(const char *text, struct ip *ret);

/* The address alone, and the address with its prefix. */
const char *ip_text(struct arena *arena, const struct ip *ip);
const char *ip_cidr(struct arena *arena, const struct ip *ip);

/* 32 or 128. */
unsigned ip_bits(const struct ip *ip);

/* The first address of the network, its last, and its mask. Each keeps the prefix. */
struct ip ip_network(const struct ip *ip);
struct ip ip_broadcast(const struct ip *ip);
struct ip ip_netmask(const struct ip *ip);
/* The following address. The last one wraps to zero. */
struct ip ip_next(const struct ip *ip);

/* By version, then address: -1, 0 or 1. */
int ip_compare(const struct ip *a, const struct ip *b);
/* Whether the address of `ip` lies in the network of `network`. */
bool ip_contains(const struct ip *network, const struct ip *ip);

enum ip_class {
    IP_PRIVATE,
    IP_LOOPBACK,
    IP_LINK_LOCAL,
    IP_SITE_LOCAL,
    IP_MULTICAST,
    IP_RESERVED,
    IP_UNSPECIFIED,
};

bool ip_is(const struct ip *ip, enum ip_class wanted);
