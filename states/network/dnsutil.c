/* dnsutil.*: the addresses of a name, from dig where the host has it. */
#include <sys/socket.h>

#include "common/net/resolve.h"
#include "common/proc/proc.h"
#include "states/function.h"

struct dnsutil_args {
    const char *host, *nameserver;
};

static const struct param dnsutil_params[] = {
    PARAM(dnsutil_args, host, P_STRING, .required = true, .doc = "The name."),
    PARAM(dnsutil_args, nameserver, P_STRING, .doc = "The server to ask. This needs dig."),
};

static int dnsutil_addresses(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct dnsutil_args *args = bound;
    struct arena *arena = call->arena;
    if (args->nameserver || proc_which(arena, "dig")) {
        struct invocation dig = { call->function->variant == AF_INET ? "dig.A" : "dig.AAAA",
                                  list_of_strings(arena, args->host, args->nameserver, NULL), NULL, call->origin };
        return function_call(call->job, arena, &dig, ret, err);
    }
    /* Salt returns "Unable to resolve" in place of no addresses, and a template takes its letters for some. */
    *ret = resolve_addresses(arena, args->host, call->function->variant);
    return 0;
}

static const struct function dnsutil_functions[] = {
    { "dnsutil.A", dnsutil_addresses, SIGNATURE(dnsutil_args, dnsutil_params), "Return a name's IPv4 addresses.",
      .variant = AF_INET },
    { "dnsutil.AAAA", dnsutil_addresses, SIGNATURE(dnsutil_args, dnsutil_params), "Return a name's IPv6 addresses.",
      .variant = AF_INET6 },
};
REGISTER_FUNCTIONS(dnsutil_functions);
