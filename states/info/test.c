/* test.*: functions that show the minion is there. */
#include "common/clock.h"
#include "states/function.h"
#include "states/version.h"

static int test_ping(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    return 0;
}

static int test_version(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_string(call->arena, SALT_VERSION);
    return 0;
}

struct echo_args {
    struct value *text;
};

static const struct param echo_params[] = {
    PARAM(echo_args, text, P_ANY, .required = true, .doc = "What to return."),
};

static int test_echo(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct echo_args *args = bound;
    *ret = args->text;
    return 0;
}

struct sleep_args {
    double length;
};

static const struct param sleep_params[] = {
    PARAM(sleep_args, length, P_FLOAT, .required = true, .doc = "Seconds to wait."),
};

static int test_sleep(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct sleep_args *args = bound;
    clock_sleep(args->length);
    *ret = value_bool(true);
    return 0;
}

static const struct function test_functions[] = {
    { "test.ping", test_ping, .doc = "Return True." },
    { "test.version", test_version, .doc = "Return the Salt release that pinch follows." },
    { "test.echo", test_echo, SIGNATURE(echo_args, echo_params), .doc = "Return the argument." },
    { "test.sleep", test_sleep, SIGNATURE(sleep_args, sleep_params), .doc = "Wait, then return True." },
};
REGISTER_FUNCTIONS(test_functions);
