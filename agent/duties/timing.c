#include "agent/duties/timing.h"

#include <sodium.h>

#include "agent/duties/calendar.h"
#include "common/repr.h"
#include "common/text.h"

#define DAY_SECONDS 86400
#define INTERVAL_SECONDS_MAX (3650.0 * DAY_SECONDS)

static const struct {
    const char *key;
    double seconds;
} units[] = { { "seconds", 1 }, { "minutes", 60 }, { "hours", 3600 }, { "days", DAY_SECONDS } };

bool timing_is_setting(const char *key)
{
    return text_equal(key, "enabled") || text_equal(key, "splay") || text_equal(key, "skip_during_range") ||
           text_equal(key, "skip_function");
}

const char *timing_function(const struct value *entry)
{
    return dict_text(entry, "function", dict_text(entry, "func", dict_text(entry, "fun", NULL)));
}

/* Templates often give numbers as text. */
static double number_of(const struct value *value)
{
    double number = 0;
    if (!value_number(value, &number) && value_text(value))
        text_to_float(value->text, &number);
    return number > 0 && number <= INTERVAL_SECONDS_MAX ? number : 0;
}

double timing_interval(const struct value *entry)
{
    double seconds = 0;
    for (size_t index = 0; index < ARRAY_LENGTH(units); index++)
        seconds += number_of(dict_get(entry, units[index].key)) * units[index].seconds;
    return seconds;
}

int64_t timing_splay(const struct value *entry)
{
    const struct value *splay = dict_get(entry, "splay");
    bool range = value_is(splay, V_DICT);
    uint32_t least = range ? (uint32_t)number_of(dict_get(splay, "start")) : 1;
    uint32_t most = (uint32_t)number_of(range ? dict_get(splay, "end") : splay);
    return most >= least ? least + randombytes_uniform(most - least + 1) : 0;
}

static int parse_at(const struct value *holder, const char *key, time_t base, time_t *ret, struct err *err)
{
    const struct value *text = dict_get(holder, key);
    return moment_parse(text ? value_str(err->arena, text) : "", base, ret, err) < 0 ? err_note(err, "%s", key) : 0;
}

static int next_when(const struct value *when, time_t after, time_t *ret, struct err *err)
{
    size_t count = value_is(when, V_LIST) ? when->length : 1;
    for (size_t index = 0; index < count; index++) {
        const char *text = value_str(err->arena, value_is(when, V_LIST) ? when->items[index] : when);
        time_t next = 0;
        /* Half a day at a time, since days differ in length. */
        for (time_t base = after; next <= after && base <= after + (time_t)2 * DAY_SECONDS; base += DAY_SECONDS / 2) {
            if (moment_parse(text, base, &next, err) < 0)
                return err_note(err, "when");
        }
        if (next > after && (!*ret || next < *ret))
            *ret = next;
    }
    return 0;
}

static int next_once(const struct value *entry, time_t after, time_t *ret, struct err *err)
{
    const char *format = dict_text(entry, "once_fmt", NULL);
    time_t once = 0;
    if (format) {
        const char *text = value_str(err->arena, dict_get(entry, "once"));
        struct tm moment = { .tm_mday = 1, .tm_isdst = -1 };
        const char *rest = strptime(text, format, &moment);
        if (!rest || *rest)
            return err_set(err, "once: '%s' does not have the form %s", text, format);
        once = mktime(&moment);
    } else if (parse_at(entry, "once", after, &once, err) < 0) {
        return -1;
    }
    *ret = once > after ? once : 0;
    return 0;
}

static bool has(const struct value *entry, const char *key)
{
    return !value_is_none(dict_get(entry, key));
}

int timing_next(const struct value *entry, time_t after, time_t *ret, struct err *err)
{
    *ret = 0;
    if (has(entry, "cron"))
        return cron_next(value_str(err->arena, dict_get(entry, "cron")), after, ret, err);
    if (has(entry, "when"))
        return next_when(dict_get(entry, "when"), after, ret, err);
    return has(entry, "once") ? next_once(entry, after, ret, err) : 0;
}

/* A range that ends before it starts runs through midnight. */
static int inside(const struct value *entry, const char *key, time_t now, bool *ret, struct err *err)
{
    const struct value *range = dict_get(entry, key);
    time_t start;
    time_t end;
    if (parse_at(range, "start", now, &start, err) < 0 || parse_at(range, "end", now, &end, err) < 0)
        return err_note(err, "%s", key);
    *ret = start <= end ? start <= now && now <= end : start <= now || now <= end;
    return 0;
}

int timing_allows(const struct value *entry, time_t now, bool *ret, struct err *err)
{
    bool invert = dict_flag(dict_get(entry, "range"), "invert", false);
    bool in_range = !invert;
    bool skipped = false;
    time_t after = now - 1;
    time_t until = now + 1;
    if ((has(entry, "range") && inside(entry, "range", now, &in_range, err) < 0) ||
        (has(entry, "skip_during_range") && inside(entry, "skip_during_range", now, &skipped, err) < 0) ||
        (has(entry, "after") && parse_at(entry, "after", now, &after, err) < 0) ||
        (has(entry, "until") && parse_at(entry, "until", now, &until, err) < 0))
        return -1;
    *ret = in_range != invert && !skipped && after < now && now < until;
    return 0;
}

int timing_check(const struct value *entry, struct err *err)
{
    static const char *const lacking[] = { "run_explicit", "skip_explicit", "run_after_skip_range" };
    if (!timing_function(entry))
        return err_set(err, "it names no function");
    for (size_t index = 0; index < ARRAY_LENGTH(lacking); index++) {
        if (value_truthy(dict_get(entry, lacking[index])))
            return err_set_kind(err, ERR_UNAVAILABLE, "pinch does not have the option '%s'", lacking[index]);
    }
    bool interval = false;
    for (size_t index = 0; index < ARRAY_LENGTH(units); index++)
        interval |= has(entry, units[index].key);
    if (interval + has(entry, "cron") + has(entry, "when") + has(entry, "once") > 1)
        return err_set(err, "it may have only one of an interval, cron, when and once");
    if (interval && timing_interval(entry) <= 0)
        return err_set(err, "its interval must be a number above 0");
    if (has(entry, "kwargs") && !value_is(dict_get(entry, "kwargs"), V_DICT))
        return err_set(err, "its kwargs must be a mapping");
    time_t next;
    bool allowed;
    return timing_next(entry, time(NULL), &next, err) < 0 ? -1 : timing_allows(entry, time(NULL), &allowed, err);
}
