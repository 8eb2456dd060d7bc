/* Copies of replaced files under <cachedir>/file_backup, named as Salt names them. */
#pragma once

#include "states/core/plan.h"

/* `mode` is a state's `backup` argument, or NULL for the `backup_mode` setting. */
bool backup_is_wanted(const struct job *job, const char *mode);
int backup_make(struct host *host, const char *path, struct err *err);
/* For a step that will back up the file at this place. */
void step_makes_backup(struct step *step, const struct fs_place *place);
/* Plans a backup of the file at `path`, or of each file below it, for a later step that removes them. */
int plan_backups(struct plan *plan, const char *path, struct err *err);

/* Newest first: dicts of "Backup Time", "Size" and "Location". */
int backup_list(const struct job *job, struct arena *arena, const char *path, struct value **ret, struct err *err);
