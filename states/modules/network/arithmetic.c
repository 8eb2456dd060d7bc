/* network.*: sums on addresses that the caller gives. */
#include "states/modules/network/arithmetic.h"

#include "common/base/buf.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"

bool network_holds(const char *cidr, const struct ip *ip)
{
    struct ip network;
    if (ip_parse(cidr, &network)) {
        struct ip first = ip_network(&network);
        if (ip_compare(&first, &network) == 0)
            return ip_contains(&network, ip);
    }
    log_error("Invalid CIDR '%s'", cidr);
    return false;
}

static int read_address(const char *text, bool with_prefix, struct ip *ret, struct err *err)
{
    if (ip_parse(text, ret) && (with_prefix || !ret->has_prefix))
        return 0;
    return err_set(err, "'%s' does not appear to be an IPv4 or IPv6 %s", text, with_prefix ? "network" : "address");
}

struct address_args {
    const char *ip_addr;
    const char *netmask;
    const char *cidr;
    struct value *addresses;
};

static const struct param in_subnet_params[] = {
    PARAM_NAMED(address_args, addresses, "ip_addr", P_LIST, .required = true, .doc = "An address, or any of a list."),
    PARAM(address_args, cidr, P_STRING, .required = true, .doc = "A network such as 10.0.0.0/8."),
};

static int ip_in_subnet(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct address_args *args = bound;
    bool found = false;
    LIST_EACH (address, args->addresses) {
        struct ip ip;
        if (read_address(value_str(call->arena, address), false, &ip, err) < 0)
            return -1;
        found = found || network_holds(args->cidr, &ip);
    }
    *ret = value_bool(found);
    return 0;
}

static const struct param calc_net_params[] = {
    PARAM(address_args, ip_addr, P_STRING, .required = true, .doc = "An address, perhaps with its prefix."),
    PARAM(address_args, netmask, P_STRING, .doc = "A mask or a prefix length."),
};

static int calc_net(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct address_args *args = bound;
    struct ip ip;
    const char *address = args->ip_addr;
    if (args->netmask)
        address = arena_printf(call->arena, "%s/%s", address, args->netmask);
    if (read_address(address, true, &ip, err) < 0)
        return -1;
    ip = ip_network(&ip);
    *ret = value_string(call->arena, ip_cidr(call->arena, &ip));
    return 0;
}

static const struct param cidr_params[] = {
    PARAM(address_args, cidr, P_STRING, .required = true, .doc = "A network such as 10.0.0.0/8."),
};

static int convert_cidr(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct address_args *args = bound;
    struct ip ip;
    if (read_address(args->cidr, true, &ip, err) < 0)
        return -1;
    struct ip network = ip_network(&ip);
    struct ip netmask = ip_netmask(&ip);
    struct ip broadcast = ip_broadcast(&ip);
    *ret = dict_new(call->arena);
    dict_set_string(*ret, "network", ip_text(call->arena, &network));
    dict_set_string(*ret, "netmask", ip_text(call->arena, &netmask));
    dict_set_string(*ret, "broadcast", ip_text(call->arena, &broadcast));
    return 0;
}

static const struct param address_params[] = {
    PARAM(address_args, ip_addr, P_STRING, .required = true, .doc = "The address."),
};

static int classify(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct address_args *args = bound;
    struct ip ip;
    if (read_address(args->ip_addr, false, &ip, err) < 0)
        return -1;
    *ret = value_bool(ip_is(&ip, (enum ip_class)call->function->variant));
    return 0;
}

static int reverse_ip(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct address_args *args = bound;
    struct ip ip;
    if (read_address(args->ip_addr, false, &ip, err) < 0)
        return -1;
    struct buf name = { .arena = call->arena };
    for (size_t index = ip_bits(&ip) / 8; index-- > 0;) {
        unsigned byte = ip.bytes[index];
        if (ip.version == 4)
            buf_printf(&name, "%u.", byte);
        else
            buf_printf(&name, "%x.%x.", byte & 0xF, byte >> 4);
    }
    buf_add_text(&name, ip.version == 4 ? "in-addr.arpa" : "ip6.arpa");
    *ret = buf_value(&name);
    return 0;
}

static const struct function arithmetic_functions[] = {
    { "network.ip_in_subnet", ip_in_subnet, SIGNATURE(address_args, in_subnet_params),
      .doc = "Say whether an address is in a network." },
    { "network.calc_net", calc_net, SIGNATURE(address_args, calc_net_params), .doc = "Return an address's network." },
    { "network.convert_cidr", convert_cidr, SIGNATURE(address_args, cidr_params),
      .doc = "Return a network's address, mask and broadcast address." },
    { "network.is_private", classify, SIGNATURE(address_args, address_params),
      .doc = "Say whether an address is private.", .variant = IP_PRIVATE },
    { "network.is_loopback", classify, SIGNATURE(address_args, address_params),
      .doc = "Say whether an address is a loopback one.", .variant = IP_LOOPBACK },
    { "network.reverse_ip", reverse_ip, SIGNATURE(address_args, address_params),
      .doc = "Return the name of an address's PTR record." },
};
REGISTER_FUNCTIONS(arithmetic_functions);
