/* The service, load, diskusage, memusage and status beacons. */
#include <math.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <time.h>

#include "agent/daemon/automation/beacon.h"
#include "common/base/clock.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/regex.h"
#include "states/core/function.h"

DEFINE_CLEANUP(FILE *, endmntent);

static struct value *new_event(const struct look *look)
{
    struct value *event = dict_new(look->arena);
    list_add(look->events, event);
    return event;
}

static int call(const struct look *look, const char *function, struct value *argument, struct value **ret,
                struct err *err)
{
    struct value *positional = list_new(look->arena);
    if (argument)
        list_add(positional, argument);
    return function_call(look->job, look->arena, &(struct invocation){ function, positional, NULL, ORIGIN_STATE }, ret,
                         err);
}

struct service_seen {
    bool known, running;
    double changed_at; /* of a change that waits out its delay, or 0 */
};

static int check_services(const struct value *config, struct err *err)
{
    bool good = dict_length(dict_get(config, "services")) > 0;
    return good ? 0 : err_set(err, "Configuration for service beacon requires services.");
}

static bool service_is_news(struct service_seen *seen, const struct value *options, bool running)
{
    double now = clock_monotonic_seconds();
    if (!dict_flag(options, "onchangeonly", false))
        return true;
    if (seen->known ? seen->running != running : dict_flag(options, "emitatstartup", true))
        seen->changed_at = now;
    seen->known = true;
    seen->running = running;
    if (seen->changed_at <= 0 || now < seen->changed_at + dict_number(options, "delay", 0))
        return false;
    seen->changed_at = 0;
    return true;
}

static int look_at_services(const struct look *look, struct err *err)
{
    const struct value *services = dict_get(look->config, "services");
    if (!*look->memory)
        *look->memory = arena_array(look->lasting, services->length, sizeof(struct service_seen));
    struct service_seen *seen = *look->memory;
    DICT_EACH (service, services) {
        struct value *status;
        if (call(look, "service.status", service->key, &status, err) < 0)
            return -1;
        bool running = value_truthy(status);
        if (!service_is_news(&seen[service_index], service->value, running) ||
            dict_flag(service->value, "is_running_state", running) != running)
            continue;
        struct value *event = new_event(look);
        struct value *state = dict_child(event, value_str(look->arena, service->key));
        const char *pid_file = dict_text(service->value, "uncleanshutdown", NULL);
        dict_set(state, "running", status);
        if (pid_file && !running)
            dict_set_bool(state, "uncleanshutdown", access(pid_file, F_OK) == 0);
        dict_set(event, "service_name", service->key);
        dict_set(event, "tag", service->key);
    }
    return 0;
}

const struct beacon service_beacon = { "service", check_services, look_at_services };

enum {
    SPANS = 3
};
static const char *const spans[SPANS] = { "1m", "5m", "15m" };

static bool read_bounds(const struct value *config, size_t span, double *low, double *high)
{
    const struct value *bounds = dict_get(dict_get(config, "averages"), spans[span]);
    return list_length(bounds) == 2 && value_number(bounds->items[0], low) && value_number(bounds->items[1], high);
}

static int check_load(const struct value *config, struct err *err)
{
    size_t good = 0;
    double low;
    double high;
    for (size_t span = 0; span < SPANS; span++)
        good += read_bounds(config, span, &low, &high);
    if (good == 0 || good != dict_length(dict_get(config, "averages")))
        return err_set(err,
                       "Configuration for load beacon must give averages: 1m, 5m or 15m, each a list of two numbers.");
    return 0;
}

static int look_at_load(const struct look *look, struct err *err)
{
    double averages[SPANS];
    if (getloadavg(averages, SPANS) != SPANS)
        return err_set(err, "the load average cannot be read");
    bool first = !*look->memory;
    if (first)
        *look->memory = arena_array(look->lasting, SPANS, sizeof(int));
    int *sides = *look->memory;
    bool news = false;
    for (size_t span = 0; span < SPANS; span++) {
        double low;
        double high;
        int side = read_bounds(look->config, span, &low, &high) ? (averages[span] > high) - (averages[span] < low) : 0;
        bool crossed = first ? dict_flag(look->config, "emitatstartup", true) : side != sides[span];
        news |= side != 0 && (crossed || !dict_flag(look->config, "onchangeonly", false));
        sides[span] = side;
    }
    struct value *event = news ? new_event(look) : NULL;
    for (size_t span = 0; event && span < SPANS; span++)
        dict_set(event, spans[span], value_float(look->arena, averages[span]));
    return 0;
}

const struct beacon load_beacon = { "load", check_load, look_at_load };

/* 63, or "63%". */
static int read_threshold(const struct value *given, double *ret, struct err *err)
{
    const char *text = given ? value_str(err->arena, given) : "";
    if (!text_to_float(text_replace(err->arena, text, "%", ""), ret))
        return err_set(err, "'%s' is not a percentage", text);
    return 0;
}

static double percentage(double part, double whole)
{
    return whole > 0 ? round(1000 * part / whole) / 10 : 0;
}

static int check_disks(const struct value *config, struct err *err)
{
    double threshold;
    DICT_EACH (mount, config) {
        if (read_threshold(mount->value, &threshold, err) < 0)
            return -1;
    }
    return 0;
}

static int look_at_disk(const struct look *look, const char *mount_point, struct err *err)
{
    DICT_EACH (rule, look->config) {
        struct statvfs disk;
        double threshold;
        int meant = regex_test(value_str(look->arena, rule->key), 0, REGEX_FULLMATCH, mount_point, err);
        if (meant < 0 || read_threshold(rule->value, &threshold, err) < 0)
            return -1;
        if (!meant || statvfs(mount_point, &disk) < 0)
            continue;
        double used = (double)(disk.f_blocks - disk.f_bfree);
        double usage = percentage(used, used + (double)disk.f_bavail);
        if (usage < threshold)
            continue;
        struct value *event = new_event(look);
        dict_set(event, "diskusage", value_float(look->arena, usage));
        dict_set_string(event, "mount", mount_point);
    }
    return 0;
}

static int look_at_disks(const struct look *look, struct err *err)
{
    AUTO(endmntent) FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return err_sys(err, errno, "open", "/proc/self/mounts");
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        if (look_at_disk(look, mount->mnt_dir, err) < 0)
            return -1;
    }
    return 0;
}

const struct beacon diskusage_beacon = { "diskusage", check_disks, look_at_disks };

static int check_memory(const struct value *config, struct err *err)
{
    double threshold;
    if (!dict_get(config, "percent"))
        return err_set(err, "Configuration for memusage beacon requires percent.");
    return read_threshold(dict_get(config, "percent"), &threshold, err);
}

static int look_at_memory(const struct look *look, struct err *err)
{
    struct value *memory;
    double threshold;
    if (call(look, "status.meminfo", NULL, &memory, err) < 0 ||
        read_threshold(dict_get(look->config, "percent"), &threshold, err) < 0)
        return -1;
    double total = strtod(dict_text(dict_get(memory, "MemTotal"), "value", "0"), NULL);
    double available = strtod(dict_text(dict_get(memory, "MemAvailable"), "value", "0"), NULL);
    double usage = percentage(total - available, total);
    if (usage >= threshold)
        dict_set(new_event(look), "memusage", value_float(look->arena, usage));
    return 0;
}

const struct beacon memusage_beacon = { "memusage", check_memory, look_at_memory };

static struct value *pick(struct arena *arena, struct value *data, struct value *wanted)
{
    struct value *picked = dict_new(arena);
    size_t count = value_is(wanted, V_LIST) ? wanted->length : 1;
    for (size_t index = 0; index < count; index++) {
        struct value *key = value_is(wanted, V_LIST) ? wanted->items[index] : wanted;
        struct value *part = value_is(key, V_INT) ? list_at(data, (size_t)key->integer) : dict_lookup(data, key);
        if (value_is_text(key, "all"))
            return data;
        if (!part)
            return value_printf(arena, "Status beacon is incorrectly configured: %s", value_repr(arena, key));
        dict_put(picked, key, part);
    }
    return picked;
}

static int look_at_status(const struct look *look, struct err *err)
{
    struct arena *arena = look->arena;
    struct value *wanted = value_shallow_copy(arena, look->config);
    const struct value *usual = wanted->length == 0 ? text_words(arena, "loadavg cpustats meminfo vmstats time") : NULL;
    LIST_EACH (name, usual)
        dict_set_string(wanted, name->text, "all");
    struct value *data = dict_new(arena);
    DICT_EACH (function, wanted) {
        struct value *whole;
        if (call(look, arena_printf(arena, "status.%s", value_str(arena, function->key)), NULL, &whole, err) < 0)
            return -1;
        dict_put(data, function->key, pick(arena, whole, function->value));
    }
    struct timespec now;
    struct tm utc;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    struct value *event = new_event(look);
    dict_set(event, "tag", value_printf(arena, "%s.%06ld", seconds, now.tv_nsec / 1000));
    dict_set(event, "data", data);
    return 0;
}

const struct beacon status_beacon = { "status", NULL, look_at_status };
