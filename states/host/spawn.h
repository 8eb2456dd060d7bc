/* Running programs, under the host's policy and in a sandbox. */
#pragma once

#include "common/proc/proc.h"
#include "common/sandbox/sandbox.h"
#include "states/host/host.h"

/* A command that the tree or the caller wrote. */
int host_run_given(struct host *host, const struct proc_spec *spec, struct proc_result *ret, struct err *err);

/* A tool that changes the host on pinch's behalf. Its effect must be declared: see declare.h. */
int host_run(struct host *host, const struct proc_spec *spec, struct proc_result *ret, struct err *err);
/* The same, where a non-zero status is an error that quotes the program's own message. `ret` may be NULL. */
int host_run_checked(struct host *host, const struct proc_spec *spec, struct proc_result *ret, struct err *err);

/* A command that only asks, so a state may run it while planning. It gets a fixed locale. */
int host_query(struct job *job, struct arena *arena, const struct proc_spec *spec, struct proc_result *ret,
               struct err *err);

/*
 * Starts a helper that runs beside the job, with `channel` as its descriptor 3, as proc_start does. End it with
 * proc_stop. Where the kernel lets us, protected paths are read-only to it.
 */
int host_start(struct job *job, struct arena *arena, const struct proc_spec *spec, int channel, struct proc *ret,
               struct err *err);

/* What a state's global arguments, or a call's `sandbox`, ask of every program that runs for it. */
struct spawn_scope {
    const char *user;              /* for a program whose own spec names none */
    const struct value *sandboxes; /* as the user wrote them, from the outermost call inwards, or NULL */
};

struct spawn_scope *spawn_scope(struct job *job);

/* Takes `runas` and `sandbox` from a declaration. Returns the scope to put back afterwards. */
struct spawn_scope spawn_scope_enter(struct job *job, const struct value *declaration);
/* The same for a sandbox alone, which may be NULL. */
struct spawn_scope spawn_scope_confine(struct job *job, const struct value *sandbox);
/* Fails for a sandbox that is not well formed, so that a dry run finds it too. */
int spawn_scope_check(struct job *job, struct arena *arena, struct err *err);

/* The sandbox that a program would run in now. */
int spawn_sandbox(struct job *job, struct arena *arena, struct sandbox *ret, struct err *err);
