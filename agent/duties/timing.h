/* When an entry of the schedule is due. */
#pragma once

#include <time.h>

#include "common/err.h"
#include "common/value.h"

/* Keys of a schedule that are settings for all of its jobs. */
bool timing_is_setting(const char *key);

/* In seconds; 0 when the entry has none. */
double timing_interval(const struct value *entry);

/* For cron, when and once: the first time after `after`, or 0 when there is none. */
int timing_next(const struct value *entry, time_t after, time_t *ret, struct err *err);

/* Whether range, skip_during_range, after and until let the job run now. */
int timing_allows(const struct value *entry, time_t now, bool *ret, struct err *err);

/* A random delay in seconds. */
int64_t timing_splay(const struct value *entry);

/* Fails for an entry that the scheduler could not follow. */
int timing_check(const struct value *entry, struct err *err);

const char *timing_function(const struct value *entry);
