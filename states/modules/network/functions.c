/* network.*: this host's interfaces, addresses, routes and names. */
#include <sys/socket.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/net/ip.h"
#include "common/net/probe.h"
#include "common/net/resolve.h"
#include "common/text/glob.h"
#include "states/core/function.h"
#include "states/facts/network/interfaces.h"
#include "states/kit/tool.h"
#include "states/modules/network/arithmetic.h"

static int network_interfaces(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return interfaces_read(call->arena, ret, err);
}

struct query_args {
    struct value *interfaces;
    const char *iface;
    const char *cidr;
    const char *type;
    const char *family;
    bool include_loopback;
};

static const struct param iface_params[] = {
    PARAM(query_args, iface, P_STRING, .required = true, .doc = "The interface's name."),
};

enum detail {
    DETAIL_HARDWARE,
    DETAIL_RECORDS,
    DETAIL_ADDRESS
};

static int network_interface(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct query_args *args = bound;
    struct value *all;
    if (interfaces_read(call->arena, &all, err) < 0)
        return -1;
    const struct value *interface = dict_get(all, args->iface);
    /* Salt returns these words as the result, and they end up in configuration files. */
    if (!interface)
        return err_set(err, "Interface \"%s\" not in available interfaces: \"%s\"", args->iface,
                       text_join(call->arena, dict_keys(call->arena, all), "\", \""));
    struct value *found = dict_get(interface, call->function->variant == DETAIL_HARDWARE ? "hwaddr" : "inet");
    if (call->function->variant == DETAIL_ADDRESS)
        found = dict_get(list_at(found, 0), "address");
    *ret = found ? found : value_string(call->arena, "");
    return 0;
}

/* `patterns` holds globs, also several between commas; NULL means all. */
static int choose_interfaces(struct arena *arena, const struct value *patterns, struct value **ret, struct err *err)
{
    if (!patterns)
        return interfaces_read(arena, ret, err);
    struct value *all;
    if (interfaces_read(arena, &all, err) < 0)
        return -1;
    struct value *chosen = dict_new(arena);
    const struct value *globs = text_split(arena, text_join(arena, patterns, ","), ",");
    DICT_EACH (pair, all) {
        LIST_EACH (glob, globs) {
            if (glob_match(text_strip(arena, glob->text), pair->key->text))
                dict_put(chosen, pair->key, pair->value);
        }
    }
    *ret = chosen;
    return 0;
}

static const struct param addrs_params[] = {
    PARAM_NAMED(query_args, interfaces, "interface", P_LIST, .doc = "Only of interfaces that match these globs."),
    PARAM(query_args, include_loopback, P_BOOL, .doc = "Loopback addresses too."),
    PARAM(query_args, cidr, P_STRING, .doc = "Only those in this network."),
    PARAM(query_args, type, P_STRING, .doc = "Only public or only private ones."),
};

static bool is_wanted(const struct query_args *args, const char *address)
{
    struct ip ip;
    if (!ip_parse(address, &ip) || (ip_is(&ip, IP_LOOPBACK) && !args->include_loopback))
        return false;
    if (!text_is_empty(args->cidr))
        return network_holds(args->cidr, &ip);
    return !text_equal(args->type, ip_is(&ip, IP_PRIVATE) ? "public" : "private");
}

static int wanted_addresses(struct arena *arena, const struct query_args *args, int family, struct value **ret,
                            struct err *err)
{
    struct value *interfaces;
    if (choose_interfaces(arena, args->interfaces, &interfaces, err) < 0)
        return -1;
    const struct value *all = interfaces_addresses(arena, interfaces, family);
    struct value *wanted = list_new(arena);
    LIST_EACH (address, all) {
        if (is_wanted(args, address->text))
            list_add(wanted, address);
    }
    *ret = wanted;
    return 0;
}

static int network_ip_addrs(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return wanted_addresses(call->arena, bound, call->function->variant, ret, err);
}

static const struct param in_subnet_params[] = {
    PARAM(query_args, cidr, P_STRING, .required = true, .doc = "A network such as 10.0.0.0/8."),
};

static int network_in_subnet(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct query_args *args = bound;
    int family = strchr(args->cidr, ':') ? AF_INET6 : AF_INET;
    struct value *addresses;
    if (wanted_addresses(call->arena, args, family, &addresses, err) < 0)
        return -1;
    *ret = value_bool(*args->cidr && addresses->length);
    return 0;
}

static const struct param subnets_params[] = {
    PARAM(query_args, interfaces, P_LIST, .doc = "Only of these interfaces."),
};

static const struct param networks_params[] = {
    PARAM_NAMED(query_args, interfaces, "interface", P_LIST, .doc = "Only of interfaces that match these globs."),
    PARAM(query_args, include_loopback, P_BOOL, .doc = "Loopback networks too."),
    PARAM_UNSUPPORTED(verbose, "pass each network to network.convert_cidr"),
};

static int network_subnets(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct query_args *args = bound;
    struct arena *arena = call->arena;
    struct value *interfaces;
    if (choose_interfaces(arena, args->interfaces, &interfaces, err) < 0)
        return -1;
    struct value *by_bytes = dict_new(arena);
    DICT_EACH (interface, interfaces) {
        const struct value *records = interface_records(arena, interface->value, call->function->variant);
        LIST_EACH (record, records) {
            const char *address = dict_text(record, "address", "");
            const char *mask = dict_text(record, "netmask", dict_text(record, "prefixlen", ""));
            struct ip ip;
            if (!is_wanted(args, address) || !ip_parse(arena_printf(arena, "%s/%s", address, mask), &ip))
                continue;
            ip = ip_network(&ip);
            dict_set_string(by_bytes,
                            arena_printf(arena, "%s%02x", text_hex(arena, ip.bytes, sizeof ip.bytes), ip.prefix),
                            ip_cidr(arena, &ip));
        }
    }
    *ret = dict_keys(arena, by_bytes);
    list_sort(*ret);
    LIST_EACH (key, *ret)
        list_set(*ret, key_index, dict_lookup(by_bytes, key));
    return 0;
}

static const struct param routes_params[] = {
    PARAM(query_args, family, P_STRING, .doc = "Only inet or only inet6."),
};

enum route_choice {
    ROUTES_ALL,
    ROUTES_DEFAULT
};

static int network_routes(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct query_args *args = bound;
    bool ipv4 = !args->family || text_equal(args->family, "inet");
    bool ipv6 = !args->family || text_equal(args->family, "inet6");
    if (!ipv4 && !ipv6)
        return err_set(err, "Invalid address family %s", args->family);
    *ret = list_new(call->arena);
    bool only_default = call->function->variant == ROUTES_DEFAULT;
    if (ipv4 && routes_read(*ret, AF_INET, only_default, err) < 0)
        return -1;
    return ipv6 ? routes_read(*ret, AF_INET6, only_default, err) : 0;
}

struct destination_args {
    const char *ip;
};

static const struct param get_route_params[] = {
    PARAM(destination_args, ip, P_STRING, .required = true, .doc = "The destination."),
};

static struct value *word_after(const struct value *words, const char *keyword)
{
    LIST_EACH (word, words) {
        if (value_is_text(word, keyword) && list_at(words, word_index + 1))
            return list_at(words, word_index + 1);
    }
    return value_null();
}

static int network_get_route(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct destination_args *args = bound;
    const char *route;
    if (tool_ask(call->job, call->arena, WORDS(call->arena, "ip", "route", "get", "to", args->ip), &route, err) < 0)
        return -1;
    const struct value *words = text_words(call->arena, route);
    *ret = dict_new(call->arena);
    dict_set_string(*ret, "destination", args->ip);
    dict_set(*ret, "gateway", word_after(words, "via"));
    dict_set(*ret, "interface", word_after(words, "dev"));
    dict_set(*ret, "source", word_after(words, "src"));
    return 0;
}

static int network_get_hostname(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_string(call->arena, resolve_host_name(call->arena));
    return 0;
}

static int network_get_fqdn(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_string(call->arena, resolve_qualified(call->arena, resolve_host_name(call->arena)));
    return 0;
}

static int network_fqdns(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *interfaces;
    if (interfaces_read(call->arena, &interfaces, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_set(*ret, "fqdns", interfaces_names(call->arena, interfaces));
    return 0;
}

struct connect_args {
    const char *host;
    const char *proto;
    const char *family;
    int64_t port;
    double timeout;
};

static const struct param connect_params[] = {
    PARAM(connect_args, host, P_STRING, .required = true, .doc = "A name or an address."),
    PARAM(connect_args, port, P_INT, .required = true, .doc = "The port."),
    PARAM(connect_args, proto, P_STRING, .fallback = "tcp", .doc = "Only tcp."),
    PARAM(connect_args, timeout, P_FLOAT, .fallback = "5", .doc = "Seconds to wait."),
    PARAM(connect_args, family, P_STRING, .doc = "ipv4 or ipv6."),
};

static int network_connect(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct connect_args *args = bound;
    if (!text_equal(args->proto, "tcp"))
        return err_set(err, "proto=%s is not supported: only tcp has connections to try", args->proto);
    if (args->port < 1 || args->port > UINT16_MAX)
        return err_set_kind(err, ERR_USAGE, "the port must be from 1 to %d", UINT16_MAX);
    int family = AF_UNSPEC;
    if (text_equal(args->family, "ipv4"))
        family = AF_INET;
    else if (text_equal(args->family, "ipv6"))
        family = AF_INET6;
    const char *address = value_text(list_at(resolve_addresses(call->arena, args->host, family), 0));
    struct err failure = { .arena = call->arena };
    bool connected = address && net_probe(address, (unsigned)args->port, args->timeout, &failure) == 0;
    const char *outcome = arena_printf(call->arena, "Unable to resolve host %s", args->host);
    if (address)
        outcome = arena_printf(call->arena, "%s to %s (%s)", connected ? "Successfully connected" : "Unable to connect",
                               args->host, address);
    if (failure.text)
        log_info("%s", failure.text);
    *ret = dict_new(call->arena);
    dict_set_bool(*ret, "result", connected);
    dict_set(*ret, "comment", value_printf(call->arena, "%s on tcp port %d", outcome, (int)args->port));
    return 0;
}

static const struct function network_functions[] = {
    { "network.interfaces", network_interfaces, .doc = "Describe all interfaces.", .asks_running_host = true },
    { "network.interface", network_interface, SIGNATURE(query_args, iface_params),
      .doc = "Describe an interface's IPv4 addresses.", .variant = DETAIL_RECORDS, .asks_running_host = true },
    { "network.interface_ip", network_interface, SIGNATURE(query_args, iface_params),
      .doc = "Return an interface's first IPv4 address.", .variant = DETAIL_ADDRESS, .asks_running_host = true },
    { "network.hw_addr", network_interface, SIGNATURE(query_args, iface_params), .doc = "Return a hardware address.",
      .asks_running_host = true },
    { "network.hwaddr", network_interface, SIGNATURE(query_args, iface_params), .doc = "The same as network.hw_addr.",
      .asks_running_host = true },
    { "network.ip_addrs", network_ip_addrs, SIGNATURE(query_args, addrs_params), "List IPv4 addresses.",
      .variant = AF_INET, .asks_running_host = true },
    { "network.ipaddrs", network_ip_addrs, SIGNATURE(query_args, addrs_params), "List IPv4 addresses.",
      .variant = AF_INET, .asks_running_host = true },
    { "network.ip_addrs6", network_ip_addrs, SIGNATURE(query_args, addrs_params), "List IPv6 addresses.",
      .variant = AF_INET6, .asks_running_host = true },
    { "network.ipaddrs6", network_ip_addrs, SIGNATURE(query_args, addrs_params), "List IPv6 addresses.",
      .variant = AF_INET6, .asks_running_host = true },
    { "network.subnets", network_subnets, SIGNATURE(query_args, subnets_params), "List IPv4 networks.",
      .variant = AF_INET, .asks_running_host = true },
    { "network.subnets6", network_subnets, SIGNATURE(query_args, subnets_params), "List IPv6 networks.",
      .variant = AF_INET6, .asks_running_host = true },
    { "network.ip_networks", network_subnets, SIGNATURE(query_args, networks_params), "List IPv4 networks.",
      .variant = AF_INET, .asks_running_host = true },
    { "network.ip_networks6", network_subnets, SIGNATURE(query_args, networks_params), "List IPv6 networks.",
      .variant = AF_INET6, .asks_running_host = true },
    { "network.in_subnet", network_in_subnet, SIGNATURE(query_args, in_subnet_params),
      .doc = "Say whether this host has an address in a network.", .asks_running_host = true },
    { "network.routes", network_routes, SIGNATURE(query_args, routes_params), .doc = "List the main table's routes.",
      .asks_running_host = true },
    { "network.default_route", network_routes, SIGNATURE(query_args, routes_params), .doc = "List the default routes.",
      .variant = ROUTES_DEFAULT, .asks_running_host = true },
    { "network.get_route", network_get_route, SIGNATURE(destination_args, get_route_params),
      .doc = "Return the gateway, interface and source address for a destination.", .asks_running_host = true },
    { "network.get_hostname", network_get_hostname, .doc = "Return the kernel's name for this host." },
    { "network.get_fqdn", network_get_fqdn, .doc = "Return its fully qualified name.", .asks_running_host = true },
    { "network.fqdns", network_fqdns, .doc = "Return the names of this host's addresses.", .asks_running_host = true },
    { "network.connect", network_connect, SIGNATURE(connect_args, connect_params), .doc = "Try a TCP connection." },
};
REGISTER_FUNCTIONS(network_functions);
