/*
 * The host's policy: pinch-policy.yaml, and Salt's own lists of modules. docs/security.md describes it.
 * A refusal is ERR_DENIED, and is logged here.
 */
#pragma once

#include "common/sandbox/sandbox.h"
#include "states/host/effect.h"
#include "states/host/policy/entries.h"

#define POLICY_FILE_NAME "pinch-policy.yaml"

/* For this process and its forks. After a failure the policy from before stays in force. */
int policy_load(const struct value *opts, function_glob_check *check_glob, struct err *err);

/* The policy file, or NULL when the host has none. */
const char *policy_file(void);
/* Whether there is such a file, with no rule in it. */
bool policy_is_empty(void);

/* The job's settings for a template. Under a policy it gets a copy, or it could move the cache onto protected files. */
struct value *policy_exposed_opts(struct job *job);

/* By name, so they cover functions and states that are not built in. What Salt's lists hide is ERR_UNAVAILABLE. */
int policy_check_function(const char *name, struct err *err);
int policy_check_state(const char *name, struct err *err);
/* Whether Salt's lists make it as if the function did not exist. Logs nothing. */
bool policy_hides_function(const char *name);
/* For a command line that a state carries as an argument: `what` is "onlyif", "check_cmd" and so on. */
int policy_check_command(const char *what, struct err *err);
/* `what` is the function, state or renderer that needs Python. */
int policy_check_python(const char *what, struct err *err);
/* For work that is passed over in silence without Python, such as custom grains. */
bool policy_allows_python(void);

/* Whether a job may change this place. */
int policy_check_place(struct job *job, struct arena *arena, const struct fs_place *place, enum gate_scope scope,
                       struct err *err);
/* The same for a path that a tool is about to change. */
int policy_check_path(struct job *job, struct arena *arena, const char *path, enum gate_scope scope, struct err *err);
/* For all the paths that the effect names. */
int policy_check_effect(struct job *job, struct arena *arena, const struct effect *effect, struct err *err);
/* The protected files and folders that exist now, apart from pinch's own. */
struct value *policy_protected_paths(struct job *job, struct arena *arena);

/* The least confinement of any program. */
struct sandbox policy_min_sandbox(void);
/* Adds what a strict sandbox must hide, and must protect within its write paths. */
int policy_guard_sandbox(struct job *job, struct arena *arena, struct sandbox *sandbox, struct err *err);

/* One of Salt's own lists, such as cmd_blacklist_glob, as the settings gave it when the policy was loaded. */
const struct value *policy_salt_list(const char *setting);
