/* The plain steps that file states are made of. Paths must live in the plan's arena; attributes are copied. */
#pragma once

#include "common/fs/attributes.h"
#include "states/core/plan.h"

/* `wanted` may be NULL. The first also makes missing parents; for the second, earlier steps must have made them. */
struct step *plan_make_folders(struct plan *plan, const char *path, const struct fs_attributes *wanted);
struct step *plan_make_folder(struct plan *plan, const char *path, const struct fs_attributes *wanted);
struct step *plan_set_attributes(struct plan *plan, const char *path, unsigned flags,
                                 const struct fs_attributes *wanted);
/* The same, for a planner that holds the file's status. */
struct step *plan_change_attributes(struct plan *plan, const char *path, unsigned flags, const struct stat *status,
                                    const struct fs_attributes *wanted);
struct step *plan_make_symlink(struct plan *plan, const char *path, const char *target,
                               const struct fs_attributes *wanted);
struct step *plan_make_hardlink(struct plan *plan, const char *path, const char *target);
/* `text` may hold any bytes. */
struct step *plan_write_text(struct plan *plan, const char *path, const struct value *text);
/* For a text that was made from `old`, which is NULL when there was no file. A NULL `text` removes the file. */
struct step *plan_edit_file(struct plan *plan, const char *path, const struct value *old, const struct value *text);
struct step *plan_set_times(struct plan *plan, const char *path, unsigned flags, const struct timespec times[2]);
/* With all that it holds. */
struct step *plan_remove(struct plan *plan, const char *path);
/* Does nothing, but carries changes that are reported once the steps before it have run. */
struct step *plan_report(struct plan *plan);

/*
 * For a place about to be created. Where its folder is lacking, plans that under `makedirs`, and otherwise says through
 * plan_lacks that `complaint` stands in the way.
 */
void plan_parent(struct plan *plan, const struct fs_place *place, bool makedirs, const struct fs_attributes *wanted,
                 const char *complaint);
