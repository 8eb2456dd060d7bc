/* The questions that only the running systemd can answer. The rest, such as is-enabled, go by the unit files. */
#include "common/base/text.h"
#include "states/host/live_query.h"

static bool asks_running_systemd(const struct value *argv)
{
    static const char *const verbs[] = {
        "is-active", "is-failed", "is-system-running", "show", "status", "list-units"
    };
    for (size_t index = 0; index < ARRAY_LENGTH(verbs); index++) {
        if (text_equal(live_query_verb(argv), verbs[index]))
            return true;
    }
    return false;
}

static const struct live_query service_queries[] = {
    { "systemctl", asks_running_systemd },
};
REGISTER_LIVE_QUERIES(service_queries);
