#include "states/function.h"

#include "common/log.h"

/* The linker provides the section's bounds under these names. */
extern const struct registered_table *const tables_start[] __asm__("__start_pinch_functions") __attribute__((weak));
extern const struct registered_table *const tables_end[] __asm__("__stop_pinch_functions") __attribute__((weak));

const struct function *function_find(const char *name)
{
    return registry_find(tables_start, tables_end, name);
}

struct value *function_names(struct arena *arena)
{
    return registry_names(tables_start, tables_end, arena);
}

static int call_builtin(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                        struct err *err)
{
    const struct function *function = function_find(invocation->name);
    if (!function)
        return err_set_kind(err, ERR_UNAVAILABLE, "'%s' is not available.", invocation->name);

    struct binding binding;
    if (params_bind(arena, function->name, &function->signature, invocation->positional, invocation->keywords, &binding,
                    err) < 0)
        return -1;
    LIST_EACH (warning, binding.warnings)
        log_warning("%s", warning->text);

    struct host host = { .job = job, .arena = arena };
    struct call call = { .job = job, .arena = arena, .host = &host, .function = function };
    call.origin = invocation->origin;
    return function->run(&call, binding.args, ret, err);
}

int function_call(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                  struct err *err)
{
    if (job->call_depth >= FUNCTION_DEPTH_MAX)
        return err_set(err, "calling %s: functions call one another more than %d deep", invocation->name,
                       FUNCTION_DEPTH_MAX);
    struct value *result = value_null();
    job->call_depth++;
    int status = call_builtin(job, arena, invocation, &result, err);
    job->call_depth--;
    if (status < 0)
        return -1;
    *ret = result;
    return 0;
}
