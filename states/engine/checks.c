/* onlyif, unless, creates and check_cmd. */
#include <sys/stat.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/exists.h"
#include "common/fs/place.h"
#include "states/core/function.h"
#include "states/engine/internal.h"
#include "states/facts/data.h"
#include "states/facts/grains/grains.h"
#include "states/host/policy/policy.h"

struct checker {
    struct job *job;
    struct arena *arena;
    const struct value *low;
    struct err *err;
};

static struct value *as_list(struct arena *arena, struct value *value)
{
    if (value_is(value, V_LIST))
        return value;
    struct value *list = list_new(arena);
    list_add(list, value);
    return list;
}

/* A check runs as the state's own command would. */
static void inherit_options(const struct checker *checker, struct value *options)
{
    static const char *const inherited[] = {
        "cwd", "runas", "env", "prepend_path", "timeout", "success_retcodes", "shell",
    };
    const struct value *excluded = dict_get(checker->low, "cmd_opts_exclude");
    for (size_t index = 0; index < ARRAY_LENGTH(inherited); index++) {
        const char *name = inherited[index];
        struct value *value = dict_get(checker->low, name);
        if (!value_is_none(value) && !value_is_text(excluded, name) && !list_contains_text(excluded, name))
            dict_set(options, name, value);
    }
}

static int run_command(const struct checker *checker, struct value *command, bool inherits, bool *ret)
{
    /* A shell succeeds at doing nothing, so a variable that rendered empty would decide in silence. */
    if (value_text(command) && !*text_strip(checker->arena, command->text))
        return err_set(checker->err, "the command is empty");
    struct value *options = dict_new(checker->arena);
    struct value *shell = job_grain(checker->job, "shell");
    struct value *retcode;
    dict_set(options, "cmd", command);
    dict_set_bool(options, "python_shell", true);
    dict_set_bool(options, "ignore_retcode", true);
    if (shell)
        dict_set(options, "shell", shell);
    if (inherits)
        inherit_options(checker, options);
    struct invocation invocation = { "cmd.retcode", NULL, options, ORIGIN_STATE };
    if (policy_check_command("a check", checker->err) < 0 ||
        function_call(checker->job, checker->arena, &invocation, &retcode, checker->err) < 0)
        return -1;
    if (checker->job->command_timed_out)
        return err_set(checker->err, "the command timed out, so it gave no answer");
    if (value_is(retcode, V_INT) && retcode->integer < 0)
        return err_set(checker->err, "the command was ended by signal %d, so it gave no answer",
                       (int)-retcode->integer);
    *ret = !value_truthy(retcode);
    return 0;
}

static int run_function(const struct checker *checker, const struct value *check, bool *ret)
{
    struct arena *arena = checker->arena;
    struct value *keywords = value_shallow_copy(arena, check);
    struct value *result;
    const struct value *name = dict_remove(keywords, "fun");
    const struct value *path = dict_remove(keywords, "get_return");
    struct value *given = dict_remove(keywords, "args");
    struct value *positional = list_new(arena);
    if (!value_is_none(given))
        list_extend(positional, as_list(arena, given));
    if (!name)
        return err_set(checker->err, "no `fun` argument");
    struct invocation invocation = { value_str(arena, name), positional, keywords, ORIGIN_STATE };
    /* A function such as cmd.run tells of its failure only through the job's code. */
    checker->job->retcode = RETCODE_OK;
    if (slots_fill(checker->job, arena, positional, checker->err) < 0 ||
        slots_fill(checker->job, arena, keywords, checker->err) < 0 ||
        function_call(checker->job, arena, &invocation, &result, checker->err) < 0)
        return -1;
    if (value_truthy(path))
        result = data_lookup(arena, result, path, NULL);
    *ret = checker->job->retcode == RETCODE_OK && value_truthy(result);
    return 0;
}

/* The state's user, shell or working folder may not exist, as when a build's folder went after the install. */
static int run_guard_command(const struct checker *checker, struct value *command, bool is_unless, bool *ret)
{
    if (run_command(checker, command, true, ret) == 0)
        return 0;
    if (checker->err->kind != ERR_MISSING)
        return -1;
    /* As in Salt: trees use `onlyif` to wait for just those. */
    if (!is_unless) {
        *ret = false;
        return 0;
    }
    /* Only the check itself can say that the work is done. */
    struct checker from_root = *checker;
    struct value *low = value_shallow_copy(checker->arena, checker->low);
    dict_set_string(low, "cwd", "/");
    from_root.low = low;
    err_clear(checker->err);
    return run_command(&from_root, command, true, ret);
}

static int run_guard(const struct checker *checker, struct value *check, bool is_unless, bool *ret)
{
    if (value_text(check))
        return run_guard_command(checker, check, is_unless, ret);
    if (value_is(check, V_DICT))
        return run_function(checker, check, ret);
    if (!value_is(check, V_BOOL))
        return err_set(checker->err, "a check must be a command, a mapping or a boolean, not this %s",
                       value_type_name(check));
    *ret = check->boolean;
    return 0;
}

/* Whether all checks under `keyword` hold. None is how templates say "no check", and leaves the state to run. */
static int all_hold(const struct checker *checker, const char *keyword, const char **comment, bool *holds_back)
{
    bool is_unless = text_equal(keyword, "unless");
    bool holds = true;
    const struct value *given = as_list(checker->arena, dict_get(checker->low, keyword));
    struct value *checks = list_new(checker->arena);
    LIST_EACH (check, given) {
        if (!value_is_none(check))
            list_add(checks, check);
    }
    LIST_EACH (check, checks) {
        if (run_guard(checker, check, is_unless, &holds) < 0)
            return err_note(checker->err, "%s", keyword);
        if (!holds)
            break;
    }
    *comment = arena_printf(checker->arena, "%s condition is %s", keyword, holds ? "true" : "false");
    /* `unless` holds the state back when all its checks hold, and `onlyif` when one does not. */
    *holds_back |= checks->length > 0 && holds == is_unless;
    return 0;
}

static int check_creates(const struct checker *checker, const char **comment, bool *holds_back)
{
    struct value *given = dict_get(checker->low, "creates");
    const struct value *paths = as_list(checker->arena, given);
    LIST_EACH (path, paths) {
        struct stat status;
        int exists = value_text(path) ? fs_exists(path->text, FS_FOLLOW, &status, checker->err) : 0;
        if (exists < 0)
            return err_note(checker->err, "creates");
        if (!exists) {
            *comment = "Creates files not found";
            return 0;
        }
    }
    *holds_back = true;
    if (value_text(given))
        *comment = arena_printf(checker->arena, "%s exists", given->text);
    else
        *comment = "All files in creates exist";
    return 0;
}

int checks_before(struct job *job, struct arena *arena, const struct value *low, const char **ret, struct err *err)
{
    static const char *const keywords[] = { "onlyif", "unless" };
    struct checker checker = { job, arena, low, err };
    struct value *comments = list_new(arena);
    bool holds_back = false;
    for (size_t index = 0; index < ARRAY_LENGTH(keywords); index++) {
        const char *comment;
        if (!dict_get(low, keywords[index]))
            continue;
        if (all_hold(&checker, keywords[index], &comment, &holds_back) < 0)
            return -1;
        list_add_string(comments, comment);
    }
    if (dict_get(low, "creates")) {
        const char *comment;
        if (check_creates(&checker, &comment, &holds_back) < 0)
            return -1;
        list_add_string(comments, comment);
    }
    *ret = holds_back ? text_join(arena, comments, "\n") : NULL;
    return 0;
}

int checks_after(struct job *job, struct arena *arena, const struct value *low, struct outcome *outcome,
                 struct err *err)
{
    struct checker checker = { job, arena, low, err };
    const struct value *commands = as_list(arena, dict_get(low, "check_cmd"));
    bool succeeded = true;
    for (size_t index = 0; index < commands->length && succeeded; index++) {
        if (run_command(&checker, commands->items[index], false, &succeeded) < 0)
            return err_note(err, "check_cmd");
    }
    /* As in Salt, the check has the last word, even over a state that failed. */
    if (succeeded) {
        outcome->verdict = VERDICT_OK;
        outcome->comment = "check_cmd determined the state succeeded";
    } else {
        outcome->verdict = VERDICT_FAILED;
        outcome->comment = "check_cmd determined the state failed";
    }
    return 0;
}
