/* A user's crontab, in the layout that Salt keeps and the shape of cron.list_tab: pre, crons, special and env. */
#pragma once

#include "states/core/plan.h"

#define CRON_TIME_FIELDS 5
extern const char *const cron_time_names[CRON_TIME_FIELDS];

struct crontab {
    const char *user;
    const char *text;
    struct value *parts;
    const char *tail; /* comments after the last job */
};

int crontab_read(struct job *job, struct arena *arena, const char *user, struct crontab *ret, struct err *err);
const char *crontab_render(const struct crontab *crontab);
/* Installs the text with crontab(1), which checks it. Adds the table's files to the effect. */
struct step *plan_crontab(struct plan *plan, const struct crontab *crontab, struct effect *effect, const char *text);
