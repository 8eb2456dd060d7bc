/* disk.*: how full the filesystems are. One that does not answer is left out, with a warning. */
#include <math.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/facts/filesystems.h"

static struct value *count_text(struct arena *arena, uint64_t count)
{
    return value_printf(arena, "%llu", (unsigned long long)count);
}

static struct value *size_text(struct arena *arena, uint64_t blocks, const struct statvfs *space, const char *flags)
{
    uint64_t bytes = blocks * space->f_frsize;
    if (!strpbrk(flags, "hH"))
        return count_text(arena, (bytes + 1023) / 1024);
    double size = (double)bytes;
    double base = strchr(flags, 'h') ? 1024 : 1000;
    const char *unit = " KMGTPE";
    for (; ceil(size) >= base; unit++)
        size /= base;
    if (*unit == ' ')
        return count_text(arena, bytes);
    if (size <= 9.9)
        return value_printf(arena, "%.1f%c", ceil(size * 10) / 10, *unit);
    return value_printf(arena, "%.0f%c", ceil(size), *unit);
}

static struct value *percent_text(struct arena *arena, uint64_t used, uint64_t available)
{
    if (used + available == 0)
        return value_string(arena, "-");
    return value_printf(arena, "%.0f%%", ceil((double)used * 100 / (double)(used + available)));
}

enum report {
    REPORT_SPACE,
    REPORT_INODES,
    REPORT_PERCENT
};

static struct value *report_on(struct call *call, struct value *source, const struct statvfs *space, const char *flags)
{
    struct arena *arena = call->arena;
    uint64_t used = space->f_blocks - space->f_bfree;
    if (call->function->variant == REPORT_PERCENT)
        return percent_text(arena, used, space->f_bavail);
    struct value *report = dict_new(arena);
    dict_set(report, "filesystem", source);
    if (call->function->variant == REPORT_INODES) {
        dict_set(report, "inodes", count_text(arena, space->f_files));
        dict_set(report, "used", count_text(arena, space->f_files - space->f_ffree));
        dict_set(report, "free", count_text(arena, space->f_ffree));
        dict_set(report, "use", percent_text(arena, space->f_files - space->f_ffree, space->f_ffree));
        return report;
    }
    dict_set(report, "1K-blocks", size_text(arena, space->f_blocks, space, flags));
    dict_set(report, "used", size_text(arena, used, space, flags));
    dict_set(report, "available", size_text(arena, space->f_bavail, space, flags));
    dict_set(report, "capacity", percent_text(arena, used, space->f_bavail));
    return report;
}

static bool is_remote(const char *source)
{
    return strchr(source, ':') || text_starts_with(source, "//");
}

/* As df does, this shows a filesystem once, at its shortest path, and none that has no size. */
static int report_all(struct call *call, const char *flags, struct value **ret, struct err *err)
{
    struct value *mounts;
    struct value *shown = dict_new(call->arena);
    if (filesystems_list(call->arena, &mounts, err) < 0)
        return -1;
    bool all = strchr(flags, 'a');
    *ret = dict_new(call->arena);
    DICT_EACH (mount, mounts) {
        struct value *source = mount->value->items[0];
        struct filesystem filesystem;
        if ((strchr(flags, 'l') && is_remote(source->text)) || !filesystem_measure(mount->key->text, &filesystem))
            continue;
        struct value *device = count_text(call->arena, filesystem.device);
        const struct value *other = all || is_remote(source->text) ? NULL : dict_lookup(shown, device);
        if ((!all && !filesystem.space.f_blocks) || (other && other->length <= mount->key->length))
            continue;
        if (other)
            dict_delete(*ret, other);
        dict_put(shown, device, mount->key);
        dict_put(*ret, mount->key, report_on(call, source, &filesystem.space, flags));
    }
    return 0;
}

struct disk_args {
    const char *text;
};

static const struct param usage_params[] = {
    PARAM_NAMED(disk_args, text, "args", P_STRING, .fallback = "",
                .doc = "Letters as for df: a for all, l for local ones, h or H for sizes with units."),
};

static int disk_usage(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct disk_args *args = bound;
    if (args->text[strspn(args->text, "ahHklPv")])
        return err_set(err, "Invalid flag passed to %s", call->function->name);
    return report_all(call, args->text, ret, err);
}

static const struct param percent_params[] = {
    PARAM_NAMED(disk_args, text, "args", P_STRING, .doc = "Only this mount point."),
};

static int disk_percent(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct disk_args *args = bound;
    if (report_all(call, "", ret, err) < 0)
        return -1;
    if (text_is_empty(args->text))
        return 0;
    struct value *found = dict_get(*ret, args->text);
    if (!found)
        log_error("disk.percent: nothing is mounted at %s", args->text);
    *ret = found ? found : dict_new(call->arena);
    return 0;
}

static const struct function disk_functions[] = {
    { "disk.usage", disk_usage, SIGNATURE(disk_args, usage_params), .doc = "Return each filesystem's space.",
      .asks_running_host = true },
    { "disk.inodeusage", disk_usage, SIGNATURE(disk_args, usage_params), .doc = "Return each filesystem's inodes.",
      .variant = REPORT_INODES, .asks_running_host = true },
    { "disk.percent", disk_percent, SIGNATURE(disk_args, percent_params), .doc = "Return how full filesystems are.",
      .variant = REPORT_PERCENT, .asks_running_host = true },
};
REGISTER_FUNCTIONS(disk_functions);
