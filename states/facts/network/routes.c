/* Turning the kernel's routes into Salt's description of them. */
#include <net/if.h>
#include <string.h>

#include "states/facts/network/interfaces.h"
#include "states/facts/network/netlink.h"

struct survey {
    struct value *routes;
    int family;
    bool only_default;
};

static const char *address_of(struct arena *arena, const struct nlmsghdr *message, int type)
{
    const struct rtmsg *header = NLMSG_DATA(message);
    const struct value *bytes = netlink_attribute(arena, message, sizeof *header, type);
    if (bytes)
        return netlink_address(arena, header->rtm_family, bytes->text);
    return header->rtm_family == AF_INET ? "0.0.0.0" : "::";
}

static const char *interface_of(struct arena *arena, const struct nlmsghdr *message)
{
    const struct value *bytes = netlink_attribute(arena, message, sizeof(struct rtmsg), RTA_OIF);
    unsigned index = 0;
    if (bytes && bytes->length == sizeof index)
        memcpy(&index, bytes->text, sizeof index);
    char name[IF_NAMESIZE];
    if (if_indextoname(index, name))
        return arena_strdup(arena, name);
    return "";
}

static void add_route(void *context, const struct nlmsghdr *message)
{
    const struct survey *survey = context;
    struct arena *arena = survey->routes->arena;
    const struct rtmsg *header = NLMSG_DATA(message);
    if (header->rtm_family != survey->family || header->rtm_table != RT_TABLE_MAIN || header->rtm_type != RTN_UNICAST ||
        (survey->only_default && header->rtm_dst_len))
        return;
    bool is_ipv4 = survey->family == AF_INET;
    const char *destination = address_of(arena, message, RTA_DST);
    struct value *route = dict_new(arena);
    dict_set_string(route, "addr_family", is_ipv4 ? "inet" : "inet6");
    dict_set_string(route, "destination",
                    is_ipv4 ? destination : arena_printf(arena, "%s/%u", destination, header->rtm_dst_len));
    dict_set_string(route, "gateway", address_of(arena, message, RTA_GATEWAY));
    dict_set_string(route, "netmask", is_ipv4 ? netlink_netmask(arena, header->rtm_dst_len) : "");
    dict_set_string(route, "flags", netlink_attribute(arena, message, sizeof *header, RTA_GATEWAY) ? "UG" : "U");
    dict_set_string(route, "interface", interface_of(arena, message));
    list_add(survey->routes, route);
}

int routes_read(struct value *routes, int family, bool only_default, struct err *err)
{
    struct survey survey = { routes, family, only_default };
    return netlink_dump(routes->arena, RTM_GETROUTE, family, add_route, &survey, err);
}
