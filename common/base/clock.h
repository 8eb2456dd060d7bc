/* The time: for deadlines, for people, and as text. */
#pragma once

#include <stdint.h>

#include "common/base/arena.h"

/* For deadlines and durations: stepping the wall clock does not move it. */
int64_t clock_monotonic_ms(void);
double clock_monotonic_seconds(void);

/* Seconds since the epoch, for what people and the master read. */
double clock_wall_seconds(void);

/* Sleeps the whole time, also through signals. */
void clock_sleep(double seconds);

/* As Python's strftime, so %f gives microseconds. */
const char *clock_format_local(struct arena *arena, const char *format, double seconds);
const char *clock_format_utc(struct arena *arena, const char *format, double seconds);
