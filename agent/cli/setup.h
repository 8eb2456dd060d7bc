/* What commands share on their way from flags to settings. */
#pragma once

#include "agent/cli/command.h"
#include "agent/config/config.h"

/* -c, -l and the log file's flags. */
extern const struct flag config_flags[];
/* --id, --file-root and --pillar-root. */
extern const struct flag tree_flags[];

/* The request for the settings that the command line asks for, for a command that loads them itself. */
struct config_request command_config_request(const struct command_line *line, enum config_role role);

/* Loads the settings, with the flags laid over them, sets the console's log level and logs the warnings. */
int command_settings(const struct command_line *line, enum config_role role, struct value **ret, struct err *err);

/* Starts the log file. A failure is no reason to stop. */
void command_log_to_file(struct arena *arena, const struct value *opts);

#define OP_BECOME_USER "become the user"

/* Becomes the user that the `user` setting names, for good. Without the right to, or for root, nothing changes. */
int command_become_user(const struct value *opts, struct err *err);
