/* The arguments that the cmd states and functions share. */
#include "states/modules/cmd/command.h"

const struct param command_leading_params[] = {
    PARAM(command, cwd, P_STRING, .doc = "The working folder; by default the user's home."),
    PARAM_NAMED(command, input, "stdin", P_STRING, .doc = "Text for standard input."),
    PARAM(command, runas, P_STRING, .doc = "The user to run as, with the environment of their login."),
    PARAM(command, group, P_STRING, .doc = "The group to run as."),
    PARAM(command, shell, P_STRING, .doc = "The shell; by default the minion's $SHELL, or /bin/sh."),
};

const struct param command_trailing_params[] = {
    PARAM(command, env, P_ANY, .doc = "Environment variables, as a mapping or a list of mappings."),
    PARAM(command, clean_env, P_BOOL, .doc = "Inherit no environment variables."),
    PARAM(command, template, P_STRING, .doc = "Render the command and cwd, or the script, with this engine."),
    PARAM(command, rstrip, P_BOOL, .fallback = "true", .doc = "Strip whitespace from the end of the output."),
    PARAM(command, umask, P_STRING, .doc = "The umask, in octal."),
    PARAM(command, output_encoding, P_STRING, .doc = "The encoding of the output; by default UTF-8."),
    PARAM(command, output_loglevel, P_STRING, .fallback = "debug", .doc = "The level to log output at, or quiet."),
    PARAM_REFUSED(log_callback, "it takes a Python function"),
    PARAM(command, hide_output, P_BOOL, .doc = "Leave the output out of the result."),
    PARAM(command, timeout, P_ANY, .doc = "Seconds after which the command and all its descendants end."),
    PARAM(command, reset_system_locale, P_BOOL, .fallback = "true", .doc = "Run in the C locale."),
    PARAM(command, ignore_retcode, P_BOOL, .doc = "Do not count a non-zero exit code as the job's failure."),
    PARAM(command, saltenv, P_STRING, .doc = "The environment for salt:// sources and imports."),
    PARAM_IGNORED(use_vt, "output is always captured through pipes"),
    PARAM(command, redirect_stderr, P_OPTIONAL_BOOL, .doc = "Send standard error to standard output."),
    PARAM(command, bg, P_BOOL, .doc = "Start the command and return at once."),
    PARAM_IGNORED(password, "Windows only"),
    PARAM_IGNORED(encoded_cmd, "Windows only"),
    PARAM(command, raise_err, P_BOOL, .doc = "Fail the call when the exit code is not zero."),
    PARAM(command, prepend_path, P_STRING, .doc = "Folders to put in front of PATH."),
    PARAM(command, success_retcodes, P_ANY, .doc = "Exit codes that count as zero."),
    PARAM(command, success_stdout, P_ANY, .doc = "Texts in standard output that make the exit code zero."),
    PARAM(command, success_stderr, P_ANY, .doc = "Texts in standard error that make the exit code zero."),
    PARAM(command, stdin_raw_newlines, P_BOOL, .doc = "Leave \\n in stdin as those two characters."),
    PARAM_REFUSED(pillarenv, "templates see the job's pillar"),
    PARAM_IGNORED(windows_codepage, "Windows only"),
};
