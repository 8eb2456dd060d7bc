/* The change of a crontab as effects on its entries, so that undo can leave the other entries alone. */
#pragma once

#include "states/core/plan.h"
#include "states/modules/cron/crontab.h"

/* The value of each is a list with the text of every copy of the entry, or null. */
extern const struct kind cron_kind;      /* a job */
extern const struct kind cron_env_kind;  /* a variable */
extern const struct kind cron_line_kind; /* any entry that changes with another, or with the whole table */
/* The text of a whole table, for a change that its entries do not describe, such as a new order. */
extern const struct kind crontab_kind;

/* Installs `text` in place of the table as it was read. `kind` is one of the first three. */
struct step *plan_crontab(struct plan *plan, const struct crontab *crontab, const struct kind *kind, const char *text);
