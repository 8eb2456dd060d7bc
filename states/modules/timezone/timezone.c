/* timezone.system and the timezone functions. */
#include <limits.h>
#include <sys/stat.h>
#include <time.h>

#include "common/base/text.h"
#include "states/facts/grains/grains.h"
#include "states/kit/derived.h"
#include "states/kit/file/steps.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

#define ZONE_FOLDER "/usr/share/zoneinfo/"
#define ZONE_LINK "/etc/localtime"
#define ZONE_NAME_FILE "/etc/timezone"
#define CLOCK_FILE "/etc/adjtime"
#define CLOCK_MODE_LINE 2

/* The files' word on "zone" and on "hwclock", which is UTC or localtime. */
static const struct kind timezone_kind = { .name = "timezone", .inverse = INVERSE_FILES };
REGISTER_KIND(timezone_kind);
/* The hardware clock, which the running systemd sets. It writes the file too. */
static const struct kind timedated_kind = { .name = "timedated", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(timedated_kind);

static const struct kind timedated_zone_kind;

/* The service remembers the zone, and would go on reporting the one that undo has taken out of the files. */
static int restart_timedated(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    if (systemd_is_running())
        plan_tool(plan, effect_new(plan->arena, &timedated_zone_kind, "zone", NULL, NULL),
                  WORDS(plan->arena, "systemctl", "try-restart", "systemd-timedated.service"), NULL);
    return 0;
}

/* The zone that the running systemd has, which follows the files. */
static const struct kind timedated_zone_kind = {
    .name = "timedated_zone",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = derived_thing_read,
    .restore = derived_thing_restore,
    .resume = restart_timedated,
};
REGISTER_KIND(timedated_zone_kind);

struct timezone_args {
    const char *name;
    bool utc;
};

static int current_zone(struct arena *arena, const char **ret, struct err *err)
{
    char target[PATH_MAX] = "";
    const char *zone = NULL;
    if (readlink(ZONE_LINK, target, sizeof target - 1) > 0)
        zone = strstr(target, "zoneinfo/");
    if (zone) {
        *ret = arena_strdup(arena, zone + strlen("zoneinfo/"));
    } else {
        struct document *named;
        if (document_read(arena, ZONE_NAME_FILE, DOCUMENT_MAY_BE_MISSING, &named, err) < 0)
            return -1;
        *ret = text_strip(arena, document_text(named)->text);
    }
    /* That is what the C library takes when it has no zone. */
    if (!**ret && access(ZONE_LINK, F_OK) < 0)
        *ret = "UTC";
    return 0;
}

/* Returns 1 if the hardware clock keeps local time. */
static int clock_is_local(struct arena *arena, struct document **clock, struct err *err)
{
    if (document_read(arena, CLOCK_FILE, DOCUMENT_MAY_BE_MISSING, clock, err) < 0)
        return -1;
    return document_lines(*clock)->length > CLOCK_MODE_LINE &&
           value_is_text(document_line(*clock, CLOCK_MODE_LINE), "LOCAL");
}

/* It also tells the kernel and running programs. Where it cannot, as without D-Bus, the files are enough. */
static int announce_step(struct host *host, struct step *step, struct err *err)
{
    struct proc_result result;
    return host_run(host, &(struct proc_spec){ .argv = step->data }, &result, err);
}

/* Returns its effect, or NULL where there is nobody to tell. */
static struct effect *plan_announcement(struct plan *plan, const struct kind *kind, const struct effect *setting,
                                        const char *verb, const char *value)
{
    if (!systemd_is_running() || !proc_which(plan->arena, "timedatectl"))
        return NULL;
    struct effect *effect = effect_new(plan->arena, kind, setting->thing.name, setting->before, setting->after);
    effect_writes(effect, CLOCK_FILE);
    effect_writes_link(effect, ZONE_LINK);
    plan_step(plan, effect, announce_step, WORDS(plan->arena, "timedatectl", verb, "--", value));
    return effect;
}

static struct effect *setting_effect(struct arena *arena, const char *name, const char *before, const char *after)
{
    return effect_new(arena, &timezone_kind, name, value_string(arena, before), value_string(arena, after));
}

static void plan_utc_clock(struct plan *plan, struct document *clock)
{
    struct effect *effect = setting_effect(plan->arena, "hwclock", "localtime", "UTC");
    plan_announcement(plan, &timedated_kind, effect, "set-local-rtc", "false");
    document_replace_line(clock, CLOCK_MODE_LINE, "UTC");
    struct step *step = step_also(plan_save_document(plan, clock, NULL), effect);
    dict_set_bool(step->changes, "utc", true);
}

static void plan_zone(struct plan *plan, const char *current, const char *zone)
{
    const char *path = arena_printf(plan->arena, ZONE_FOLDER "%s", zone);
    struct stat status;
    if (strstr(zone, "..") || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        plan_late_failure(plan, "Zone does not exist: %s", path);
    struct effect *effect = setting_effect(plan->arena, "zone", current, zone);
    struct effect *announcement = plan_announcement(plan, &timedated_zone_kind, effect, "set-timezone", zone);
    if (announcement) {
        announcement->before = NULL;
        announcement->after = NULL;
        announcement->reaction = "restart";
        effect_preserves(effect_preserves(announcement, ZONE_LINK), ZONE_NAME_FILE);
    }
    struct step *step = step_also(plan_make_symlink(plan, ZONE_LINK, path, NULL), effect);
    dict_set(step->changes, "timezone", effect->after);
    if (value_is_text(job_grain(plan->job, "os_family"), "Debian") || access(ZONE_NAME_FILE, F_OK) == 0)
        plan_write_text(plan, ZONE_NAME_FILE, value_printf(plan->arena, "%s\n", zone));
}

/* Returns 1 if all agree on the zone: /etc/timezone only names it, and a copy in place of the link has no name. */
static int zone_is_in_force(struct arena *arena, const char *zone, struct err *err)
{
    struct document *named;
    struct document *local;
    struct document *wanted;
    if (document_read(arena, ZONE_NAME_FILE, DOCUMENT_MAY_BE_MISSING, &named, err) < 0)
        return -1;
    if (named->exists && !text_equal(text_strip(arena, document_text(named)->text), zone))
        return 0;
    struct stat status;
    if (lstat(ZONE_LINK, &status) < 0)
        return text_equal(zone, "UTC");
    if (!S_ISREG(status.st_mode))
        return 1;
    if (document_read(arena, ZONE_LINK, 0, &local, err) < 0 ||
        document_read(arena, text_concat(arena, ZONE_FOLDER, zone, NULL), DOCUMENT_MAY_BE_MISSING, &wanted, err) < 0)
        return -1;
    return !wanted->exists || value_equal(local->stored, wanted->stored);
}

static int timezone_system(struct plan *plan, const void *bound, struct err *err)
{
    const struct timezone_args *args = bound;
    const char *zone;
    struct document *clock;
    int local = args->utc ? clock_is_local(plan->arena, &clock, err) : 0;
    if (local < 0 || current_zone(plan->arena, &zone, err) < 0)
        return -1;
    plan_manages(plan, &timezone_kind, "zone", value_string(plan->arena, args->name));
    if (args->utc)
        plan_manages(plan, &timezone_kind, "hwclock", value_string(plan->arena, "UTC"));
    struct value *done = list_new(plan->arena);
    struct value *pending = list_new(plan->arena);
    int in_force = text_equal(zone, args->name) ? zone_is_in_force(plan->arena, zone, err) : 0;
    if (in_force < 0)
        return -1;
    if (!in_force) {
        plan_zone(plan, zone, args->name);
        list_add(done, value_printf(plan->arena, "Set timezone %s", args->name));
        list_add(pending, value_printf(plan->arena, "Timezone %s needs to be set", args->name));
    }
    if (local) {
        plan_utc_clock(plan, clock);
        list_add_string(done, "Set UTC to True");
        list_add_string(pending, "UTC needs to be set to True");
    }
    plan->comment = text_join(plan->arena, done, ", ");
    plan->dry_comment = text_join(plan->arena, pending, ", ");
    if (!args->utc)
        return plan_unchanged(plan, "Timezone %s already set", zone);
    /* Salt does name the zone twice. */
    return plan_unchanged(plan, "Timezone %s already set, UTC already set to %s", zone, zone);
}

static const struct param system_params[] = {
    PARAM(timezone_args, name, P_STRING, .required = true, .doc = "The zone, such as Europe/Berlin."),
    PARAM(timezone_args, utc, P_BOOL, .fallback = "true", .doc = "Have the hardware clock keep UTC."),
};

static const struct state timezone_states[] = {
    { "timezone.system", timezone_system, .signature = SIGNATURE(timezone_args, system_params),
      .manages = &timezone_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep the host's time zone." },
};
REGISTER_STATES(timezone_states);

static const struct param zone_params[] = {
    PARAM_NAMED(timezone_args, name, "timezone", P_STRING, .required = true, .doc = "The zone."),
};

static int get_zone(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *zone;
    if (current_zone(call->arena, &zone, err) < 0)
        return -1;
    *ret = value_string(call->arena, zone);
    return 0;
}

static int compare_zone(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (get_zone(call, NULL, ret, err) < 0)
        return -1;
    *ret = value_bool(value_is_text(*ret, ((const struct timezone_args *)bound)->name));
    return 0;
}

static int set_zone(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    return call_planner(call, timezone_system, bound, NULL, err) < 0 ? -1 : 0;
}

static int get_clock(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct document *clock;
    int local = clock_is_local(call->arena, &clock, err);
    *ret = value_string(call->arena, local ? "localtime" : "UTC");
    return local < 0 ? -1 : 0;
}

enum {
    CODE,
    OFFSET
};

static int describe_now(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    char text[64] = "";
    struct tm local;
    time_t now = time(NULL);
    tzset();
    if (localtime_r(&now, &local))
        strftime(text, sizeof text, call->function->variant == CODE ? "%Z" : "%z", &local);
    *ret = value_string(call->arena, text);
    return 0;
}

static const struct function timezone_functions[] = {
    { "timezone.get_zone", get_zone, .doc = "Return the host's time zone." },
    { "timezone.get_zonecode", describe_now, .variant = CODE, .doc = "Return the zone's abbreviation, such as CET." },
    { "timezone.get_offset", describe_now, .variant = OFFSET, .doc = "Return the offset from UTC, such as +0100." },
    { "timezone.get_hwclock", get_clock, .doc = "Return what the hardware clock keeps: UTC or localtime." },
    { "timezone.zone_compare", compare_zone, SIGNATURE(timezone_args, zone_params),
      .doc = "Return whether this is the host's time zone." },
    { "timezone.set_zone", set_zone, SIGNATURE(timezone_args, zone_params), .doc = "Set the host's time zone." },
};
REGISTER_FUNCTIONS(timezone_functions);
