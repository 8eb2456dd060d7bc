/* publish.*: jobs for other minions and runners, as far as the master's `peer` and `peer_run` allow. */
#include "agent/config/arguments.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/job/upstream.h"

#define LOOK_SECONDS 0.1

enum {
    RETURNS_ONLY,
    FULL_DATA
};

struct publish_args {
    struct value *tgt, *arg;
    const char *fun, *tgt_type, *returner;
    int64_t timeout;
};

/* clang-format off */
#define FUN_AND_ARG PARAM(publish_args, fun, P_STRING, .required = true, .doc = "The function."), \
    PARAM(publish_args, arg, P_ANY, .doc = "Its argument, or a list of them.")
#define TIMEOUT PARAM(publish_args, timeout, P_INT, .fallback = "5", .doc = "Seconds to wait for returns.")
/* clang-format on */

static const struct param publish_params[] = {
    PARAM(publish_args, tgt, P_ANY, .required = true, .doc = "The minions."),
    FUN_AND_ARG,
    PARAM(publish_args, tgt_type, P_STRING, .alias = "expr_form", .fallback = "glob", .doc = "The kind of target."),
    PARAM(publish_args, returner, P_STRING, .fallback = "", .doc = "A returner for those minions."),
    TIMEOUT,
    PARAM_REFUSED(via_master, "a job asks the master that sent it"),
};
static const struct param runner_params[] = { FUN_AND_ARG, TIMEOUT };

static struct value *request_fields(struct arena *arena, const struct publish_args *args)
{
    struct value *fields = dict_new(arena);
    struct value *arg = value_is(args->arg, V_STRING) ? argument_type(arena, args->arg->text) : args->arg;
    dict_set_string(fields, "fun", args->fun);
    if (value_is(arg, V_LIST))
        dict_set(fields, "arg", arg);
    else if (value_is_none(arg))
        dict_child_list(fields, "arg");
    else
        list_add(dict_child_list(fields, "arg"), arg);
    dict_set_int(fields, "tmo", args->timeout);
    dict_child_list(fields, "no_parse");
    return fields;
}

static int await_returns(struct call *call, const struct value *published, int64_t seconds, struct value **ret,
                         struct err *err)
{
    struct upstream *upstream = call->job->upstream;
    struct value *fields = dict_new(call->arena);
    double deadline = clock_monotonic_seconds() + (double)seconds;
    dict_set(fields, "jid", dict_get(published, "jid"));
    for (;; clock_sleep(LOOK_SECONDS)) {
        if (upstream->ask(upstream, call->arena, "pub_ret", fields, ret, err) < 0)
            return -1;
        if (dict_length(*ret) >= list_length(dict_get(published, "minions")) || clock_monotonic_seconds() > deadline)
            return 0;
    }
}

static int publish_job(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct publish_args *args = bound;
    struct upstream *upstream = call->job->upstream;
    bool full = call->function->variant == FULL_DATA;
    *ret = dict_new(call->arena);
    if (!upstream->ask || text_starts_with(args->fun, "publish.")) {
        log_error("Not publishing %s: %s", args->fun,
                  upstream->ask ? "it would publish in turn" : "there is no master");
        return 0;
    }
    struct value *fields = request_fields(call->arena, args);
    struct value *published;
    struct value *returns;
    dict_set(fields, "tgt", args->tgt);
    dict_set_string(fields, "tgt_type", args->tgt_type);
    dict_set_string(fields, "ret", args->returner);
    dict_set_string(fields, "form", full ? "full" : "clean");
    if (upstream->ask(upstream, call->arena, "minion_pub", fields, &published, err) < 0)
        return -1;
    if (!dict_get(published, "jid"))
        return err_set(err, "The master did not publish %s: see its `peer` setting", args->fun);
    if (await_returns(call, published, args->timeout, &returns, err) < 0)
        return -1;
    DICT_EACH (minion, returns)
        dict_put(*ret, minion->key,
                 full || !dict_get(minion->value, "ret") ? minion->value : dict_get(minion->value, "ret"));
    return 0;
}

static int publish_runner(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct upstream *upstream = call->job->upstream;
    *ret = value_string(call->arena, "No access to master. If using salt-call with --local, please remove.");
    if (!upstream->ask)
        return 0;
    return upstream->ask(upstream, call->arena, "minion_runner", request_fields(call->arena, bound), ret, err);
}

static const struct function publish_functions[] = {
    { "publish.publish", publish_job, SIGNATURE(publish_args, publish_params), .variant = RETURNS_ONLY,
      .doc = "Run a function on other minions." },
    { "publish.full_data", publish_job, SIGNATURE(publish_args, publish_params), .variant = FULL_DATA,
      .doc = "The same, with all that the master knows of each return." },
    { "publish.runner", publish_runner, SIGNATURE(publish_args, runner_params), .doc = "Run a runner on the master." },
};
REGISTER_FUNCTIONS(publish_functions);
