/* Parsing cron lines and dates, and finding a cron line's next time. */
#include "agent/daemon/automation/calendar.h"

#include <strings.h>

#include "common/base/text.h"

/* The 29th of February can be eight years away. */
#define YEARS_SEARCHED 9

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    SECOND,
    FIELDS
};

static const struct field {
    int lowest, highest;
    const char *names;
} fields[FIELDS] = {
    [MINUTE] = { 0, 59, "" },
    [HOUR] = { 0, 23, "" },
    [DAY] = { 1, 31, "" },
    [MONTH] = { 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec" },
    [WEEKDAY] = { 0, 7, "sunmontuewedthufrisat" },
    [SECOND] = { 0, 59, "" },
};

struct cron {
    uint64_t allowed[FIELDS];
    bool any_day, any_weekday, last_day;
};

static bool read_number(const char *word, const struct field *field, int64_t *ret)
{
    for (const char *name = field->names; *name; name += 3) {
        if (strlen(word) == 3 && strncasecmp(word, name, 3) == 0) {
            *ret = field->lowest + (name - field->names) / 3;
            return true;
        }
    }
    return text_to_int(word, 10, ret) && *ret >= field->lowest && *ret <= field->highest;
}

/* N, N-M or a star, each with a step or without. A range may wrap round, as fri-mon does. */
static bool read_range(char *text, int which, struct cron *cron)
{
    const struct field *field = &fields[which];
    char *range = strsep(&text, "/");
    const char *start = strsep(&range, "-");
    int64_t first = field->lowest;
    int64_t last = which == WEEKDAY ? 6 : field->highest;
    int64_t step = 1;
    if (which == DAY && strcasecmp(start, "l") == 0 && !range && !text) {
        cron->last_day = true;
        return true;
    }
    bool star = text_equal(start, "*") && !range;
    if ((text && (!text_to_int(text, 10, &step) || step < 1 || step > 60)) ||
        (!star && !read_number(start, field, &first)) || (range && !read_number(range, field, &last)))
        return false;
    if (!star && !range && !text)
        last = first;
    int64_t size = which == WEEKDAY ? 7 : field->highest - field->lowest + 1;
    for (int64_t number = first; number <= (last < first ? last + size : last); number += step)
        cron->allowed[which] |= (uint64_t)1 << (field->lowest + (number - field->lowest) % size);
    return true;
}

static const char *without_alias(const char *line)
{
    static const char *const aliases[][2] = {
        { "@hourly", "0 * * * *" },   { "@daily", "0 0 * * *" },   { "@midnight", "0 0 * * *" },
        { "@weekly", "0 0 * * 0" },   { "@monthly", "0 0 1 * *" }, { "@yearly", "0 0 1 1 *" },
        { "@annually", "0 0 1 1 *" },
    };
    for (size_t index = 0; index < ARRAY_LENGTH(aliases); index++) {
        if (strcasecmp(line, aliases[index][0]) == 0)
            return aliases[index][1];
    }
    return line;
}

static int cron_parse(const char *line, struct cron *cron, struct err *err)
{
    const struct value *words = text_words(err->arena, without_alias(line));
    if (words->length != SECOND && words->length != FIELDS)
        return err_set(err, "the cron line '%s' must have five fields, or six with the second last", line);
    cron->allowed[SECOND] = words->length == FIELDS ? 0 : 1;
    LIST_EACH (word, words) {
        for (char *rest = arena_strdup(err->arena, word->text); rest;) {
            if (!read_range(strsep(&rest, ","), (int)word_index, cron))
                return err_set(err, "the field '%s' of the cron line '%s' is not valid", word->text, line);
        }
    }
    cron->any_day = value_is_text(words->items[DAY], "*");
    cron->any_weekday = value_is_text(words->items[WEEKDAY], "*");
    return 0;
}

static bool allows(const struct cron *cron, int which, int number)
{
    return cron->allowed[which] >> number & 1;
}

/* With both a day and a weekday, either will do. */
static bool allows_day(const struct cron *cron, const struct tm *day)
{
    struct tm tomorrow = { .tm_year = day->tm_year, .tm_mon = day->tm_mon, .tm_mday = day->tm_mday + 1 };
    timegm(&tomorrow);
    bool by_day = allows(cron, DAY, day->tm_mday) || (cron->last_day && tomorrow.tm_mday == 1);
    bool by_weekday = allows(cron, WEEKDAY, day->tm_wday);
    return allows(cron, MONTH, day->tm_mon + 1) &&
           (cron->any_day || cron->any_weekday ? by_day && by_weekday : by_day || by_weekday);
}

/* It counts through the readings of the wall clock, so a change of daylight saving neither skips nor repeats one. */
int cron_next(const char *line, time_t after, time_t *ret, struct err *err)
{
    struct cron cron = { 0 };
    struct tm at;
    if (cron_parse(line, &cron, err) < 0)
        return -1;
    localtime_r(&after, &at);
    for (int last_year = at.tm_year + YEARS_SEARCHED; at.tm_year < last_year; timegm(&at)) {
        if (!allows_day(&cron, &at)) {
            at = (struct tm){ .tm_year = at.tm_year, .tm_mon = at.tm_mon, .tm_mday = at.tm_mday + 1 };
        } else if (!allows(&cron, HOUR, at.tm_hour) || !allows(&cron, MINUTE, at.tm_min)) {
            at.tm_sec = 60;
        } else {
            struct tm local = at;
            local.tm_isdst = -1;
            *ret = mktime(&local);
            if (allows(&cron, SECOND, at.tm_sec) && *ret > after)
                return 0;
            at.tm_sec++;
        }
    }
    return err_set(err, "the cron line '%s' never comes due", line);
}

static bool read_time(const char *text, struct tm *moment)
{
    static const char *const formats[] = { "",          " %H:%M:%S", " %H:%M",    " %I:%M:%S %p",
                                           " %I:%M %p", " %I %p",    "T%H:%M:%S", "T%H:%M" };
    for (size_t index = 0; index < ARRAY_LENGTH(formats); index++) {
        struct tm time = { 0 };
        const char *rest = strptime(text, formats[index], &time);
        if (rest && !*rest) {
            moment->tm_hour = time.tm_hour;
            moment->tm_min = time.tm_min;
            moment->tm_sec = time.tm_sec;
            return true;
        }
    }
    return false;
}

int moment_parse(const char *text, time_t base, time_t *ret, struct err *err)
{
    static const char *const formats[] = { "", "%a", "%Y-%m-%d", "%m/%d/%Y", "%m-%d-%Y", "%b %d %Y", "%b %d, %Y" };
    for (size_t index = 0; *text && index < ARRAY_LENGTH(formats); index++) {
        struct tm moment;
        localtime_r(&base, &moment);
        int today = moment.tm_wday;
        const char *rest = strptime(text, formats[index], &moment);
        if (!rest || !read_time(rest, &moment))
            continue;
        if (text_equal(formats[index], "%a"))
            moment.tm_mday += (moment.tm_wday - today + 7) % 7;
        moment.tm_isdst = -1;
        *ret = mktime(&moment);
        return 0;
    }
    return err_set(err, "'%s' is not a time such as '5:00pm', 'Monday 17:00' or '2030-01-31 17:00'", text);
}
