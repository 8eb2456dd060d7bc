/* Reading the clocks, sleeping, and writing times as text. */
#include "common/base/clock.h"

#include <errno.h>
#include <time.h>

#include "common/base/buf.h"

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

static const char *format_time(struct arena *arena, const char *format, double seconds,
                               struct tm *(*split)(const time_t *, struct tm *))
{
    time_t whole = (time_t)seconds;
    struct buf plain = { .arena = arena };
    for (const char *at = format; *at; at++) {
        size_t length = at[0] == '%' && at[1] ? 2 : 1;
        if (length == 2 && at[1] == 'f')
            buf_printf(&plain, "%06d", (int)((seconds - (double)whole) * 1e6));
        else
            buf_add(&plain, at, length);
        at += length - 1;
    }
    struct tm parts;
    tzset();
    size_t size = (32 * plain.length) + 1;
    char *text = arena_zero(arena, size);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (split(&whole, &parts) && strftime(text, size, buf_text(&plain), &parts))
        return text;
    return "";
#pragma GCC diagnostic pop
}

const char *clock_format_local(struct arena *arena, const char *format, double seconds)
{
    return format_time(arena, format, seconds, localtime_r);
}

const char *clock_format_utc(struct arena *arena, const char *format, double seconds)
{
    return format_time(arena, format, seconds, gmtime_r);
}
