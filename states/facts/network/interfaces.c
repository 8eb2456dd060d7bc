/* Turning the kernel's links and addresses into Salt's description of interfaces. */
#include "states/facts/network/interfaces.h"

#include <arpa/inet.h>
#include <linux/if_arp.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/net/resolve.h"
#include "states/facts/network/netlink.h"

struct survey {
    struct arena *arena;
    struct value *interfaces;
    struct value *names; /* by the kernel's index */
};

static const char *hardware_text(struct arena *arena, unsigned type, const struct value *address)
{
    if (address->length == 4 && (type == ARPHRD_TUNNEL || type == ARPHRD_SIT || type == ARPHRD_IPGRE))
        return netlink_address(arena, AF_INET, address->text);
    if (address->length == 16 && (type == ARPHRD_TUNNEL6 || type == ARPHRD_IP6GRE))
        return netlink_address(arena, AF_INET6, address->text);
    struct buf text = { .arena = arena };
    for (size_t index = 0; index < address->length; index++)
        buf_printf(&text, "%s%02x", index ? ":" : "", (unsigned char)address->text[index]);
    return buf_text(&text);
}

static void add_link(void *context, const struct nlmsghdr *message)
{
    struct survey *survey = context;
    struct arena *arena = survey->arena;
    const struct ifinfomsg *link = NLMSG_DATA(message);
    const struct value *name = netlink_attribute(arena, message, sizeof *link, IFLA_IFNAME);
    const struct value *address = netlink_attribute(arena, message, sizeof *link, IFLA_ADDRESS);
    if (!name)
        return;
    struct value *interface = dict_child(survey->interfaces, name->text);
    dict_put(survey->names, value_int(arena, link->ifi_index), value_string(arena, name->text));
    dict_set_bool(interface, "up", link->ifi_flags & IFF_UP);
    if (address)
        dict_set_string(interface, "hwaddr", hardware_text(arena, link->ifi_type, address));
}

static const char *scope_name(unsigned scope)
{
    switch (scope) {
    case RT_SCOPE_HOST:
        return "host";
    case RT_SCOPE_LINK:
        return "link";
    case RT_SCOPE_SITE:
        return "site";
    default:
        return "global";
    }
}

static void add_address(void *context, const struct nlmsghdr *message)
{
    struct survey *survey = context;
    struct arena *arena = survey->arena;
    const struct ifaddrmsg *header = NLMSG_DATA(message);
    const struct value *name = dict_lookup(survey->names, value_int(arena, header->ifa_index));
    const struct value *address = netlink_attribute(arena, message, sizeof *header, IFA_LOCAL);
    if (!address)
        address = netlink_attribute(arena, message, sizeof *header, IFA_ADDRESS);
    bool is_ipv4 = header->ifa_family == AF_INET;
    if (!name || !address || (!is_ipv4 && header->ifa_family != AF_INET6))
        return;

    bool is_secondary = is_ipv4 && (header->ifa_flags & IFA_F_SECONDARY);
    const char *kind = is_ipv4 ? "inet" : "inet6";
    struct value *record = dict_new(arena);
    list_add(dict_child_list(dict_get(survey->interfaces, name->text), is_secondary ? "secondary" : kind), record);
    if (is_secondary)
        dict_set_string(record, "type", kind);
    dict_set_string(record, "address", netlink_address(arena, header->ifa_family, address->text));
    if (!is_ipv4) {
        dict_set(record, "prefixlen", value_printf(arena, "%u", header->ifa_prefixlen));
        dict_set_string(record, "scope", scope_name(header->ifa_scope));
        return;
    }
    const struct value *broadcast = netlink_attribute(arena, message, sizeof *header, IFA_BROADCAST);
    const struct value *label = netlink_attribute(arena, message, sizeof *header, IFA_LABEL);
    dict_set_string(record, "netmask", netlink_netmask(arena, header->ifa_prefixlen));
    dict_set_string(record, "broadcast", broadcast ? netlink_address(arena, AF_INET, broadcast->text) : NULL);
    dict_set_string(record, "label", label ? label->text : name->text);
}

int interfaces_read(struct arena *arena, struct value **ret, struct err *err)
{
    struct survey survey = { arena, dict_new(arena), dict_new(arena) };
    if (netlink_dump(arena, RTM_GETLINK, AF_UNSPEC, add_link, &survey, err) < 0 ||
        netlink_dump(arena, RTM_GETADDR, AF_UNSPEC, add_address, &survey, err) < 0)
        return -1;
    *ret = survey.interfaces;
    return 0;
}

struct value *interface_records(struct arena *arena, const struct value *interface, int family)
{
    struct value *records = list_new(arena);
    list_extend(records, dict_get(interface, family == AF_INET ? "inet" : "inet6"));
    if (family == AF_INET)
        list_extend(records, dict_get(interface, "secondary"));
    return records;
}

struct value *interfaces_addresses(struct arena *arena, const struct value *interfaces, int family)
{
    struct value *by_bytes = dict_new(arena);
    DICT_EACH (interface, interfaces) {
        const struct value *records = interface_records(arena, interface->value, family);
        LIST_EACH (record, records) {
            struct in6_addr bytes = { 0 };
            inet_pton(family, dict_text(record, "address", ""), &bytes);
            dict_set(by_bytes, text_hex(arena, &bytes, sizeof bytes), dict_get(record, "address"));
        }
    }
    struct value *order = dict_keys(arena, by_bytes);
    struct value *addresses = list_new(arena);
    list_sort(order);
    LIST_EACH (key, order)
        list_add(addresses, dict_lookup(by_bytes, key));
    return addresses;
}

struct value *interfaces_names(struct arena *arena, const struct value *interfaces)
{
    struct value *addresses = interfaces_addresses(arena, interfaces, AF_INET);
    struct value *names = list_new(arena);
    list_extend(addresses, interfaces_addresses(arena, interfaces, AF_INET6));
    LIST_EACH (address, addresses) {
        bool is_loopback = text_starts_with(address->text, "127.") || text_equal(address->text, "::1");
        const char *name = is_loopback ? NULL : resolve_name(arena, address->text);
        if (name && !list_contains_text(names, name))
            list_add_string(names, name);
    }
    list_sort(names);
    return names;
}
