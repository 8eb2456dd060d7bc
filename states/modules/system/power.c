/* The system functions that reboot or stop the host. */
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/kit/tool.h"

static const struct kind power_kind = { .name = "power", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(power_kind);

struct power_args {
    const char *at_time;
};

static const struct param delay_params[] = {
    PARAM(power_args, at_time, P_STRING, .fallback = "now", .doc = "Minutes from now, or a time such as 23:00."),
};

static int run(struct call *call, const struct value *argv, struct value **ret, struct err *err)
{
    if (host_declare(call->host, effect_new(call->arena, &power_kind, "host", NULL, NULL), err) < 0)
        return -1;
    struct proc_result result;
    if (host_run_checked(call->host, &(struct proc_spec){ .argv = argv, .merge_stderr = true }, &result, err) < 0)
        return -1;
    *ret = value_string(call->arena, text_strip_end(call->arena, result.out->text));
    return 0;
}

/* The variant is the option letter. */
static int shut_down(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *time = ((const struct power_args *)bound)->at_time;
    if (*time == '-')
        return err_set_kind(err, ERR_USAGE, "'%s' is not a time", time);
    const char *option = arena_printf(call->arena, "-%c", call->function->variant);
    return run(call, WORDS(call->arena, "shutdown", option, text_equal(time, "0") ? "now" : time), ret, err);
}

/* The program has the function's name. */
static int stop(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return run(call, WORDS(call->arena, text_after(call->function->name, "system.")), ret, err);
}

static const struct function power_functions[] = {
    { "system.reboot", shut_down, SIGNATURE(power_args, delay_params), .variant = 'r', .doc = "Reboot the host." },
    { "system.shutdown", shut_down, SIGNATURE(power_args, delay_params), .variant = 'h', .doc = "Shut the host down." },
    { "system.poweroff", stop, .doc = "Power the host off now." },
    { "system.halt", stop, .doc = "Halt the host now." },
};
REGISTER_FUNCTIONS(power_functions);
