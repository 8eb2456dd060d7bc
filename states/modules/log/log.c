/* log.*: lines in the minion's log, mostly from templates. */
#include "common/base/log.h"
#include "common/base/repr.h"
#include "states/core/function.h"

struct log_args {
    struct value *message;
};

static const struct param log_params[] = {
    PARAM(log_args, message, P_ANY, .required = true, .doc = "What to log."),
};

static int log_message(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct log_args *args = bound;
    enum log_level level = (enum log_level)call->function->variant;
    if (log_enabled(level))
        log_at(level, "%s", value_as_written(call->arena, args->message));
    *ret = value_bool(true);
    return 0;
}

static const struct function log_functions[] = {
    { "log.debug", log_message, SIGNATURE(log_args, log_params), "Log at level debug.", .variant = LEVEL_DEBUG },
    { "log.info", log_message, SIGNATURE(log_args, log_params), "Log at level info.", .variant = LEVEL_INFO },
    { "log.warning", log_message, SIGNATURE(log_args, log_params), "Log a warning.", .variant = LEVEL_WARNING },
    { "log.error", log_message, SIGNATURE(log_args, log_params), "Log an error.", .variant = LEVEL_ERROR },
    { "log.exception", log_message, SIGNATURE(log_args, log_params), "Log an error.", .variant = LEVEL_ERROR },
    { "log.critical", log_message, SIGNATURE(log_args, log_params), "Log at level critical.",
      .variant = LEVEL_CRITICAL },
};
REGISTER_FUNCTIONS(log_functions);

static const struct module log_modules[] = {
    { "log", .files = { { .name = "logmod" } } },
};
REGISTER_MODULES(log_modules);
