/* Running one function for the command line, and showing what came of it. */
#pragma once

#include "agent/cli/command.h"
#include "agent/cli/output/output.h"
#include "states/job/job.h"

/* --out and the flags that shape it. */
extern const struct flag output_flags[];

/* Whether standard output is a terminal, and neither a flag nor NO_COLOR objects. */
bool terminal_wants_colour(const struct command_line *line);

struct local_job {
    const struct command_line *line;
    struct job *job;
    struct output output;
    const char *function;
    struct value *result;
    bool signs_in; /* to its master, before the function runs; cleared once it has */
    int retcode;
};

/* Checks the output flags, so that a mistake in them shows before anything runs. */
int local_job_prepare(const struct command_line *line, struct value *opts, struct local_job *ret, struct err *err);

/* `arg` is as in a published job. */
int local_job_run(struct local_job *local, const char *function, const struct value *arg, struct err *err);

/* Prints `data` as this minion's return, or writes it to --out-file. */
int local_job_show(const struct command_line *line, struct local_job *local, struct value *data, struct err *err);
