#include "states/network/interfaces.h"

#include <arpa/inet.h>
#include <linux/if_arp.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>

#include "common/buf.h"
#include "common/log.h"
#include "common/text.h"

#define REPLY_SIZE 32768

struct survey {
    struct arena *arena;
    struct value *interfaces;
    struct value *names; /* by the kernel's index */
};

/* An attribute's bytes, or NULL. Attributes follow a fixed part of `header_size` bytes. */
static struct value *attribute(struct arena *arena, const struct nlmsghdr *message, size_t header_size, int type)
{
    const char *bytes = (const char *)message;
    for (size_t at = NLMSG_SPACE(header_size); at + sizeof(struct rtattr) <= message->nlmsg_len;) {
        struct rtattr header;
        memcpy(&header, bytes + at, sizeof header);
        if (header.rta_len < sizeof header || at + header.rta_len > message->nlmsg_len)
            break;
        if (header.rta_type == type)
            return value_bytes(arena, bytes + at + sizeof header, header.rta_len - sizeof header);
        at += RTA_ALIGN(header.rta_len);
    }
    return NULL;
}

static const char *address_text(struct arena *arena, int family, const void *bytes)
{
    char text[INET6_ADDRSTRLEN];
    return inet_ntop(family, bytes, text, sizeof text) ? arena_strdup(arena, text) : "";
}

static const char *hardware_text(struct arena *arena, unsigned type, const struct value *address)
{
    if (address->length == 4 && (type == ARPHRD_TUNNEL || type == ARPHRD_SIT || type == ARPHRD_IPGRE))
        return address_text(arena, AF_INET, address->text);
    if (address->length == 16 && (type == ARPHRD_TUNNEL6 || type == ARPHRD_IP6GRE))
        return address_text(arena, AF_INET6, address->text);
    struct buf text = { .arena = arena };
    for (size_t index = 0; index < address->length; index++)
        buf_printf(&text, "%s%02x", index ? ":" : "", (unsigned char)address->text[index]);
    return buf_text(&text);
}

static void add_link(struct survey *survey, const struct nlmsghdr *message)
{
    struct arena *arena = survey->arena;
    const struct ifinfomsg *link = NLMSG_DATA(message);
    const struct value *name = attribute(arena, message, sizeof *link, IFLA_IFNAME);
    const struct value *address = attribute(arena, message, sizeof *link, IFLA_ADDRESS);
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

static void add_address(struct survey *survey, const struct nlmsghdr *message)
{
    struct arena *arena = survey->arena;
    const struct ifaddrmsg *header = NLMSG_DATA(message);
    const struct value *name = dict_lookup(survey->names, value_int(arena, header->ifa_index));
    const struct value *address = attribute(arena, message, sizeof *header, IFA_LOCAL);
    if (!address)
        address = attribute(arena, message, sizeof *header, IFA_ADDRESS);
    bool is_ipv4 = header->ifa_family == AF_INET;
    if (!name || !address || (!is_ipv4 && header->ifa_family != AF_INET6))
        return;

    bool is_secondary = is_ipv4 && (header->ifa_flags & IFA_F_SECONDARY);
    const char *kind = is_ipv4 ? "inet" : "inet6";
    struct value *record = dict_new(arena);
    list_add(dict_child_list(dict_get(survey->interfaces, name->text), is_secondary ? "secondary" : kind), record);
    if (is_secondary)
        dict_set_string(record, "type", kind);
    dict_set_string(record, "address", address_text(arena, header->ifa_family, address->text));
    if (!is_ipv4) {
        dict_set(record, "prefixlen", value_printf(arena, "%u", header->ifa_prefixlen));
        dict_set_string(record, "scope", scope_name(header->ifa_scope));
        return;
    }
    uint32_t mask = header->ifa_prefixlen ? htonl(UINT32_MAX << (32 - header->ifa_prefixlen)) : 0;
    const struct value *broadcast = attribute(arena, message, sizeof *header, IFA_BROADCAST);
    const struct value *label = attribute(arena, message, sizeof *header, IFA_LABEL);
    dict_set_string(record, "netmask", address_text(arena, AF_INET, &mask));
    dict_set_string(record, "broadcast", broadcast ? address_text(arena, AF_INET, broadcast->text) : NULL);
    dict_set_string(record, "label", label ? label->text : name->text);
}

static int dump(struct survey *survey, int fd, uint16_t request_type)
{
    struct {
        struct nlmsghdr header;
        struct ifinfomsg any_family;
    } request = { .header = { sizeof request, request_type, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP } };
    if (send(fd, &request, sizeof request, 0) < 0)
        return -1;
    char *reply = arena_zero(survey->arena, REPLY_SIZE);
    for (ssize_t length; (length = TEMP_FAILURE_RETRY(recv(fd, reply, REPLY_SIZE, 0))) > 0;) {
        for (size_t at = 0; at + sizeof(struct nlmsghdr) <= (size_t)length;) {
            const struct nlmsghdr *message = (const void *)(reply + at);
            if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
                return 0;
            if (message->nlmsg_type == RTM_NEWLINK)
                add_link(survey, message);
            else if (message->nlmsg_type == RTM_NEWADDR)
                add_address(survey, message);
            at += NLMSG_ALIGN(message->nlmsg_len);
        }
    }
    return -1;
}

struct value *interfaces_read(struct arena *arena)
{
    struct survey survey = { arena, dict_new(arena), dict_new(arena) };
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || dump(&survey, fd, RTM_GETLINK) < 0 || dump(&survey, fd, RTM_GETADDR) < 0)
        log_warning("Cannot list the network interfaces: %s", strerror(errno));
    return survey.interfaces;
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
    struct value *order = dict_keys(arena, by_bytes), *addresses = list_new(arena);
    list_sort(order);
    LIST_EACH (key, order)
        list_add(addresses, dict_lookup(by_bytes, key));
    return addresses;
}
