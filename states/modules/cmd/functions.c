/* cmd.*: the execution functions. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/facts/command_globs.h"
#include "states/host/policy/policy.h"
#include "states/host/spawn.h"
#include "states/modules/cmd/command.h"

enum variant {
    RUN,
    SHELL,
    RUN_ALL,
    RUN_STDOUT,
    RUN_STDERR,
    RETCODE,
    RUN_BG
};

struct run_args {
    struct command command;
    struct value *cmd;
    struct optional_bool python_shell;
};

#define NO_ROOT_PARAM PARAM_REFUSED(root, "Salt would run it on the host itself; use cmd.run_chroot")

static const struct param run_params[] = {
    PARAM(run_args, cmd, P_ANY, .required = true, .doc = "The command: a line, or a list of words."),
    PARAM_GROUP(run_args, command, command_leading_params),
    PARAM(run_args, python_shell, P_OPTIONAL_BOOL,
          .doc = "Run the line in a shell. By default a job does, and a template does not."),
    PARAM_GROUP(run_args, command, command_trailing_params),
    NO_ROOT_PARAM,
    PARAM_EXTRAS_IGNORED,
};

static const struct param shell_params[] = {
    PARAM(run_args, cmd, P_ANY, .required = true, .doc = "The command line."),
    PARAM_GROUP(run_args, command, command_leading_params),
    PARAM_GROUP(run_args, command, command_trailing_params),
    PARAM(run_args, python_shell, P_OPTIONAL_BOOL, .doc = "False runs the line without a shell after all."),
    NO_ROOT_PARAM,
    PARAM_EXTRAS_IGNORED,
};

static const struct param chroot_params[] = {
    PARAM_NAMED(run_args, command.root, "root", P_ABS_PATH, .required = true, .doc = "The folder that becomes /."),
    PARAM(run_args, cmd, P_ANY, .required = true, .doc = "The command line, for the shell of that system."),
    PARAM_GROUP(run_args, command, command_leading_params),
    PARAM_IGNORED(python_shell, "the command always gets a shell"),
    PARAM_NAMED(run_args, command.binds, "binds", P_LIST, .doc = "Folders of the host to show there."),
    PARAM_GROUP(run_args, command, command_trailing_params),
    PARAM_EXTRAS_IGNORED,
};

/* Salt's own lists, which it applies to direct calls only. */
static int check_permitted(const struct call *call, const struct value *cmd, struct err *err)
{
    if (call->origin != ORIGIN_USER)
        return 0;
    return command_globs_check(call->job, command_line(call->arena, cmd), err);
}

static struct value *answer(struct call *call, const struct command *command, const struct command_result *result)
{
    if (call->origin != ORIGIN_TEMPLATE && !command->ignore_retcode)
        call->job->retcode = (int)result->retcode;
    struct value *whole = command_result_value(call->arena, result);
    switch (call->function->variant) {
    case RUN_ALL:
        return whole;
    case RUN_STDERR:
        return result->err;
    case RETCODE:
        return dict_get(whole, "retcode");
    case RUN_BG:
        whole = dict_new(call->arena);
        dict_set_int(whole, "pid", result->pid);
        return whole;
    default:
        return result->out;
    }
}

static int give_answer(struct call *call, const struct command *command, const struct command_result *result,
                       struct value **ret, struct err *err)
{
    enum variant variant = call->function->variant;
    bool gives_out = variant != RUN_STDERR && variant != RETCODE;
    bool gives_err = variant == RUN_STDERR || variant == RUN_ALL;
    if ((gives_out && result->out_is_cut) || (gives_err && result->err_is_cut))
        return command_refuse_cut(result, err);
    *ret = answer(call, command, result);
    return 0;
}

static int cmd_run(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct run_args *args = bound;
    enum variant variant = call->function->variant;
    struct command command = args->command;
    if (call->origin == ORIGIN_STATE && !value_text(args->cmd) && !value_is(args->cmd, V_LIST))
        return err_set_kind(err, ERR_USAGE,
                            "The command %s is not formed as a string, but is a %s. It may need to be quoted.",
                            value_str(call->arena, args->cmd), value_type_name(args->cmd));
    command.cmd = args->cmd;
    command.bg |= variant == RUN_BG;
    command.python_shell = args->python_shell;
    if (!command.python_shell.set)
        command.python_shell.value =
            variant == SHELL || call->origin == ORIGIN_USER || !dict_flag(call->job->opts, "cmd_safe", true);
    struct command_result result;
    bool merge_stderr = variant == RUN || variant == SHELL || variant == RETCODE;
    if (check_permitted(call, command.cmd, err) < 0 ||
        command_run(call->host, &command, merge_stderr, &result, err) < 0)
        return -1;
    if (command.raise_err && !command.ignore_retcode && result.retcode != 0)
        return err_set(err, "%s", result.out->text);
    return give_answer(call, &command, &result, ret, err);
}

struct script_args {
    struct command command;
    const char *source;
    struct value *args;
    struct value *keywords;
    struct optional_bool python_shell;
};

static const struct param script_params[] = {
    PARAM(script_args, source, P_STRING, .required = true, .doc = "The script: a salt:// or web address, or a path."),
    PARAM(script_args, args, P_ANY, .doc = "Its arguments: a line, or a list of words."),
    PARAM_GROUP(script_args, command, command_leading_params),
    PARAM(script_args, python_shell, P_OPTIONAL_BOOL, .doc = "Run a script that has no #! line with `shell`."),
    PARAM_GROUP(script_args, command, command_trailing_params),
    NO_ROOT_PARAM,
    PARAM(script_args, keywords, P_KEYWORDS, .doc = "Variables for the template, also as a mapping named context."),
};

static int cmd_script(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct script_args *args = bound;
    struct command command = args->command;
    command.python_shell.value = args->python_shell.set ? args->python_shell.value : call->origin == ORIGIN_USER;
    if (call->function->variant == RETCODE && !command.template)
        command.template = "jinja";
    struct script script = { .source = args->source, .args = args->args, .context = args->keywords };
    dict_update(script.context, dict_get(args->keywords, "context"));
    struct command_result result;
    if (check_permitted(call, value_string(call->arena, args->source), err) < 0)
        return -1;
    if (script_run(call->host, &script, &command, &result, err) == 0)
        return give_answer(call, &command, &result, ret, err);
    if (err->kind != ERR_MISSING)
        return -1;
    *ret = call->function->variant == RETCODE ? value_int(call->arena, 1) : script_missing_value(call->arena);
    return 0;
}

struct code_args {
    struct command command;
    const char *lang;
    const char *code;
    struct value *args;
};

static const struct param code_params[] = {
    PARAM(code_args, lang, P_STRING, .required = true, .doc = "The interpreter, such as perl."),
    PARAM(code_args, code, P_STRING, .required = true, .doc = "The program."),
    PARAM_GROUP(code_args, command, command_leading_params),
    PARAM(code_args, args, P_ANY, .doc = "Its arguments: one word, or a list."),
    PARAM_GROUP(code_args, command, command_trailing_params),
    PARAM_EXTRAS_IGNORED,
};

static int cmd_exec_code(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct code_args *args = bound;
    struct command_result result;
    if (check_permitted(call, value_string(call->arena, args->lang), err) < 0 ||
        script_run_code(call->host, args->lang, value_string(call->arena, args->code), args->args, &args->command,
                        &result, err) < 0)
        return -1;
    return give_answer(call, &args->command, &result, ret, err);
}

struct which_args {
    const char *cmd;
};

static const struct param which_params[] = {
    PARAM(which_args, cmd, P_STRING, .required = true, .doc = "The program's name."),
};

static int cmd_which(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct which_args *args = bound;
    *ret = value_string_or_null(call->arena, proc_which(call->arena, args->cmd));
    return 0;
}

static int cmd_has_exec(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct which_args *args = bound;
    *ret = value_bool(proc_which(call->arena, args->cmd) != NULL);
    return 0;
}

struct which_bin_args {
    struct value *cmds;
};

static const struct param which_bin_params[] = {
    PARAM(which_bin_args, cmds, P_LIST, .required = true, .doc = "Names of programs, in order of preference."),
};

static int cmd_which_bin(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct which_bin_args *args = bound;
    LIST_EACH (name, args->cmds) {
        if (value_is_none(*ret))
            *ret = value_string_or_null(call->arena, proc_which(call->arena, value_str(call->arena, name)));
    }
    return 0;
}

static const struct function cmd_functions[] = {
    { "cmd.run", cmd_run, SIGNATURE(run_args, run_params), .variant = RUN,
      .doc = "Run a command and return its output and errors as one text." },
    { "cmd.shell", cmd_run, SIGNATURE(run_args, shell_params), .variant = SHELL,
      .doc = "Like cmd.run, but in a shell whoever calls it." },
    { "cmd.run_all", cmd_run, SIGNATURE(run_args, run_params), .variant = RUN_ALL,
      .doc = "Run a command and return its pid, retcode, stdout and stderr." },
    { "cmd.run_stdout", cmd_run, SIGNATURE(run_args, run_params), .variant = RUN_STDOUT,
      .doc = "Run a command and return its standard output." },
    { "cmd.run_stderr", cmd_run, SIGNATURE(run_args, run_params), .variant = RUN_STDERR,
      .doc = "Run a command and return its standard error." },
    { "cmd.retcode", cmd_run, SIGNATURE(run_args, run_params), .variant = RETCODE,
      .doc = "Run a command and return its exit code." },
    { "cmd.run_bg", cmd_run, SIGNATURE(run_args, run_params), .variant = RUN_BG,
      .doc = "Start a command and return its pid." },
    { "cmd.run_chroot", cmd_run, SIGNATURE(run_args, chroot_params), .variant = RUN_ALL,
      .doc = "Run a command below another root, with /dev, /proc and /sys, and return what cmd.run_all does." },
    { "cmd.exec_code", cmd_exec_code, SIGNATURE(code_args, code_params), .variant = RUN_STDOUT,
      .doc = "Run a piece of code with an interpreter, and return its standard output." },
    { "cmd.exec_code_all", cmd_exec_code, SIGNATURE(code_args, code_params), .variant = RUN_ALL,
      .doc = "Like cmd.exec_code, but return what cmd.run_all does." },
    { "cmd.script", cmd_script, SIGNATURE(script_args, script_params), .variant = RUN_ALL,
      .doc = "Fetch a script, run it, and return what cmd.run_all does." },
    { "cmd.script_retcode", cmd_script, SIGNATURE(script_args, script_params), .variant = RETCODE,
      .doc = "Fetch a script, render it with Jinja, run it, and return its exit code." },
    { "cmd.which", cmd_which, SIGNATURE(which_args, which_params), .doc = "Return a program's path, or None." },
    { "cmd.which_bin", cmd_which_bin, SIGNATURE(which_bin_args, which_bin_params),
      .doc = "Return the path of the first program that exists, or None." },
    { "cmd.has_exec", cmd_has_exec, SIGNATURE(which_args, which_params), .doc = "Return whether a program exists." },
};
REGISTER_FUNCTIONS(cmd_functions);

static const struct module cmd_modules[] = {
    { "cmd", .files = { { .name = "cmdmod" } } },
};
REGISTER_MODULES(cmd_modules);
