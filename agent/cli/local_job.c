/* Setting up a job of the command line, running it and printing its result. */
#include "agent/cli/local_job.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

#include "agent/cli/progress.h"
#include "agent/cli/stand_in.h"
#include "agent/config/arguments.h"
#include "agent/config/config.h"
#include "agent/session/master.h"
#include "common/base/text.h"
#include "common/fs/private.h"
#include "common/fs/scratch.h"
#include "common/fs/stall.h"
#include "states/core/function.h"
#include "states/engine/run.h"
#include "states/tree/fileserver/local.h"

const struct flag output_flags[] = {
    { "out", 0, "FORMAT", .doc = "nested, highstate, json, yaml, txt, raw, pprint, key or quiet.", .alias = "output",
      .setting = "output" },
    { "out-indent", 0, "N", .doc = "Indent JSON or YAML by N; -1 for one line.", .alias = "output-indent",
      .setting = "output_indent" },
    { "out-file", 0, "FILE", .doc = "Write the output to FILE.", .alias = "output-file" },
    { "out-file-append", .doc = "Add to that file instead.", .alias = "output-file-append" },
    { "no-color", .doc = "Never use colour.", .alias = "no-colour" },
    { "force-color", .doc = "Use colour even in a pipe.", .alias = "force-colour" },
    { "state-output", 0, "MODE", .doc = "full, terse, mixed, changes or filter.", .alias = "state_output",
      .setting = "state_output" },
    { "state-verbose", 0, "BOOL", .doc = "False hides states with nothing to do.", .alias = "state_verbose",
      .setting = "state_verbose" },
    { "output-diff", .doc = "Show only states that changed or failed.", .setting = "state_output_diff" },
    { 0 },
};

static bool colour_is_allowed(const struct command_line *line)
{
    return !flag_given(line, "no-color") && !flag_given(line, "out-file") && text_is_empty(getenv("NO_COLOR"));
}

bool terminal_wants_colour(const struct command_line *line)
{
    return colour_is_allowed(line) && !text_equal(getenv("TERM"), "dumb") && isatty(STDOUT_FILENO);
}

int local_job_prepare(const struct command_line *line, struct value *opts, struct local_job *ret, struct err *err)
{
    struct arena *arena = line->arena;
    const char *format = dict_text(opts, "output", NULL);
    if (format && output_check_format(arena, format, err) < 0)
        return -1;
    bool terminal = terminal_wants_colour(line) && dict_flag(opts, "color", true);
    bool forced = flag_given(line, "force-color") || (dict_flag(opts, "color", false) && colour_is_allowed(line));
    struct upstream *upstream = config_uses_master(opts) ? master_upstream(arena, opts) : local_upstream(arena, opts);
    *ret = (struct local_job){
        .line = line,
        .job = job_new(arena, opts, upstream),
        .output = { .opts = opts, .colour = terminal || forced, .colour_diffs = terminal },
    };
    return 0;
}

/* The job's own thread is stuck in the kernel, so this one shows what there is and ends the process. */
static void report_stall(void *context, const char *message)
{
    struct local_job *local = context;
    struct err err = { .arena = local->job->arena };
    progress_clear(local->job);
    local->result = run_abandon(local->job, message);
    if (!local->result || local_job_show(local->line, local, local->result, &err) < 0)
        dprintf(STDERR_FILENO, "Error running '%s': %s\n", local->function, message);
    stand_in_exit(local->result && flag_given(local->line, "retcode-passthrough") ? local->job->retcode : EXIT_FAILED);
}

static bool works_on_files(const char *function)
{
    static const char *const modules[] = {
        "state.", "file.",   "ini.", "archive.", "pinch.", "disk.", "status.diskusage", "cmd.", "cp.", "git.",
        "mount.", "pillar.", "pip.", "slsutil.", "ssh.",   "user.", "virtualenv.",
    };
    for (size_t index = 0; index < ARRAY_LENGTH(modules); index++) {
        if (text_starts_with(function, modules[index]))
            return true;
    }
    return false;
}

int local_job_run(struct local_job *local, const char *function, const struct value *arg, struct err *err)
{
    struct job *job = local->job;
    struct value *positional, *keywords;
    arguments_parse(job->arena, arg, true, &positional, &keywords);
    struct invocation invocation = { function, positional, keywords, ORIGIN_USER };
    local->function = function;
    /* A reader that goes away, as in `2>&1 | head`, or a limit on the size of files must not cut a run short. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (works_on_files(function))
        stand_in_start();
    if (local->signs_in && channel_connect(master_channel(job->upstream), err) < 0)
        return -1;
    local->signs_in = false;
    progress_enable(job);
    const char *ledgers = job_own_path(job, job->arena, "scratch");
    fs_scratch_sweep(ledgers);
    fs_scratch_begin(ledgers);
    fs_stall_watch(job_mount_timeout(job), report_stall, local);
    int status = function_call(job, job->arena, &invocation, &local->result, err);
    fs_stall_watch(0, NULL, NULL);
    fs_scratch_end();
    progress_clear(job);
    if (status < 0)
        return -1;

    local->retcode = function_retcode(job, local->result);
    local->output.failed = local->retcode != RETCODE_OK;
    return 0;
}

static int write_out_file(const char *path, bool append, const struct buf *text, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (append ? O_APPEND : O_TRUNC), 0666);
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    if (fs_write_all(fd, buf_text(text), text->length, path, err) < 0)
        return -1;
    return close(fd_take(&fd)) < 0 ? err_sys(err, errno, "close", path) : 0;
}

int local_job_show(const struct command_line *line, struct local_job *local, struct value *data, struct err *err)
{
    const struct function *function = local->function ? function_find(local->function) : NULL;
    const char *format = dict_text(local->job->opts, "output", NULL);
    /* As in Salt, asking for highstate leaves the choice to the function. */
    if (!format || text_equal(format, "highstate"))
        format = function && function->outputter && data == local->result ? function->outputter : "nested";

    struct buf text = { .arena = line->arena };
    if (output_format(&text, &local->output, format, data, err) < 0)
        return -1;
    const char *path = flag_text(line, "out-file");
    if (path)
        return write_out_file(path, flag_given(line, "out-file-append"), &text, err);
    if (fs_write_all(STDOUT_FILENO, buf_text(&text), text.length, "standard output", err) < 0 && err->errnum != EPIPE)
        return -1;
    return 0;
}
