/* supervisord.status, and the functions that each run one command of supervisorctl. */
#include "common/base/text.h"
#include "states/host/declare.h"
#include "states/modules/supervisord/supervisor.h"

struct function_args {
    const char *name;
    struct supervisor supervisor;
};

static int current_processes(struct call *call, const struct function_args *args, struct value **ret, struct err *err)
{
    const char *name;
    const char *text;
    if (supervisor_name(call->arena, args->name, &name, err) < 0 ||
        supervisor_status_text(call->job, call->arena, &args->supervisor, false, &text, err) < 0)
        return -1;
    *ret = supervisor_parse_status(call->arena, text, name);
    return 0;
}

static int supervisord_status(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (current_processes(call, bound, ret, err) < 0)
        return -1;
    DICT_EACH (process, *ret)
        dict_remove(process->value, "line");
    return 0;
}

static int supervisord_status_raw(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *processes;
    if (current_processes(call, bound, &processes, err) < 0)
        return -1;
    struct value *lines = list_new(call->arena);
    DICT_EACH (process, processes)
        list_add(lines, dict_get(process->value, "line"));
    *ret = value_string(call->arena, text_join(call->arena, lines, "\n"));
    return 0;
}

static int supervisord_reread(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct function_args *args = bound;
    const char *output;
    if (supervisor_reread(call->job, call->arena, &args->supervisor, &output, err) < 0)
        return -1;
    *ret = value_string(call->arena, output);
    return 0;
}

enum subject {
    OF_PROCESSES,
    OF_GROUP,
    OF_FILES,
};

/* The function's own name is supervisorctl's command. */
static int supervisord_command(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct function_args *args = bound;
    struct arena *arena = call->arena;
    const char *name;
    if (supervisor_name(arena, args->name, &name, err) < 0)
        return -1;
    if (call->function->variant != OF_PROCESSES && text_ends_with(name, ":"))
        name = supervisor_group(arena, name);
    struct effect *effect = supervisor_effect(arena, &args->supervisor, name);
    if (call->function->variant == OF_FILES)
        effect = supervisor_update_effect(arena, &args->supervisor);
    const char *verb = text_after(call->function->name, "supervisord.");
    const char *output;
    if (host_declare(call->host, effect, err) < 0 ||
        supervisor_run(call->host, &args->supervisor, verb, name, &output, err) < 0)
        return -1;
    *ret = value_string(arena, output);
    return 0;
}

static const struct param process_params[] = {
    PARAM(function_args, name, P_STRING, .fallback = "all", .doc = "The process, or a group followed by a colon."),
    PARAM_GROUP(function_args, supervisor, supervisor_params),
};

static const struct param group_params[] = {
    PARAM(function_args, name, P_STRING, .required = true, .doc = "The program or group."),
    PARAM_GROUP(function_args, supervisor, supervisor_params),
};

static const struct param reread_params[] = {
    PARAM_GROUP(function_args, supervisor, supervisor_params),
};

static const struct param update_params[] = {
    PARAM_GROUP(function_args, supervisor, supervisor_params),
    PARAM(function_args, name, P_STRING, .fallback = "all", .doc = "The program or group."),
};

static const struct function supervisord_functions[] = {
    { "supervisord.status", supervisord_status, .signature = SIGNATURE(function_args, process_params),
      .doc = "Give the state of supervisord's processes." },
    { "supervisord.status_raw", supervisord_status_raw, .signature = SIGNATURE(function_args, process_params),
      .doc = "Give the state of supervisord's processes as text." },
    { "supervisord.start", supervisord_command, .signature = SIGNATURE(function_args, process_params),
      .variant = OF_PROCESSES, .doc = "Start processes of supervisord." },
    { "supervisord.stop", supervisord_command, .signature = SIGNATURE(function_args, process_params),
      .variant = OF_PROCESSES, .doc = "Stop processes of supervisord." },
    { "supervisord.restart", supervisord_command, .signature = SIGNATURE(function_args, process_params),
      .variant = OF_PROCESSES, .doc = "Restart processes of supervisord." },
    { "supervisord.add", supervisord_command, .signature = SIGNATURE(function_args, group_params), .variant = OF_GROUP,
      .doc = "Put a program that supervisord has read into use." },
    { "supervisord.remove", supervisord_command, .signature = SIGNATURE(function_args, group_params),
      .variant = OF_GROUP, .doc = "Have supervisord forget a stopped program." },
    { "supervisord.reread", supervisord_reread, .signature = SIGNATURE(function_args, reread_params),
      .doc = "Have supervisord read its files, and tell what differs." },
    { "supervisord.update", supervisord_command, .signature = SIGNATURE(function_args, update_params),
      .variant = OF_FILES, .doc = "Have supervisord take up the changes of its files." },
};
REGISTER_FUNCTIONS(supervisord_functions);
