/*
 * The strftime filter, and the methods of a time. Dates are strings or seconds; a date without a zone is printed as it
 * was written.
 */
#include "states/tree/jinja/filters/date.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "states/tree/jinja/filters/filters.h"

/* The end of the year 9999, where Python's dates end. */
#define SECONDS_MAX 253402300799.0

static bool read_calendar_date(const char **text, struct tm *date)
{
    static const char *const layouts[] = { "%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y",  "%d.%m.%Y",
                                           "%d %b %Y", "%b %d %Y", "%b %d, %Y", "%a, %d %b %Y" };
    size_t digits = strspn(*text, "0123456789");
    for (size_t index = 0; index <= ARRAY_LENGTH(layouts); index++) {
        struct tm read = { 0 };
        const char *layout = NULL;
        if (index < ARRAY_LENGTH(layouts))
            layout = layouts[index];
        else if (digits == 8)
            layout = "%Y%m%d";
        const char *rest = NULL;
        if (layout && (digits >= 4 || layout[1] != 'Y'))
            rest = strptime(*text, layout, &read);
        if (rest) {
            *date = read;
            *text = rest + (*rest == 't');
            return true;
        }
    }
    return false;
}

/* A fraction and a zone after it are passed over, as Salt does. */
static bool read_time(const char **text, struct tm *date)
{
    struct tm read = { 0 };
    const char *rest = strptime(*text, "%H:%M", &read);
    const char *more;
    if (!rest)
        return false;
    rest = (more = strptime(rest, ":%S", &read)) ? more : rest;
    rest += *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
    if (*rest == '+' || *rest == '-')
        rest += 1 + strspn(rest + 1, "0123456789:");
    else if (*rest == 'z')
        rest++;
    date->tm_hour = read.tm_hour;
    date->tm_min = read.tm_min;
    date->tm_sec = read.tm_sec;
    *text = rest;
    return true;
}

static bool read_word(const char **text, struct tm *date)
{
    static const struct {
        const char *word;
        int days, hour; /* a negative hour keeps the time */
    } words[] = { { "now", 0, -1 },     { "utc", 0, -1 },  { "gmt", 0, -1 },     { "today", 0, 0 },
                  { "midnight", 0, 0 }, { "noon", 0, 12 }, { "tomorrow", 1, 0 }, { "yesterday", -1, 0 } };
    for (size_t index = 0; index < ARRAY_LENGTH(words); index++) {
        if (!text_starts_with(*text, words[index].word))
            continue;
        *text += strlen(words[index].word);
        date->tm_mday += words[index].days;
        if (words[index].hour >= 0) {
            date->tm_hour = words[index].hour;
            date->tm_min = date->tm_sec = 0;
        }
        return true;
    }
    return false;
}

/* "+2 days", "3 weeks ago", "next month". */
static bool read_shift(const char **text, struct tm *date)
{
    const struct {
        const char *name;
        int *field, factor;
    } units[] = { { "sec", &date->tm_sec, 1 },  { "min", &date->tm_min, 1 },   { "hour", &date->tm_hour, 1 },
                  { "day", &date->tm_mday, 1 }, { "week", &date->tm_mday, 7 }, { "month", &date->tm_mon, 1 },
                  { "year", &date->tm_year, 1 } };
    char *end;
    long count = strtol(*text, &end, 10);
    const char *rest = end;
    if (text_starts_with(*text, "next") || text_starts_with(*text, "last")) {
        count = **text == 'n' ? 1 : -1;
        rest += strlen("next");
    }
    if (rest == *text || count > 10000000 || count < -10000000)
        return false;
    rest += strspn(rest, " ");
    for (size_t index = 0; index < ARRAY_LENGTH(units); index++) {
        if (!text_starts_with(rest, units[index].name))
            continue;
        while (isalpha((unsigned char)*rest))
            rest++;
        *units[index].field += (int)count * units[index].factor * (text_starts_with(rest, " ago") ? -1 : 1);
        if (text_starts_with(rest, " ago"))
            *text = rest + strlen(" ago");
        else
            *text = rest;
        return true;
    }
    return false;
}

/* Salt reads "now" and its kin in UTC. */
static bool read_date(const char *text, struct tm *ret)
{
    time_t now = (time_t)clock_wall_seconds();
    gmtime_r(&now, ret);
    read_calendar_date(&text, ret);
    for (unsigned parts = 0; *(text += strspn(text, " ")); parts++) {
        if (parts > 8 || (!read_time(&text, ret) && !read_word(&text, ret) && !read_shift(&text, ret)))
            return false;
    }
    timegm(ret);
    return true;
}

/* Python's dates without a zone print none. */
static const char *without_zone(struct arena *arena, const char *format)
{
    struct buf out = { .arena = arena };
    for (size_t length; *format; format += length) {
        length = format[0] == '%' && format[1] ? 2 : 1;
        if (length == 1 || tolower((unsigned char)format[1]) != 'z')
            buf_add(&out, format, length);
    }
    return buf_text(&out);
}

static struct value *filter_strftime(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    double seconds = clock_wall_seconds();
    struct tm date;
    if (value_text(arg[0]) && read_date(text_lower(arena, text_strip(arena, arg[0]->text)), &date)) {
        date.tm_isdst = -1;
        seconds = (double)mktime(&date);
    } else if (!value_is_none(arg[0]) && jinja_to_float(jinja, arg[0], &seconds) <= 0) {
        seconds = NAN;
    }
    if (!(fabs(seconds) <= SECONDS_MAX))
        return jinja_fail(jinja, "strftime(): Unable to parse the date: give seconds since 1970, or 2024-12-31 23:59");
    if (!jinja_afford(jinja, arg[1]->length, 32))
        return NULL;
    return value_string(arena, clock_format_local(arena, without_zone(arena, arg[1]->text), seconds));
}

static struct value *time_isoformat(struct jinja *jinja, struct value **arg, int variant)
{
    return value_string(jinja->arena, text_replace(jinja->arena, arg[0]->text, " ", "T"));
}

const struct builtin time_methods[] = {
    BUILTIN("strftime", filter_strftime, "self, format: str"),
    BUILTIN("isoformat", time_isoformat, "self"),
    { 0 },
};

struct value *time_field(struct arena *arena, const struct value *time, const char *name)
{
    /* Places in 2024-01-31 12:00:00.000000, whose fraction is left out when it is zero. */
    static const struct {
        const char *name;
        size_t start;
    } fields[] = { { "year", 0 },    { "month", 5 },   { "day", 8 },         { "hour", 11 },
                   { "minute", 14 }, { "second", 17 }, { "microsecond", 20 } };
    for (size_t index = 0; index < ARRAY_LENGTH(fields); index++) {
        size_t start = fields[index].start;
        if (text_equal(name, fields[index].name))
            return value_int(arena, start < time->length ? strtol(time->text + start, NULL, 10) : 0);
    }
    return NULL;
}

static const struct builtin date_filters[] = {
    BUILTIN("strftime", filter_strftime, "date, format: str='%Y-%m-%d'"),
    BUILTIN("date_format", filter_strftime, "date, format: str='%Y-%m-%d'"),
};
REGISTER_FILTERS(date_filters);
