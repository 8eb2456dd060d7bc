/* A command is one file that defines a `struct command`, and one row in commands.c. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* Salt's, and with them sysexits.h's. */
enum exit_code {
    EXIT_OK = 0,
    EXIT_FAILED = 1,
    EXIT_NOT_ACCEPTED = 2,
    EXIT_DRIFT = 3,
    EXIT_USAGE = 64,
    EXIT_NO_USER = 67,
    EXIT_NO_FUNCTION = 255,
};

#define COMMAND_FLAG_GROUPS_MAX 4

/* A table of flags ends with an empty row. */
struct flag {
    const char *name;     /* without its dashes */
    char letter;          /* or 0 */
    const char *argument; /* its name in the help; NULL for a flag that takes none */
    const char *doc;      /* NULL keeps the flag out of the help */
    const char *alias;    /* another long name */
    const char *setting;  /* the setting that the flag overrides, or NULL */
    const char *refusal;  /* Salt has this flag and pinch does not: why */
};

struct command_line {
    struct arena *arena;
    const struct command *command;
    const char *title;   /* "pinch call", or "salt-call" when started under that name */
    struct value *flags; /* name to the list of what was given: strings, or true */
    struct value *words; /* all that is not a flag */
};

struct command {
    const char *name;
    const char *salt_name; /* the program that it stands in for, or NULL */
    const char *usage;     /* what follows the flags; NULL when it takes no words */
    const char *summary;
    const char *details; /* more text for --help, or NULL */
    const struct flag *flags[COMMAND_FLAG_GROUPS_MAX];
    /* Returns the exit code, or -1 to have `err` printed: ERR_USAGE then exits with 64, most others with 1. */
    int (*run)(struct command_line *line, struct err *err);
};

int command_main(struct arena *arena, int argc, char **argv);

bool flag_given(const struct command_line *line, const char *name);
/* The last value given, or NULL. */
const char *flag_text(const struct command_line *line, const char *name);
/* All values given, or NULL. */
struct value *flag_list(const struct command_line *line, const char *name);

/* For command_main. `argv[0]` is the command's name. */
int flags_parse(struct command_line *line, int argc, char **argv, struct err *err);
void flags_print_help(const struct command_line *line);

#define FLAG_EACH(row, command)                                                                                        \
    for (size_t row##_group = 0; row##_group < COMMAND_FLAG_GROUPS_MAX; row##_group++)                                 \
        for (const struct flag *(row) = (command)->flags[row##_group]; (row) && (row)->name; (row)++)
