/* Names, addresses, gateways and resolvers. */
#include <sys/socket.h>

#include "common/base/text.h"
#include "common/net/resolve.h"
#include "states/facts/grains/groups.h"
#include "states/facts/network/interfaces.h"
#include "states/job/opts.h"

void grains_host_name(struct job *job, struct value *grains)
{
    const char *own = resolve_host_name(job->arena);
    const char *fqdn = resolve_canonical(job->arena, own);
    /* A template must fail rather than write the short name in place of the full one. */
    if (!fqdn && !strchr(own, '.')) {
        dict_set_string(grains, "host", own);
        return;
    }
    if (!fqdn)
        fqdn = own;
    size_t length = strcspn(fqdn, ".");
    dict_set_string(grains, "fqdn", fqdn);
    dict_set(grains, "host", value_string_n(job->arena, fqdn, length));
    dict_set_string(grains, "domain", fqdn[length] ? fqdn + length + 1 : "");
}

void grains_host_addresses(struct job *job, struct value *grains)
{
    const char *fqdn = value_text(core_grain(job, "fqdn"));
    if (!fqdn || !core_grain(job, "ipv4"))
        return;
    bool has_ipv4 = value_truthy(core_grain(job, "ipv4"));
    bool has_ipv6 = value_truthy(core_grain(job, "ipv6"));
    dict_set(grains, "fqdn_ip4", has_ipv4 ? resolve_addresses(job->arena, fqdn, AF_INET) : list_new(job->arena));
    dict_set(grains, "fqdn_ip6", has_ipv6 ? resolve_addresses(job->arena, fqdn, AF_INET6) : list_new(job->arena));
}

/* NULL when the kernel will not say. */
static const struct value *read_interfaces(struct job *job)
{
    struct err err = { .arena = job->arena };
    struct value *interfaces = NULL;
    if (interfaces_read(job->arena, &interfaces, &err) < 0)
        probe_failed(job, err.text);
    return interfaces;
}

void grains_fqdns(struct job *job, struct value *grains)
{
    bool wanted = opts_flag(job->opts, "enable_fqdns_grains");
    dict_set(grains, "fqdns", wanted ? interfaces_names(job->arena, read_interfaces(job)) : list_new(job->arena));
}

static struct value *addresses_of(struct arena *arena, const struct value *records)
{
    struct value *addresses = list_new(arena);
    LIST_EACH (record, records)
        list_add(addresses, dict_get(record, "address"));
    return addresses;
}

void grains_interfaces(struct job *job, struct value *grains)
{
    struct arena *arena = job->arena;
    const struct value *interfaces = read_interfaces(job);
    dict_set(grains, "ipv4", interfaces_addresses(arena, interfaces, AF_INET));
    dict_set(grains, "ipv6", interfaces_addresses(arena, interfaces, AF_INET6));
    struct value *all = dict_child(grains, "ip_interfaces");
    struct value *hardware = dict_child(grains, "hwaddr_interfaces");
    struct value *ipv4 = dict_child(grains, "ip4_interfaces");
    struct value *ipv6 = dict_child(grains, "ip6_interfaces");
    DICT_EACH (pair, interfaces) {
        dict_put(ipv4, pair->key, addresses_of(arena, interface_records(arena, pair->value, AF_INET)));
        dict_put(ipv6, pair->key, addresses_of(arena, dict_get(pair->value, "inet6")));
        struct value *both = addresses_of(arena, dict_get(pair->value, "inet"));
        list_extend(both, dict_lookup(ipv6, pair->key));
        list_extend(both, addresses_of(arena, dict_get(pair->value, "secondary")));
        dict_put(all, pair->key, both);
        if (dict_get(pair->value, "hwaddr"))
            dict_put(hardware, pair->key, dict_get(pair->value, "hwaddr"));
    }
}

/* The gateway's address; True for a default route without one, False for no default route. */
static struct value *gateway_of(struct job *job, int family)
{
    struct err err = { .arena = job->arena };
    struct value *routes = list_new(job->arena);
    if (routes_read(routes, family, true, &err) < 0)
        probe_failed(job, err.text);
    const struct value *route = list_at(routes, 0);
    if (text_equal(dict_text(route, "flags", NULL), "UG"))
        return dict_get(route, "gateway");
    return value_bool(route != NULL);
}

void grains_gateways(struct job *job, struct value *grains)
{
    struct value *ipv4 = gateway_of(job, AF_INET);
    struct value *ipv6 = gateway_of(job, AF_INET6);
    dict_set_bool(grains, "ip_gw", value_truthy(ipv4) || value_truthy(ipv6));
    dict_set(grains, "ip4_gw", ipv4);
    dict_set(grains, "ip6_gw", ipv6);
}

static void add_once(struct value *list, const char *text)
{
    if (!list_contains_text(list, text))
        list_add_string(list, text);
}

static void add_directive(const char *name, struct value *words, struct value *dns)
{
    if (text_equal(name, "nameserver")) {
        const char *address = words->items[0]->text;
        add_once(dict_get(dns, "nameservers"), address);
        add_once(dict_get(dns, strchr(address, ':') ? "ip6_nameservers" : "ip4_nameservers"), address);
    } else if (text_equal(name, "domain")) {
        dict_set(dns, "domain", words->items[0]);
    } else if (text_equal(name, "search")) {
        dict_set(dns, "search", words);
    } else if (text_equal(name, "options") || text_equal(name, "sortlist")) {
        LIST_EACH (word, words)
            add_once(dict_get(dns, name), word->text);
    }
}

void grains_dns(struct job *job, struct value *grains)
{
    struct arena *arena = job->arena;
    /* Beside systemd-resolved, /etc/resolv.conf names only its stub. */
    const struct value *lines = probe_lines(arena, "/run/systemd/resolve/resolv.conf");
    if (!lines)
        lines = probe_lines(arena, "/etc/resolv.conf");
    if (!lines)
        return;
    struct value *dns = dict_child(grains, "dns");
    const struct value *lists =
        text_words(arena, "nameservers ip4_nameservers ip6_nameservers sortlist search options");
    LIST_EACH (name, lists)
        dict_child_list(dns, name->text);
    dict_set_string(dns, "domain", "");
    LIST_EACH (line, lines) {
        struct value *words = text_words(arena, arena_copy(arena, line->text, strcspn(line->text, "#;")));
        if (words->length < 2)
            continue;
        const char *name = text_lower(arena, words->items[0]->text);
        list_remove(words, 0);
        add_directive(name, words, dns);
    }
}
