/* Reading and installing a user's table with crontab(1). */
#pragma once

#include "states/core/plan.h"
#include "states/modules/cron/crontab.h"

int crontab_read(struct job *job, struct arena *arena, const char *user, struct crontab *ret, struct err *err);
/* crontab(1) checks the text; NULL removes the table. Adds the table's files to the effect. */
struct step *plan_crontab_install(struct plan *plan, const struct crontab *crontab, struct effect *effect,
                                  const char *text);
