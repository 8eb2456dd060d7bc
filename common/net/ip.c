/* Parsing, printing and classifying IP addresses and networks. */
#include "common/net/ip.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdio.h>

#include "common/base/text.h"

unsigned ip_bits(const struct ip *ip)
{
    return ip->version == 4 ? 32 : 128;
}

/* A netmask such as 255.255.0.0, or a host mask such as 0.0.255.255. */
static bool parse_mask(const char *text, unsigned *ret)
{
    struct in_addr address;
    if (inet_pton(AF_INET, text, &address) != 1)
        return false;
    uint32_t hosts = ~ntohl(address.s_addr);
    if (hosts & (hosts + 1))
        hosts = ~hosts;
    *ret = 32 - (unsigned)__builtin_popcount(hosts);
    return !(hosts & (hosts + 1));
}

static bool parse_prefix(const char *text, struct ip *ip)
{
    int64_t prefix;
    if (text[strspn(text, "0123456789")])
        return ip->version == 4 && parse_mask(text, &ip->prefix);
    if (!text_to_int(text, 10, &prefix) || prefix > ip_bits(ip))
        return false;
    ip->prefix = (unsigned)prefix;
    return true;
}

bool ip_parse(const char *text, struct ip *ret)
{
    char address[INET6_ADDRSTRLEN] = "";
    size_t length = strcspn(text, "%/");
    if (length >= sizeof address)
        return false;
    memcpy(address, text, length);
    text += length;
    struct ip ip = { .version = strchr(address, ':') ? 6 : 4 };
    if (inet_pton(ip.version == 4 ? AF_INET : AF_INET6, address, ip.bytes) != 1)
        return false;
    if (*text == '%') {
        length = strcspn(++text, "/");
        if (ip.version == 4 || length == 0 || length >= sizeof ip.scope)
            return false;
        memcpy(ip.scope, text, length);
        text += length;
    }
    ip.prefix = ip_bits(&ip);
    ip.has_prefix = *text == '/';
    if (ip.has_prefix && !parse_prefix(text + 1, &ip))
        return false;
    *ret = ip;
    return true;
}

const char *ip_text(struct arena *arena, const struct ip *ip)
{
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(ip->version == 4 ? AF_INET : AF_INET6, ip->bytes, text, sizeof text);
    return arena_printf(arena, "%s%s%s", text, *ip->scope ? "%" : "", ip->scope);
}

const char *ip_cidr(struct arena *arena, const struct ip *ip)
{
    return arena_printf(arena, "%s/%u", ip_text(arena, ip), ip->prefix);
}

struct ip ip_netmask(const struct ip *ip)
{
    struct ip mask = { .version = ip->version, .prefix = ip->prefix };
    for (unsigned bit = 0; bit < ip->prefix; bit++)
        mask.bytes[bit / CHAR_BIT] |= 0x80 >> bit % CHAR_BIT;
    return mask;
}

struct ip ip_network(const struct ip *ip)
{
    struct ip first = ip_netmask(ip);
    for (unsigned index = 0; index < ip_bits(ip) / CHAR_BIT; index++)
        first.bytes[index] &= ip->bytes[index];
    return first;
}

struct ip ip_broadcast(const struct ip *ip)
{
    struct ip last = ip_netmask(ip);
    for (unsigned index = 0; index < ip_bits(ip) / CHAR_BIT; index++)
        last.bytes[index] = ip->bytes[index] | (unsigned char)~last.bytes[index];
    return last;
}

struct ip ip_next(const struct ip *ip)
{
    struct ip next = *ip;
    for (unsigned index = ip_bits(ip) / CHAR_BIT; index-- > 0;) {
        if (++next.bytes[index] != 0)
            break;
    }
    return next;
}

int ip_compare(const struct ip *a, const struct ip *b)
{
    int difference;
    if (a->version != b->version)
        difference = (int)a->version - (int)b->version;
    else
        difference = memcmp(a->bytes, b->bytes, ip_bits(a) / CHAR_BIT);
    return (difference > 0) - (difference < 0);
}

bool ip_contains(const struct ip *network, const struct ip *ip)
{
    struct ip first = ip_network(network);
    struct ip last = ip_broadcast(network);
    return ip_compare(&first, ip) <= 0 && ip_compare(ip, &last) <= 0;
}

/* `networks` are separated by spaces. */
static bool is_in_any(const struct ip *ip, const char *networks)
{
    while (*networks) {
        char text[INET6_ADDRSTRLEN];
        int length = (int)strcspn(networks, " ");
        snprintf(text, sizeof text, "%.*s", length, networks);
        struct ip network;
        if (ip_parse(text, &network) && ip_contains(&network, ip))
            return true;
        networks += length + (networks[length] == ' ');
    }
    return false;
}

bool ip_is(const struct ip *ip, enum ip_class wanted)
{
    /* From IANA's registries of special-purpose addresses. */
    static const char *const networks[] = {
        [IP_PRIVATE] = "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 "
                       "192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 "
                       "::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10",
        [IP_LOOPBACK] = "127.0.0.0/8 ::1",
        [IP_LINK_LOCAL] = "169.254.0.0/16 fe80::/10",
        [IP_SITE_LOCAL] = "fec0::/10",
        [IP_MULTICAST] = "224.0.0.0/4 ff00::/8",
        [IP_RESERVED] = "240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9",
        [IP_UNSPECIFIED] = "0.0.0.0 ::",
    };
    static const char reachable[] =
        "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28";
    if (wanted == IP_PRIVATE && is_in_any(ip, "::ffff:0:0/96")) {
        struct ip mapped = { .version = 4, .prefix = 32 };
        memcpy(mapped.bytes, ip->bytes + 12, 4);
        return ip_is(&mapped, wanted);
    }
    return is_in_any(ip, networks[wanted]) && !(wanted == IP_PRIVATE && is_in_any(ip, reachable));
}
