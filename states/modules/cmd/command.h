/* Salt's way of running a command, which the cmd states and functions share. */
#pragma once

#include "states/core/params.h"
#include "states/host/host.h"

struct command {
    struct value *cmd; /* a line, or a list of words */
    const char *cwd, *runas, *group, *shell, *prepend_path, *umask, *input;
    const char *template;
    const char *saltenv;
    const char *output_encoding;
    const char *output_loglevel;
    const char *root;    /* to chroot into, or NULL */
    struct value *binds; /* folders of the host to show there */
    struct value *env, *timeout, *success_retcodes, *success_stdout, *success_stderr;
    struct optional_bool python_shell;
    struct optional_bool redirect_stderr;
    bool clean_env;
    bool rstrip;
    bool hide_output;
    bool reset_system_locale;
    bool ignore_retcode;
    bool bg;
    bool raise_err;
    bool stdin_raw_newlines;
};

/* In the order in which Salt's functions take them, with `python_shell` between the two. */
extern const struct param command_leading_params[5], command_trailing_params[26];

struct command_result {
    int64_t pid;
    int64_t retcode;
    struct value *out, *err; /* valid UTF-8 */
    bool timed_out;
    bool out_is_cut, err_is_cut; /* at PROC_OUTPUT_MAX; the text ends with a note */
    const char *circumstances;   /* of a failure, or NULL */
};

/* Templates say "not given" with False or an empty text. */
struct command command_without_blanks(const struct command *given);

/* `cmd` as one line. The words of a list are joined without quoting, as Salt joins them. */
const char *command_line(struct arena *arena, const struct value *cmd);

/* Turns it into a command that runs the same below `root`, as a user of that system. */
int command_enter_root(struct arena *arena, struct command *command, struct err *err);

/* `merge_stderr` holds unless the command says otherwise. A folder or user that does not exist is ERR_MISSING. */
int command_run(struct host *host, const struct command *given, bool merge_stderr, struct command_result *ret,
                struct err *err);

/* The error for a caller that would take cut output for the whole. */
int command_refuse_cut(const struct command_result *result, struct err *err);

/* As cmd.run_all returns it. */
struct value *command_result_value(struct arena *arena, const struct command_result *result);

/* The environment for the command. With `runas`, it starts from what that user's login gives. */
int command_environment(struct host *host, const struct command *command, const char *shell, struct value **ret,
                        struct err *err);

struct script {
    const char *source;
    struct value *args;
    struct value *context;
};

/* Fetches and renders the script, and runs a private copy. A source that does not exist is ERR_MISSING. */
int script_run(struct host *host, const struct script *script, const struct command *command,
               struct command_result *ret, struct err *err);

/* Has `interpreter` run a private file that holds the code. `args` is a list, one word, or NULL. */
int script_run_code(struct host *host, const char *interpreter, const struct value *code, struct value *args,
                    const struct command *command, struct command_result *ret, struct err *err);

/* What Salt returns for a script that it cannot fetch. */
struct value *script_missing_value(struct arena *arena);
