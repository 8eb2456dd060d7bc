/* Reading the options of an entry of the schedule that say when it runs. */
#include "agent/daemon/automation/timing.h"

#include <sodium.h>

#include "agent/daemon/automation/calendar.h"
#include "common/base/repr.h"
#include "common/base/text.h"

#define DAY_SECONDS 86400
/* An interval runs on the monotonic clock, so the time of its next run is known only to within this. */
#define SKIP_SLACK_SECONDS 1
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

int timing_parse(const char *text, const char *format, time_t *ret, struct err *err)
{
    struct tm moment = { .tm_mday = 1, .tm_isdst = -1 };
    const char *rest = strptime(text, format, &moment);
    if (!rest || *rest)
        return err_set(err, "'%s' does not have the form %s", text, format);
    *ret = mktime(&moment);
    return 0;
}

static int next_listed(const struct value *entry, const char *key, time_t after, time_t *ret, struct err *err)
{
    *ret = 0;
    LIST_EACH (item, dict_get(entry, key)) {
        time_t moment;
        if (timing_parse(dict_text(item, "time", ""), dict_text(item, "time_fmt", TIMING_FORMAT), &moment, err) < 0)
            return err_note(err, "%s", key);
        if (moment > after && (!*ret || moment < *ret))
            *ret = moment;
    }
    return 0;
}

int timing_next_explicit(const struct value *entry, time_t after, time_t *ret, struct err *err)
{
    return next_listed(entry, "run_explicit", after, ret, err);
}

static int next_once(const struct value *entry, time_t after, time_t *ret, struct err *err)
{
    const char *format = dict_text(entry, "once_fmt", NULL);
    time_t once = 0;
    if (format && timing_parse(value_str(err->arena, dict_get(entry, "once")), format, &once, err) < 0)
        return err_note(err, "once");
    if (!format && parse_at(entry, "once", after, &once, err) < 0)
        return -1;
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

/* Gives the range's end, or 0 when `now` is outside. A range that ends before it starts runs through midnight. */
static int end_if_inside(const struct value *entry, const char *key, time_t now, time_t *ret, struct err *err)
{
    const struct value *range = dict_get(entry, key);
    time_t start;
    time_t end;
    if (parse_at(range, "start", now, &start, err) < 0 || parse_at(range, "end", now, &end, err) < 0)
        return err_note(err, "%s", key);
    bool inside = start <= end ? start <= now && now <= end : start <= now || now <= end;
    if (inside && end < now && parse_at(range, "end", end + DAY_SECONDS, &end, err) < 0)
        return -1;
    *ret = inside ? end : 0;
    return 0;
}

int timing_judge(const struct value *entry, time_t planned, time_t now, struct timing_verdict *ret, struct err *err)
{
    time_t range_end = 0;
    time_t skip_end = 0;
    time_t skip;
    time_t after = now - 1;
    time_t until = now + 1;
    if ((has(entry, "range") && end_if_inside(entry, "range", now, &range_end, err) < 0) ||
        (has(entry, "skip_during_range") && end_if_inside(entry, "skip_during_range", now, &skip_end, err) < 0) ||
        (has(entry, "after") && parse_at(entry, "after", now, &after, err) < 0) ||
        (has(entry, "until") && parse_at(entry, "until", now, &until, err) < 0) ||
        next_listed(entry, "skip_explicit", planned - SKIP_SLACK_SECONDS - 1, &skip, err) < 0)
        return -1;
    bool in_range = !has(entry, "range") || (range_end != 0) != dict_flag(dict_get(entry, "range"), "invert", false);
    *ret = (struct timing_verdict){
        .allowed = in_range && after < now && now < until,
        .skipped = skip_end || (skip && skip <= planned + SKIP_SLACK_SECONDS),
        .catches_up = skip_end >= now && dict_flag(entry, "run_after_skip_range", false) ? skip_end + 1 : 0,
    };
    return 0;
}

static struct value *without_switches(struct arena *arena, const struct value *entry)
{
    struct value *rest = value_copy(arena, entry);
    dict_remove(rest, "enabled");
    dict_remove(rest, "run_explicit");
    dict_remove(rest, "skip_explicit");
    return rest;
}

bool timing_is_same_job(const struct value *first, const struct value *second)
{
    AUTO_ARENA struct arena *arena = arena_new();
    return value_equal(without_switches(arena, first), without_switches(arena, second));
}

int timing_check(const struct value *entry, struct err *err)
{
    if (!timing_function(entry))
        return err_set(err, "it names no function");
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
    time_t now = time(NULL);
    struct timing_verdict verdict;
    if (timing_next(entry, now, &next, err) < 0 || timing_next_explicit(entry, now, &next, err) < 0)
        return -1;
    return timing_judge(entry, now, now, &verdict, err);
}
