/* Running a server's own control program, and reporting what it said. */
#include "states/kit/signal_tool.h"

#include "common/base/text.h"
#include "states/kit/tool.h"

static const struct kind signal_kind = { .name = "server_signal", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(signal_kind);

static struct value *report(struct call *call, const struct value *argv, const struct proc_result *result)
{
    struct arena *arena = call->arena;
    if (result->status != 0)
        call->job->retcode = RETCODE_FAILED;
    else if (result->out->length == 0 && result->err->length == 0)
        return value_printf(arena, "Command: \"%s\" completed successfully!", text_join(arena, argv, " "));
    return value_string(arena, text_strip(arena, tool_complaint(arena, result)));
}

int signal_tool_send(struct call *call, const char *server, const struct value *argv, struct value **ret,
                     struct err *err)
{
    struct proc_result result;
    if (host_declare(call->host, effect_new(call->arena, &signal_kind, server, NULL, NULL), err) < 0 ||
        host_run(call->host, &(struct proc_spec){ .argv = argv }, &result, err) < 0)
        return -1;
    *ret = report(call, argv, &result);
    return 0;
}

int signal_tool_ask(struct call *call, const struct value *argv, struct value **ret, struct err *err)
{
    struct proc_result result;
    if (host_query(call->job, call->arena, &(struct proc_spec){ .argv = argv }, &result, err) < 0)
        return -1;
    *ret = report(call, argv, &result);
    return 0;
}
