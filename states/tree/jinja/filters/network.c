/* Salt's filters for IP and MAC addresses. */
#include <sys/socket.h>

#include "common/base/text.h"
#include "common/crypto/random.h"
#include "common/net/ip.h"
#include "common/net/resolve.h"
#include "states/tree/jinja/filters/filters.h"

/* A `version` of 0 is either. */
#define ANY_VERSION 0

static bool meets_options(struct arena *arena, const struct ip *ip, const struct value *options)
{
    static const struct {
        const char *name;
        enum ip_class class;
        bool is_wanted;
    } known[] = {
        { "global", IP_PRIVATE, false },
        { "public", IP_PRIVATE, false },
        { "private", IP_PRIVATE, true },
        { "link-local", IP_LINK_LOCAL, true },
        { "link_local", IP_LINK_LOCAL, true },
        { "linklocal", IP_LINK_LOCAL, true },
        { "ll", IP_LINK_LOCAL, true },
        { "loopback", IP_LOOPBACK, true },
        { "lo", IP_LOOPBACK, true },
        { "site-local", IP_SITE_LOCAL, true },
        { "site_local", IP_SITE_LOCAL, true },
        { "sl", IP_SITE_LOCAL, true },
        { "multicast", IP_MULTICAST, true },
        { "reserved", IP_RESERVED, true },
        { "unspecified", IP_UNSPECIFIED, true },
    };
    const struct value *names = NULL;
    if (value_text(options))
        names = text_split(arena, options->text, ",");
    LIST_EACH (name, names) {
        const char *word = text_strip(arena, name->text);
        for (size_t index = 0; index < ARRAY_LENGTH(known); index++) {
            if (text_equal(word, known[index].name) && ip_is(ip, known[index].class) != known[index].is_wanted)
                return false;
        }
    }
    return true;
}

static bool read_ip(struct arena *arena, const struct value *value, int64_t version, const struct value *options,
                    struct ip *ret)
{
    return value_is(value, V_STRING) && ip_parse(value->text, ret) &&
           (version == ANY_VERSION || ret->version == version) && meets_options(arena, ret, options);
}

static struct value *filter_is_ip(struct jinja *jinja, struct value **arg, int version)
{
    struct ip ip;
    struct value *address = arg[0];
    /* To Python, an integer is an address too. */
    if (address->type == V_INT && address->integer >= 0 && address->integer <= UINT32_MAX) {
        uint32_t bits = (uint32_t)address->integer;
        address =
            value_printf(jinja->arena, "%u.%u.%u.%u", bits >> 24, bits >> 16 & 0xFF, bits >> 8 & 0xFF, bits & 0xFF);
    }
    return value_bool(read_ip(jinja->arena, address, version, arg[1], &ip));
}

static struct value *as_given(struct jinja *jinja, const struct ip *ip)
{
    if (ip->has_prefix)
        return value_string(jinja->arena, ip_cidr(jinja->arena, ip));
    return value_string(jinja->arena, ip_text(jinja->arena, ip));
}

static struct value *as_host(struct jinja *jinja, const struct ip *ip)
{
    return value_string(jinja->arena, ip_cidr(jinja->arena, ip));
}

static struct value *as_size(struct jinja *jinja, const struct ip *ip)
{
    return jinja_arithmetic(jinja, OP_POWER, value_int(jinja->arena, 2),
                            value_int(jinja->arena, ip_bits(ip) - ip->prefix));
}

/* A network of more than two addresses keeps its first for itself, and in IPv4 its last. */
static struct value *as_hosts(struct jinja *jinja, const struct ip *ip)
{
    const struct value *size = as_size(jinja, ip);
    if (!size || !jinja_afford(jinja, (uint64_t)size->integer, 2 * sizeof *size))
        return NULL;
    struct value *hosts = list_new(jinja->arena);
    struct ip host = ip_network(ip);
    for (int64_t index = 0; index < size->integer; index++, host = ip_next(&host)) {
        if (size->integer <= 2 || (index > 0 && (ip->version == 6 || index < size->integer - 1)))
            list_add_string(hosts, ip_text(jinja->arena, &host));
    }
    return hosts;
}

/* One address or null; or of a list, those that qualify, IPv4 first. */
static struct value *describe(struct jinja *jinja, struct value *value, int64_t version, const struct value *options,
                              struct value *(*form)(struct jinja *, const struct ip *))
{
    struct ip ip;
    if (value->type != V_LIST && !class_of(value)->items) {
        if (read_ip(jinja->arena, value, version, options, &ip))
            return form(jinja, &ip);
        return value_null();
    }
    struct value *items = jinja_items(jinja, value);
    struct value *described = list_new(jinja->arena);
    for (unsigned round = 4; items && round <= 6; round += 2) {
        LIST_EACH (item, items) {
            if (!read_ip(jinja->arena, item, version, options, &ip) || ip.version != round)
                continue;
            struct value *description = form(jinja, &ip);
            if (!description || !jinja_spend(jinja, 1))
                return NULL;
            list_add(described, description);
        }
    }
    if (!items)
        return NULL;
    if (described->length > 0 || form == as_given)
        return described;
    return value_null();
}

static struct value *filter_ipaddr(struct jinja *jinja, struct value **arg, int version)
{
    return describe(jinja, arg[0], version, arg[1], as_given);
}

enum form {
    FORM_HOST,
    FORM_HOSTS,
    FORM_SIZE,
};

static struct value *filter_network(struct jinja *jinja, struct value **arg, int form)
{
    int64_t version = value_is_none(arg[2]) ? ANY_VERSION : arg[2]->integer;
    if (form == FORM_HOST)
        return describe(jinja, arg[0], version, arg[1], as_host);
    if (form == FORM_HOSTS)
        return describe(jinja, arg[0], version, arg[1], as_hosts);
    return describe(jinja, arg[0], version, arg[1], as_size);
}

static struct value *wrapped(struct arena *arena, struct value *value)
{
    struct ip ip;
    if (read_ip(arena, value, 6, NULL, &ip) && !ip.has_prefix)
        return value_printf(arena, "[%s]", ip_text(arena, &ip));
    return value;
}

static struct value *filter_ipwrap(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *list = list_new(jinja->arena);
    LIST_EACH (item, arg[0])
        list_add(list, wrapped(jinja->arena, item));
    if (arg[0]->type == V_LIST)
        return list;
    return wrapped(jinja->arena, arg[0]);
}

/* An address comes once for each network that holds it. */
static struct value *within_networks(struct jinja *jinja, struct value *addresses, const struct value *networks)
{
    struct value *items = jinja_items(jinja, addresses);
    struct value *kept = list_new(jinja->arena);
    struct ip address, network;
    LIST_EACH (item, items) {
        LIST_EACH (text, networks) {
            if (!read_ip(jinja->arena, item, ANY_VERSION, NULL, &address) ||
                !read_ip(jinja->arena, text, ANY_VERSION, NULL, &network))
                return jinja_fail(jinja, "filter_by_networks(): item %zu is no address, or network %zu is none",
                                  item_index + 1, text_index + 1);
            if (!jinja_spend(jinja, 8))
                return NULL;
            if (ip_contains(&network, &address))
                list_add(kept, item);
        }
    }
    return items ? kept : NULL;
}

static struct value *filter_by_networks(struct jinja *jinja, struct value **arg, int variant)
{
    if (value_is_none(arg[1]) || arg[0]->type != V_DICT) {
        if (value_is_none(arg[1]))
            return arg[0];
        return within_networks(jinja, arg[0], arg[1]);
    }
    struct value *result = dict_new(jinja->arena);
    DICT_EACH (pair, arg[0]) {
        struct value *kept = within_networks(jinja, pair->value, arg[1]);
        if (!kept)
            return NULL;
        dict_put(result, pair->key, kept);
    }
    return result;
}

static struct value *filter_gen_mac(struct jinja *jinja, struct value **arg, int variant)
{
    unsigned bits = (unsigned)random_below(NULL, 1 << 24);
    return value_printf(jinja->arena, "%s:%02X:%02X:%02X", arg[0]->text, bits >> 16, bits >> 8 & 0xFF, bits & 0xFF);
}

static struct value *filter_mac_str_to_bytes(struct jinja *jinja, struct value **arg, int variant)
{
    unsigned char bytes[6];
    size_t stride = 0;
    if (arg[0]->length == 2 * sizeof bytes)
        stride = 2;
    else if (arg[0]->length == 3 * sizeof bytes - 1)
        stride = 3;
    for (size_t index = 0; index < sizeof bytes; index++) {
        int64_t byte;
        if (!stride || !text_to_int(arena_copy(jinja->arena, arg[0]->text + index * stride, 2), 16, &byte) || byte < 0)
            return jinja_fail(jinja, "Invalid MAC address");
        bytes[index] = (unsigned char)byte;
    }
    return value_bytes(jinja->arena, bytes, sizeof bytes);
}

static struct value *filter_dns_check(struct jinja *jinja, struct value **arg, int variant)
{
    int family = AF_UNSPEC;
    if (!value_is_none(arg[3]))
        family = arg[3]->boolean ? AF_INET6 : AF_INET;
    struct value *address = list_at(resolve_addresses(jinja->arena, arg[0]->text, family), 0);
    if (!address && family == AF_INET6)
        address = list_at(resolve_addresses(jinja->arena, arg[0]->text, AF_INET), 0);
    if (!address)
        return jinja_fail(jinja, "DNS lookup of '%s' failed", jinja_conceal(jinja, arg[0]->text));
    return wrapped(jinja->arena, address);
}

static struct value *filter_http_query(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_call_function(jinja, "http.query", &(struct arguments){ arg[0], arg[1] });
}

#define ADDRESS "value, options: str=None"
#define NETWORK "value, options: str=None, version: int=None"

static const struct builtin network_filters[] = {
    VARIANT("is_ip", filter_is_ip, ANY_VERSION, ADDRESS),
    VARIANT("is_ipv4", filter_is_ip, 4, ADDRESS),
    VARIANT("is_ipv6", filter_is_ip, 6, ADDRESS),
    VARIANT("ipaddr", filter_ipaddr, ANY_VERSION, ADDRESS),
    VARIANT("ipv4", filter_ipaddr, 4, ADDRESS),
    VARIANT("ipv6", filter_ipaddr, 6, ADDRESS),
    VARIANT("ip_host", filter_network, FORM_HOST, NETWORK),
    VARIANT("network_hosts", filter_network, FORM_HOSTS, NETWORK),
    VARIANT("network_size", filter_network, FORM_SIZE, NETWORK),
    BUILTIN("ipwrap", filter_ipwrap, "data"),
    BUILTIN("filter_by_networks", filter_by_networks, "values, networks: list=None"),
    BUILTIN("gen_mac", filter_gen_mac, "prefix: text"),
    BUILTIN("mac_str_to_bytes", filter_mac_str_to_bytes, "mac_str: str"),
    OUTSIDE("dns_check", filter_dns_check, 0, "addr: str, port=None, safe: flag=False, ipv6: flag=None"),
    OUTSIDE("http_query", filter_http_query, 0, "*args, **kwargs"),
};
REGISTER_FILTERS(network_filters);
