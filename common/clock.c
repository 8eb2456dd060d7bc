#include "common/clock.h"

#include <errno.h>
#include <time.h>

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int64_t clock_monotonic_ms(void)
{
    return (int64_t)(clock_monotonic_seconds() * 1000);
}

double clock_monotonic_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

double clock_wall_seconds(void)
{
    return seconds_on(CLOCK_REALTIME);
}

void clock_sleep(double seconds)
{
    if (!(seconds > 0))
        return;
    if (seconds > INT32_MAX)
        seconds = INT32_MAX;
    struct timespec left = { .tv_sec = (time_t)seconds };
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (clock_nanosleep(CLOCK_MONOTONIC, 0, &left, &left) == EINTR)
        continue;
}
