/* Short ways to run the system's administration tools. They get a fixed locale and no shell. */
#pragma once

#include "states/core/plan.h"
#include "states/host/declare.h"
#include "states/host/spawn.h"

#define WORDS(arena, ...) list_of_strings(arena, __VA_ARGS__, NULL)

/* Adds `option` and `value` as two words, unless `value` is NULL. */
void words_add_option(struct value *argv, const char *option, const char *value);
void words_add_if(struct value *argv, bool condition, const char *word);

/* A failure quotes the tool's own message. tool_run needs a declared effect. `input` is for standard input, or NULL. */
int tool_run(struct host *host, const struct value *argv, const char *input, struct err *err);
struct step *plan_tool(struct plan *plan, struct effect *effect, const struct value *argv, const char *input);

/* A query that must succeed. Gives its output without the final whitespace. */
int tool_ask(struct job *job, struct arena *arena, const struct value *argv, const char **ret, struct err *err);
/* A query whose exit status is part of the answer. Returns that status, or -1. `ret` may be NULL. */
int tool_try(struct job *job, struct arena *arena, const struct value *argv, const char **ret, struct err *err);

/* What a tool that failed said: its stderr, or else its stdout, or else its status. */
const char *tool_complaint(struct arena *arena, const struct proc_result *result);

/* Whether systemd is PID 1. */
bool systemd_is_running(void);
/* Have systemd read its units and settings again. The first declares its own effect. */
int systemd_reload(struct host *host, struct err *err);
struct step *plan_systemd_reload(struct plan *plan);
