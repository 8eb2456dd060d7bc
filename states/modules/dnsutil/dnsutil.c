/* dnsutil.*: the addresses of a name, from dig where the host has it, and a zone's serial number. */
#include <sys/socket.h>

#include "common/base/clock.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/net/resolve.h"
#include "common/proc/proc.h"
#include "states/core/function.h"
#include "states/facts/grains/grains.h"

struct dnsutil_args {
    const char *host;
    const char *nameserver;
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
    return resolve_addresses_checked(arena, args->host, call->function->variant, ret, err);
}

struct serial_args {
    const char *zone;
    bool update;
};

static const struct param serial_params[] = {
    PARAM(serial_args, zone, P_OPTIONAL_STRING, .doc = "The zone. Its number is kept in the grain dnsserial_ZONE."),
    PARAM(serial_args, update, P_BOOL, .doc = "Move on to the next number, and keep it."),
};

static int dnsutil_serial(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct serial_args *args = bound;
    struct arena *arena = call->arena;
    const char *grain = args->zone ? arena_printf(arena, "dnsserial_%s", args->zone) : "dnsserial";
    struct value *stored = job_grain(call->job, grain);
    const char *today = clock_format_local(arena, "%Y%m%d01", clock_wall_seconds());
    if (!args->update) {
        *ret = value_truthy(stored) ? stored : value_string(arena, today);
        return 0;
    }
    int64_t last = 0;
    int64_t first = strtoll(today, NULL, 10);
    if (value_truthy(stored) && (!text_to_int(value_str(arena, stored), 10, &last) || last > UINT32_MAX))
        return err_set(err, "the grain %s holds %s, which is no serial number", grain, value_str(arena, stored));
    *ret = value_printf(arena, "%lld", (long long)(last >= first ? last + 1 : first));
    struct invocation keep = { "grains.setval", list_of_strings(arena, grain, (*ret)->text, NULL), NULL, ORIGIN_STATE };
    struct value *kept;
    return function_call(call->job, arena, &keep, &kept, err);
}

static const struct function dnsutil_functions[] = {
    { "dnsutil.serial", dnsutil_serial, SIGNATURE(serial_args, serial_params),
      .doc = "Return a zone's serial number, as YYYYMMDDNN." },
    { "dnsutil.A", dnsutil_addresses, SIGNATURE(dnsutil_args, dnsutil_params), "Return a name's IPv4 addresses.",
      .variant = AF_INET },
    { "dnsutil.AAAA", dnsutil_addresses, SIGNATURE(dnsutil_args, dnsutil_params), "Return a name's IPv6 addresses.",
      .variant = AF_INET6 },
};
REGISTER_FUNCTIONS(dnsutil_functions);
