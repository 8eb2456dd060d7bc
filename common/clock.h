#pragma once

#include <stdint.h>

/* For deadlines and durations: stepping the wall clock does not move it. */
int64_t clock_monotonic_ms(void);
double clock_monotonic_seconds(void);

/* Seconds since the epoch, for what people and the master read. */
double clock_wall_seconds(void);

/* Sleeps the whole time, also through signals. */
void clock_sleep(double seconds);
