/* Cron lines and dates as a schedule gives them, in local time. */
#pragma once

#include <time.h>

#include "common/base/err.h"

/* The first time after `after` that the line means. A sixth field is the second. */
int cron_next(const char *line, time_t after, time_t *ret, struct err *err);

/* "17:00", "5pm", "Monday 5:00pm", "2030-01-31 17:00". What the text leaves out comes from the day of `base`. */
int moment_parse(const char *text, time_t base, time_t *ret, struct err *err);
