/* cmd.*: the states. */
#include <pwd.h>
#include <sys/stat.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/json.h"
#include "common/fs/place.h"
#include "common/proc/proc.h"
#include "common/text/shell.h"
#include "states/core/state.h"
#include "states/host/spawn.h"
#include "states/modules/cmd/command.h"

enum variant {
    COMMAND,
    SCRIPT
};

struct cmd_args {
    struct command command;
    const char *name;
    const char *source;
    const char *user;
    struct value *stateful;
    struct value *args;
    struct value *context;
    struct value *defaults;
    struct value *keywords;
    bool ignore_timeout;
};

static const struct param shared_params[] = {
    PARAM(cmd_args, stateful, P_ANY,
          .doc = "Read changed= and comment= from the output. `[{test_name: CMD}]` names a command for dry runs."),
    PARAM(cmd_args, user, P_STRING, .doc = "Has no effect, as in Salt, and gives a warning: use runas."),
    PARAM(cmd_args, ignore_timeout, P_BOOL, .doc = "Count running out of time as success."),
};

static const struct param run_params[] = {
    PARAM(cmd_args, name, P_STRING, .required = true, .doc = "The command line, for a shell."),
    PARAM_GROUP(cmd_args, command, command_leading_params),
    PARAM_GROUP(cmd_args, command, command_trailing_params),
    PARAM_GROUP(cmd_args, command, shared_params),
    PARAM_NAMED(cmd_args, command.root, "root", P_STRING, .doc = "Run it below this folder, as cmd.run_chroot does."),
    PARAM_NAMED(cmd_args, command.binds, "binds", P_LIST, .doc = "Folders of the host to show below root."),
    PARAM_IGNORED(python_shell, "a state always uses a shell"),
    PARAM_EXTRAS_IGNORED,
};

static const struct param script_params[] = {
    PARAM(cmd_args, name, P_STRING, .required = true, .doc = "The script's source, then its arguments."),
    PARAM(cmd_args, source, P_STRING, .doc = "The script: a salt:// or web address, or a path."),
    PARAM(cmd_args, args, P_ANY, .doc = "Its arguments: a line, or a list of words."),
    PARAM(cmd_args, context, P_DICT, .doc = "Variables for the template."),
    PARAM(cmd_args, defaults, P_DICT, .doc = "Variables for the template, which context overrides."),
    PARAM_GROUP(cmd_args, command, command_leading_params),
    PARAM_GROUP(cmd_args, command, command_trailing_params),
    PARAM_GROUP(cmd_args, command, shared_params),
    PARAM_REFUSED(root, "Salt would run the script on the host itself; use cmd.run"),
    PARAM(cmd_args, keywords, P_KEYWORDS, .doc = "More variables for the template."),
};

/* shared_params fill the whole struct, through the group at its start. */
_Static_assert(offsetof(struct cmd_args, command) == 0, "command comes first");

static int parse_pairs(struct arena *arena, const char *line, struct value **ret, struct err *err)
{
    struct value *words;
    struct value *pairs = dict_new(arena);
    if (shell_split(arena, line, &words, err) < 0)
        return -1;
    LIST_EACH (word, words) {
        const char *equals = strchr(word->text, '=');
        if (!equals)
            return -1;
        dict_set_string(pairs, arena_copy(arena, word->text, (size_t)(equals - word->text)), equals + 1);
    }
    *ret = pairs;
    return 0;
}

static int parse_changed(struct arena *arena, const struct value *changed, bool *ret, struct err *err)
{
    const char *word = changed ? text_lower(arena, value_str(arena, changed)) : "no";
    *ret = text_equal(word, "true") || text_equal(word, "yes") || text_equal(word, "1");
    if (!*ret && !text_equal(word, "false") && !text_equal(word, "no") && !text_equal(word, "0"))
        return err_set(err, "Failed parsing boolean value: %s", value_str(arena, changed));
    return 0;
}

/* A stateful command reports for itself: in a JSON object, or in name=value pairs on its last line. */
static int take_report(struct plan *plan, const struct command_result *result, const char **comment, struct err *err)
{
    struct arena *arena = plan->arena;
    struct value *ran = plan->changes;
    struct value *report;
    const char *out = result->out->text;
    const char *rest = "";
    *comment = *out ? "" : result->err->text;
    if (json_decode(arena, out, result->out->length, "the output", &report, err) < 0) {
        const char *newline = strrchr(out, '\n');
        if (parse_pairs(arena, newline ? newline + 1 : out, &report, err) < 0)
            return err_set(err, "Failed parsing script output! Stdout must be JSON or a line of name=value pairs.");
        rest = arena_copy(arena, out, newline ? (size_t)(newline - out) : 0);
    }
    plan->changes = dict_new(arena);
    if (!value_is(report, V_DICT))
        return err_set(err, "script JSON output must be a JSON object (e.g., {})!");
    bool changed;
    if (parse_changed(arena, dict_get(report, "changed"), &changed, err) < 0)
        return -1;
    if (dict_get(report, "comment"))
        *comment = value_str(arena, dict_remove(report, "comment"));
    if (changed) {
        dict_update(ran, report);
        dict_set_string(ran, "stdout", rest);
        plan->changes = ran;
    }
    return 0;
}

static int run_as_script(struct host *host, struct plan *plan, const struct cmd_args *args, const char *name,
                         const struct command *command, struct command_result *ret, struct err *err)
{
    struct script script = { .source = args->source, .args = args->args, .context = dict_new(plan->arena) };
    const char *space = strchr(name, ' ');
    if (!script.source)
        script.source = arena_copy(plan->arena, name, strcspn(name, " "));
    if (!value_truthy(script.args) && space)
        script.args = value_string(plan->arena, space + 1);
    dict_update(script.context, args->keywords);
    dict_update(script.context, args->defaults);
    dict_update(script.context, args->context);
    if (script_run(host, &script, command, ret, err) == 0)
        return 0;
    if (err->kind != ERR_MISSING)
        return -1;
    plan->changes = script_missing_value(plan->arena);
    return err_set(err, "Unable to cache script %s from saltenv '%s'", script.source, command->saltenv);
}

/* Salt quotes a script and a command differently. */
static const char *comment_on(const struct plan *plan, const char *name, const char *verb)
{
    char quote = plan->state->variant == SCRIPT ? '\'' : '"';
    return arena_printf(plan->arena, "Command %c%s%c %s", quote, name, quote, verb);
}

static bool is_stateful(const struct cmd_args *args)
{
    return value_is(args->stateful, V_LIST) || (value_is(args->stateful, V_BOOL) && args->stateful->boolean);
}

static int execute(struct host *host, struct step *step, const char *name, struct err *err)
{
    const struct cmd_args *args = step->data;
    struct plan *plan = step->plan;
    struct command command = command_without_blanks(&args->command);
    command.cmd = value_string(plan->arena, name);
    command.python_shell.value = true;
    if (!command.saltenv)
        command.saltenv = plan_saltenv(plan);
    struct stat status;
    if (command.cwd && (!fs_peek(command.cwd, FS_FOLLOW, &status) || !S_ISDIR(status.st_mode)))
        return err_set(err, "Desired working directory \"%s\" is not available", command.cwd);

    struct command_result result;
    int ran;
    if (plan->state->variant == SCRIPT)
        ran = run_as_script(host, plan, args, name, &command, &result, err);
    else
        ran = command_run(host, &command, false, &result, err);
    if (ran < 0)
        return -1;
    if (result.timed_out && args->ignore_timeout)
        result.retcode = 0;
    plan->changes = command_result_value(plan->arena, &result);
    dict_remove(plan->changes, "comment");
    if (command.bg)
        dict_set(plan->changes, "retcode", value_null());
    const char *comment = comment_on(plan, name, "run");
    /* The results of a run that a template or module started are data to that caller. */
    bool is_nested = plan->job->call_depth > 1;
    if ((result.out_is_cut && (is_stateful(args) || is_nested)) || (result.err_is_cut && is_nested)) {
        dict_remove(plan->changes, "stdout");
        dict_remove(plan->changes, "stderr");
        return command_refuse_cut(&result, err);
    }
    if (result.out_is_cut || result.err_is_cut)
        plan_warn(plan, "The command's output was cut at %zu MiB", PROC_OUTPUT_MAX >> 20);
    if (is_stateful(args) && take_report(plan, &result, &comment, err) < 0)
        return -1;
    step->comment = step->dry_comment = comment;
    if (result.retcode != 0 && result.circumstances)
        return err_set(err, "%s\n%s", comment, result.circumstances);
    if (result.retcode != 0)
        return err_set(err, "%s", comment);
    return 0;
}

static int run_step(struct host *host, struct step *step, struct err *err)
{
    const struct cmd_args *args = step->data;
    return execute(host, step, args->name, err);
}

static const char *test_name(const struct cmd_args *args)
{
    return dict_text(list_at(args->stateful, 0), "test_name", NULL);
}

static int run_test_step(struct host *host, struct step *step, struct err *err)
{
    if (execute(host, step, test_name(step->data), err) < 0)
        return -1;
    if (dict_length(step->plan->changes) == 0)
        step->plan->dry_verdict = VERDICT_OK;
    return 0;
}

static bool is_own_user(const char *name)
{
    const struct passwd *account = getpwnam(name);
    return account && account->pw_uid == geteuid();
}

static int plan_run(struct plan *plan, const void *bound, struct err *err)
{
    const struct cmd_args *args = bound;
    const struct value *env = args->command.env;
    if (!value_is_none(env) && !value_is(env, V_LIST) && !value_is(env, V_DICT))
        return err_set(err, "Invalidly-formatted 'env' parameter. See documentation.");
    bool has_runas = !text_is_empty(args->command.runas) || spawn_scope(plan->job)->user;
    if (!text_is_empty(args->user) && !has_runas && !text_equal(args->user, "root") && !is_own_user(args->user))
        plan_warn(plan, "%s ignores 'user', as Salt does: use 'runas' to run as %s", plan->state->name, args->user);
    struct step *step = plan_step(plan, effect_new(plan->arena, &command_kind, args->name, NULL, NULL), run_step, args);
    if (test_name(args)) {
        step->dry_action = run_test_step;
    } else if (!is_stateful(args)) {
        step->dry_comment = comment_on(plan, args->name, "would have been executed");
        step->dry_changes = dict_new(plan->arena);
        if (plan->state->variant == COMMAND)
            dict_set_string(step->dry_changes, "cmd", args->name);
    }
    return 0;
}

static int plan_nothing(struct plan *plan, const void *bound, struct err *err)
{
    return 0;
}

static const struct state cmd_states[] = {
    { "cmd.run", plan_run, plan_run, SIGNATURE(cmd_args, run_params), .variant = COMMAND, .manages = &command_kind,
      .doc = "Run a command." },
    { "cmd.wait", plan_nothing, plan_run, SIGNATURE(cmd_args, run_params), .variant = COMMAND, .manages = &command_kind,
      .doc = "Run a command when a watched state changes." },
    { "cmd.watch", plan_nothing, plan_run, SIGNATURE(cmd_args, run_params), .variant = COMMAND,
      .manages = &command_kind, .doc = "The same as cmd.wait." },
    { "cmd.script", plan_run, plan_run, SIGNATURE(cmd_args, script_params), .variant = SCRIPT, .manages = &command_kind,
      .doc = "Fetch a script and run it." },
    { "cmd.wait_script", plan_nothing, plan_run, SIGNATURE(cmd_args, script_params), .variant = SCRIPT,
      .manages = &command_kind, .doc = "Fetch a script and run it when a watched state changes." },
};
REGISTER_STATES(cmd_states);
