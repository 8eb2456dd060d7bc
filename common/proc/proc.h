/* The one spawner. States and functions reach it through states/host/spawn.h. */
#pragma once

#include <sys/types.h>

#include "common/base/err.h"
#include "common/base/value.h"
#include "common/sandbox/sandbox.h"

/* Kept of each output stream. The rest is read and dropped. */
#define PROC_OUTPUT_MAX ((size_t)16 << 20)

#define PROC_SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Where a helper finds the descriptor that proc_start hands it. */
#define PROC_CHANNEL_FD 3

struct proc_spec {
    const struct value *argv; /* strings; the first is looked up in PATH */
    const struct value *env;  /* a dict laid over the inherited environment, or NULL; null removes a variable */
    const char *prepend_path; /* goes in front of PATH */
    const char *cwd;
    const char *user, *group;      /* another user inherits only our locale, time zone, terminal and proxies */
    const struct value *input;     /* for standard input, or NULL for /dev/null */
    const struct sandbox *sandbox; /* NULL for none; states/host/spawn.h fills it in */
    double timeout;                /* seconds; 0 for none */
    mode_t umask;
    bool set_umask;
    bool clean_env; /* inherit nothing */
    bool merge_stderr;
    bool fixed_locale; /* for a tool whose output is parsed */
    bool background;   /* return once it has started, and send its output to /dev/null */
};

static inline bool proc_is_strict(const struct proc_spec *spec)
{
    return spec->sandbox && spec->sandbox->level == SANDBOX_STRICT;
}

struct proc_result {
    pid_t pid;
    int status; /* the exit code, or minus the signal */
    bool timed_out;
    struct value *out, *err;           /* strings, as written */
    uint64_t out_dropped, err_dropped; /* bytes past PROC_OUTPUT_MAX */
    const char *circumstances;         /* of a failure, from states/host/spawn.h: its sandbox, lost rights; or NULL */
};

/*
 * Returns when the command exits; what it left running lives on. If the time runs out, or this process dies first, the
 * command and all its descendants end. Fails only when the command cannot be started; its own failure is in `ret`.
 */
int proc_run(struct arena *arena, const struct proc_spec *spec, struct proc_result *ret, struct err *err);

/* Whether a command that had all our rights failed, and says that it lacked one. */
bool proc_was_refused(const struct proc_spec *spec, const struct proc_result *result);

/* Why a command that failed may have lacked a right, or NULL. */
const char *proc_explain(struct arena *arena, const struct proc_spec *spec, const struct proc_result *result);

/* For a process that lives in a view of its own: from now on its commands start as those of a strict sandbox do. */
void proc_always_use_helper(void);

struct proc {
    pid_t pid;    /* of the command */
    pid_t keeper; /* our child, and the command's parent */
    int reports;  /* becomes readable when the command has ended */
};

/*
 * Starts a helper that runs beside us, with a copy of `channel` as PROC_CHANNEL_FD, our standard error, and /dev/null
 * for input and output. It ends with the calling thread, or at proc_stop.
 */
int proc_start(struct arena *arena, const struct proc_spec *spec, int channel, struct proc *ret, struct err *err);

/* Ends the command and its descendants, unless it has exited. Returns its exit code, or minus the signal. */
int proc_stop(struct proc *proc);

/* Ends the process that waits for our next command. exit does this too; before _exit it spares init an orphan. */
void proc_finish(void);

/* Where a program is in PATH or the usual system folders, or NULL. */
const char *proc_which(struct arena *arena, const char *program);
