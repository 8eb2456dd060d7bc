/*
 * Effects on files. The value of a file is null when it is absent. Otherwise it is a dict with those of "contents",
 * "target", "uid", "gid" and "mode" that the planner had at hand. Effects share values, so nobody may change one.
 */
#pragma once

#include "common/fs/attributes.h"
#include "states/core/plan.h"

/* The attributes that are set, as a file's value. */
struct value *file_value_of_attributes(struct arena *arena, const struct fs_attributes *attributes);
struct value *file_value_of_status(struct arena *arena, const struct stat *status);
/* Does not copy the contents. NULL gives null. */
struct value *file_value_of_contents(struct arena *arena, const struct value *contents);

/* Appends a step that may change any number of files, which the functions below then name. */
struct step *plan_file_step(struct plan *plan, step_action *action, const void *data);

/* Adds an effect on a file to the step, and returns that effect. `flags` are those of fs_locate. */
struct effect *step_changes_file(struct step *step, const char *path, unsigned flags, enum gate_scope scope);
/* The same for a file, or a folder with all that it holds, that goes. */
void step_removes_file(struct step *step, const char *path);
/* Adds the making of each folder above `path` that is missing, from the top down. */
void step_makes_parents(struct step *step, const char *path);
