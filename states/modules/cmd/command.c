/* Turning Salt's arguments for a command into a process, and its output into a result. */
#include "states/modules/cmd/command.h"

#include <inttypes.h>
#include <pwd.h>
#include <sys/stat.h>

#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/place.h"
#include "common/fs/stall.h"
#include "common/os/environment.h"
#include "common/text/encoding.h"
#include "common/text/shell.h"
#include "states/engine/run.h"
#include "states/host/spawn.h"
#include "states/kit/steps.h"
#include "states/tree/render/render.h"

static bool is_folder(const char *path)
{
    struct stat status;
    return fs_peek(path, FS_FOLLOW, &status) && S_ISDIR(status.st_mode);
}

static const char *home_folder(struct arena *arena, const char *user)
{
    const char *home = user ? NULL : environment_get("HOME");
    if (!home) {
        const struct passwd *entry = user ? getpwnam(user) : getpwuid(geteuid());
        home = entry ? arena_strdup(arena, entry->pw_dir) : "/";
    }
    return home[0] == '/' && is_folder(home) && fs_access(home, R_OK) == 0 ? home : "/";
}

static int render_in_place(struct host *host, const struct command *command, struct value **text, struct err *err)
{
    struct render_source source = { .text = *text, .saltenv = command->saltenv ? command->saltenv : "base" };
    if (value_text(*text) && render_text(host->job, host->arena, command->template, &source, text, err) < 0)
        return err_note(err, "Failed to execute cmd with error");
    return 0;
}

struct command command_without_blanks(const struct command *given)
{
    struct command command = *given;
    const char **texts[] = { &command.cwd,          &command.runas,    &command.group, &command.shell,
                             &command.prepend_path, &command.template, &command.root };
    for (size_t index = 0; index < ARRAY_LENGTH(texts); index++)
        *texts[index] = text_if_given(*texts[index]);
    return command;
}

const char *command_line(struct arena *arena, const struct value *cmd)
{
    if (value_is(cmd, V_LIST))
        return text_join(arena, cmd, " ");
    return value_as_written(arena, cmd);
}

/* Fills in the defaults, and renders. */
static int resolve(struct host *host, struct command *command, struct err *err)
{
    if (!command->runas)
        command->runas = spawn_scope(host->job)->user;
    if (!command->cwd)
        command->cwd = home_folder(host->arena, command->root ? NULL : command->runas);
    if (!command->shell)
        command->shell = environment_get("SHELL");
    if (text_is_empty(command->shell))
        command->shell = "/bin/sh";
    if (!proc_which(host->arena, command->shell))
        return err_set_kind(err, ERR_MISSING, "The shell %s is not available", command->shell);
    if (command->template) {
        struct value *cwd = value_string(host->arena, command->cwd);
        if (render_in_place(host, command, &command->cmd, err) < 0 || render_in_place(host, command, &cwd, err) < 0)
            return -1;
        command->cwd = cwd->text;
    }
    if (command->cwd[0] != '/' || !is_folder(command->cwd))
        return err_set_kind(err, ERR_MISSING, "Specified cwd '%s' either not absolute or does not exist", command->cwd);
    return 0;
}

static int make_argv(struct arena *arena, const struct command *command, const struct value **ret, struct err *err)
{
    struct value *words = command->cmd;
    if (!value_is(words, V_LIST)) {
        struct value *line = value_text(words) ? words : value_string(arena, value_as_written(arena, words));
        if (command->python_shell.value) {
            words = list_of_strings(arena, command->shell, "-c", NULL);
            list_add(words, line);
        } else if (shell_split(arena, line->text, &words, err) < 0) {
            return err_note(err, "splitting the command into words");
        }
    }
    *ret = words;
    return 0;
}

static int make_spec(struct host *host, struct command command, struct proc_spec *spec, struct err *err)
{
    struct arena *arena = host->arena;
    if (command.root && command_enter_root(arena, &command, err) < 0)
        return -1;
    spec->cwd = command.cwd;
    spec->user = command.runas;
    spec->group = command.group;
    spec->prepend_path = command.prepend_path;
    spec->clean_env = command.clean_env;
    spec->background = command.bg;
    if (command.input) {
        const char *input = command.input;
        if (!command.stdin_raw_newlines)
            input = text_replace(arena, input, "\\n", "\n");
        spec->input = value_string(arena, input);
    }
    const char *timeout = value_truthy(command.timeout) ? value_str(arena, command.timeout) : "0";
    if (!text_to_float(timeout, &spec->timeout) || !(spec->timeout >= 0))
        return err_set(err, "Error: timeout %s must be a number", timeout);
    int64_t mask = 0;
    if (command.umask && (!text_to_int(command.umask, 8, &mask) || mask < 0 || mask > 0777))
        return err_set(err, "Invalid umask: '%s'", command.umask);
    spec->set_umask = command.umask != NULL;
    spec->umask = (mode_t)mask;
    if (make_argv(arena, &command, &spec->argv, err) < 0)
        return -1;
    struct value *env;
    if (command_environment(host, &command, command.shell, &env, err) < 0)
        return -1;
    spec->env = env;
    return 0;
}

/* A list, or a text with commas, as a list of strings. */
static struct value *as_strings(struct arena *arena, const struct value *given)
{
    struct value *items = list_new(arena);
    if (value_is(given, V_LIST)) {
        LIST_EACH (item, given)
            list_add_string(items, value_as_written(arena, item));
    } else if (!value_is_none(given)) {
        const struct value *parts = text_split(arena, value_as_written(arena, given), ",");
        LIST_EACH (part, parts)
            list_add_string(items, text_strip(arena, part->text));
    }
    return items;
}

static int parse_retcodes(struct arena *arena, const struct value *given, struct value **ret, struct err *err)
{
    struct value *codes = as_strings(arena, given);
    LIST_EACH (code, codes) {
        int64_t number;
        if (!text_to_int(code->text, 10, &number))
            return err_set(err, "success_retcodes must be a list of integers");
        list_set(codes, code_index, value_int(arena, number));
    }
    *ret = codes;
    return 0;
}

static bool mentions_any(struct arena *arena, const struct value *output, const struct value *given)
{
    const struct value *texts = as_strings(arena, given);
    LIST_EACH (text, texts) {
        if (memmem(output->text, output->length, text->text, text->length))
            return true;
    }
    return false;
}

/* Output that is not in the named encoding stays as it is. */
static const struct value *recode(struct arena *arena, const struct value *output, const char *encoding)
{
    struct err err = { .arena = arena };
    struct value *text;
    if (encoding_decode(arena, encoding, output, &text, &err) == 0)
        return text;
    log_warning("The command's output is read as UTF-8: %s", err.text);
    return output;
}

static struct value *decode(struct arena *arena, const struct command *command, const struct value *output,
                            uint64_t dropped, bool *is_cut)
{
    if (command->output_encoding)
        output = recode(arena, output, command->output_encoding);
    size_t length = output->length;
    while (command->rstrip && length > 0 && output->text[length - 1] &&
           strchr(TEXT_WHITESPACE, output->text[length - 1]))
        length--;
    struct buf text = { .arena = arena };
    /* Repair makes three bytes of one, and two such streams would be more than a master takes. */
    size_t taken = 0;
    while (taken < length && text.length < PROC_OUTPUT_MAX) {
        uint32_t character = utf8_next(output->text, length, &taken);
        utf8_add(&text, utf8_is_stray_byte(character) ? UTF8_REPLACEMENT : character);
    }
    dropped += length - taken;
    *is_cut = dropped > 0;
    if (*is_cut)
        buf_printf(&text, "\n[output cut at %zu MiB: %" PRIu64 " more bytes were dropped]", PROC_OUTPUT_MAX >> 20,
                   dropped);
    return buf_value(&text);
}

/* Only the first word is logged, since arguments may hold secrets. */
static const char *first_word(struct arena *arena, const struct value *cmd)
{
    const char *text = value_as_written(arena, list_length(cmd) > 0 ? list_at(cmd, 0) : cmd);
    text += strspn(text, TEXT_WHITESPACE);
    return arena_copy(arena, text, strcspn(text, TEXT_WHITESPACE "="));
}

static void log_result(struct arena *arena, const struct command *command, const struct command_result *result)
{
    enum log_level level = LEVEL_DEBUG;
    if (command->output_loglevel && log_level_parse(command->output_loglevel, &level) && level == LEVEL_QUIET)
        return;
    if (result->retcode != 0 && !command->ignore_retcode) {
        const char *remark = result->circumstances ? text_concat(arena, ". ", result->circumstances, NULL) : "";
        log_error("Command '%s' failed with return code: %" PRId64 "%s", first_word(arena, command->cmd),
                  result->retcode, remark);
        if (level > LEVEL_ERROR)
            level = LEVEL_ERROR;
    }
    /* After a timeout, the output is a message that quotes the whole command. */
    if (result->out->length > 0 && !result->timed_out)
        log_at(level, "stdout: %s", result->out->text);
    if (result->err->length > 0)
        log_at(level, "stderr: %s", result->err->text);
}

static struct command_result conclude(struct arena *arena, const struct command *command,
                                      const struct proc_result *ended, const struct value *success_retcodes)
{
    struct command_result result = { .pid = ended->pid, .retcode = ended->status, .timed_out = ended->timed_out };
    result.circumstances = ended->circumstances;
    result.out = decode(arena, command, ended->out, ended->out_dropped, &result.out_is_cut);
    result.err = decode(arena, command, ended->err, ended->err_dropped, &result.err_is_cut);
    if (ended->timed_out) {
        result.retcode = 1;
        result.out = value_printf(arena, "%s : Timed out after %s seconds", value_as_written(arena, command->cmd),
                                  value_str(arena, command->timeout));
        result.err = value_string(arena, "");
    } else if (list_contains(success_retcodes, value_int(arena, result.retcode)) ||
               mentions_any(arena, result.out, command->success_stdout) ||
               mentions_any(arena, result.err, command->success_stderr)) {
        result.retcode = 0;
    }
    if (command->hide_output)
        result.out = result.err = value_string(arena, "");
    if (command->hide_output || ended->timed_out)
        result.out_is_cut = result.err_is_cut = false;
    return result;
}

int command_run(struct host *host, const struct command *given, bool merge_stderr, struct command_result *ret,
                struct err *err)
{
    struct arena *arena = host->arena;
    struct command command = command_without_blanks(given);
    struct proc_spec spec = { 0 };
    spec.merge_stderr = command.redirect_stderr.set ? command.redirect_stderr.value : merge_stderr;
    struct value *success_retcodes;
    if (parse_retcodes(arena, command.success_retcodes, &success_retcodes, err) < 0 ||
        resolve(host, &command, err) < 0 || make_spec(host, command, &spec, err) < 0)
        return -1;
    if (host->job->run && dict_flag(host->job->run->current, "no_log", false))
        command.output_loglevel = "quiet";
    if (!text_equal(command.output_loglevel, "quiet"))
        log_info("Executing command '%s' in directory '%s'", first_word(arena, command.cmd), command.cwd);
    struct proc_result ended;
    /* The state's user is in the spec by now, or is one of the root's own. */
    struct spawn_scope *scope = spawn_scope(host->job);
    struct spawn_scope outer = *scope;
    scope->user = NULL;
    int status = host_run_given(host, &spec, &ended, err);
    *scope = outer;
    if (status < 0) {
        if (!err->op)
            return -1;
        err->kind = ERR_FAILED;
        return err_note(err, "Unable to run command");
    }
    *ret = conclude(arena, &command, &ended, success_retcodes);
    host->job->command_timed_out = ret->timed_out;
    log_result(arena, &command, ret);
    return 0;
}

int command_refuse_cut(const struct command_result *result, struct err *err)
{
    return err_set(err,
                   "The command exited with %" PRId64
                   ", but printed more than the %zu MiB that pinch keeps: send its output to a file",
                   result->retcode, PROC_OUTPUT_MAX >> 20);
}

struct value *command_result_value(struct arena *arena, const struct command_result *result)
{
    struct value *value = dict_new(arena);
    dict_set_int(value, "pid", result->pid);
    dict_set_int(value, "retcode", result->retcode);
    dict_set(value, "stdout", result->out);
    dict_set(value, "stderr", result->err);
    if (result->circumstances && result->retcode != 0)
        dict_set_string(value, "comment", result->circumstances);
    return value;
}
