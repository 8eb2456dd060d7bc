/* When an entry of the schedule is due. */
#pragma once

#include <time.h>

#include "common/base/err.h"
#include "common/base/value.h"

/* Keys of a schedule that are settings for all of its jobs. */
bool timing_is_setting(const char *key);

/* In seconds; 0 when the entry has none. */
double timing_interval(const struct value *entry);

/* For cron, when and once: the first time after `after`, or 0 when there is none. */
int timing_next(const struct value *entry, time_t after, time_t *ret, struct err *err);

/* The first time of run_explicit after `after`, or 0. */
int timing_next_explicit(const struct value *entry, time_t after, time_t *ret, struct err *err);

struct timing_verdict {
    bool allowed;      /* by range, after and until */
    bool skipped;      /* by skip_during_range or skip_explicit */
    time_t catches_up; /* with run_after_skip_range, when to run instead; or 0 */
};

/* What becomes of a run that was planned for `planned` and would start `now`. */
int timing_judge(const struct value *entry, time_t planned, time_t now, struct timing_verdict *ret, struct err *err);

/* Whether two entries differ at most in what leaves their rhythm alone: enabled, and single runs added or skipped. */
bool timing_is_same_job(const struct value *first, const struct value *second);

/* Salt's form for an item of run_explicit or skip_explicit. */
#define TIMING_FORMAT "%Y-%m-%dT%H:%M:%S"
int timing_parse(const char *text, const char *format, time_t *ret, struct err *err);

/* A random delay in seconds. */
int64_t timing_splay(const struct value *entry);

/* Fails for an entry that the scheduler could not follow. */
int timing_check(const struct value *entry, struct err *err);

const char *timing_function(const struct value *entry);
