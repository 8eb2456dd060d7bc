/* Asking and telling supervisord, through supervisorctl. */
#pragma once

#include "states/core/function.h"
#include "states/core/plan.h"

struct supervisor {
    const char *user, *conf_file, *bin_env;
};

extern const struct param supervisor_params[3];

/* A process, "GROUP:" or "all". Its value maps each of its processes to whether it is active. */
extern const struct kind supervisord_kind;

struct effect *supervisor_effect(struct arena *arena, const struct supervisor *supervisor, const char *name);
/* That supervisord takes up its configuration files, which it must do again when they are taken back. */
struct effect *supervisor_update_effect(struct arena *arena, const struct supervisor *supervisor);

/* Gives "GROUP:" for "GROUP:*". Fails for what supervisorctl would take for several names, or for an option. */
int supervisor_name(struct arena *arena, const char *given, const char **ret, struct err *err);
/* The group of a process or of "GROUP:". */
const char *supervisor_group(struct arena *arena, const char *name);

/* What `supervisorctl status` prints for all processes. A daemon that does not answer is ERR_MISSING. */
int supervisor_status_text(struct job *job, struct arena *arena, const struct supervisor *supervisor,
                           bool may_be_cached, const char **ret, struct err *err);
/* Maps the processes that `name` stands for to {state, reason, line}. */
struct value *supervisor_parse_status(struct arena *arena, const char *text, const char *name);
int supervisor_processes(struct job *job, struct arena *arena, const struct supervisor *supervisor, const char *name,
                         struct value **ret, struct err *err);
/* The names of those that are in one of the states, which are given as words. */
struct value *processes_in(struct arena *arena, const struct value *processes, const char *states);

/* A process in BACKOFF does not run, but supervisord is about to start it again. */
#define STATES_ACTIVE "RUNNING STARTING BACKOFF"

/* Has supervisord compare its files with what it runs, which changes no process. Gives what it printed. */
int supervisor_reread(struct job *job, struct arena *arena, const struct supervisor *supervisor, const char **ret,
                      struct err *err);
/* `name` may be NULL, and so may `ret`, which gets the output. */
int supervisor_run(struct host *host, const struct supervisor *supervisor, const char *verb, const char *name,
                   const char **ret, struct err *err);
/* A step that runs it. */
struct step *plan_supervisor(struct plan *plan, const struct supervisor *supervisor, struct effect *effect,
                             const char *verb, const char *name);
