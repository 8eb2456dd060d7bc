/* The mount functions. */
#include "common/base/text.h"
#include "states/kit/tool.h"
#include "states/modules/mount/device.h"
#include "states/modules/mount/live.h"

static int get_active(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (mounts_read(call->job, call->arena, ret, err) < 0)
        return -1;
    DICT_EACH (mount, *ret) {
        struct value *full = mount->value;
        dict_set(full, "alt_device", dict_get(full, "device"));
        if (((const struct mount_args *)bound)->extended)
            continue;
        mount->value = dict_new(call->arena);
        dict_set(mount->value, "device", dict_get(full, "device"));
        dict_set(mount->value, "alt_device", dict_get(full, "device"));
        dict_set(mount->value, "fstype", dict_get(full, "fstype"));
        dict_set(mount->value, "opts", dict_get(full, "opts"));
        list_remove(dict_get(full, "superopts"), 0);
        list_extend(dict_get(full, "opts"), dict_get(full, "superopts"));
    }
    return 0;
}

static int is_mounted(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct mount_point point;
    if (mount_find(call->job, call->arena, ((const struct mount_args *)bound)->name, &point, err) < 0)
        return -1;
    *ret = value_bool(point.top);
    return 0;
}

static int get_fstab(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct mount_args *args = bound;
    struct document *fstab;
    if (document_read(call->arena, args->config, DOCUMENT_MAY_BE_MISSING, &fstab, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    for (size_t index = 0; index < document_lines(fstab)->length; index++) {
        struct fstab_entry entry;
        if (!fstab_at(fstab, index, &entry))
            continue;
        const char *key = entry.fields[FSTAB_NAME];
        /* Salt tells entries for the same mount point apart by underscores. */
        while (dict_get(*ret, key))
            key = arena_printf(call->arena, "%s_", key);
        struct value *listed = dict_child(*ret, key);
        dict_set_string(listed, "device", entry.fields[FSTAB_DEVICE]);
        dict_set_string(listed, "fstype", entry.fields[FSTAB_TYPE]);
        dict_set(listed, "opts", text_split(call->arena, entry.fields[FSTAB_OPTIONS], ","));
        dict_set_string(listed, "dump", entry.fields[FSTAB_DUMP]);
        dict_set_string(listed, "pass", entry.fields[FSTAB_PASS]);
    }
    return 0;
}

static int set_fstab(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static const char *const outcomes[] = {
        [FSTAB_PRESENT] = "present", [FSTAB_NEW] = "new", [FSTAB_CHANGED] = "change"
    };
    struct fstab_change change;
    if (mount_edit_fstab(call->arena, bound, &change, err) < 0)
        return -1;
    *ret = value_string(call->arena, outcomes[change.edit]);
    if (change.edit == FSTAB_PRESENT)
        return 0;
    return document_save(call->host, change.fstab, NULL, err);
}

static int remove_from_fstab(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct mount_args *args = bound;
    struct document *fstab;
    if (!args->device && *args->name != '/')
        return err_set_kind(err, ERR_USAGE, "'%s' is no mount point, so the entry's device is needed", args->name);
    if (document_read(call->arena, args->config, 0, &fstab, err) < 0)
        return -1;
    *ret = value_bool(true);
    if (!fstab_remove(fstab, args->name, args->device))
        return 0;
    return document_save(call->host, fstab, NULL, err);
}

static int mounting(struct plan *plan, const void *bound, struct err *err)
{
    const struct mount_args *args = bound;
    struct mount_point point;
    if (mount_find(plan->job, plan->arena, args->name, &point, err) < 0)
        return -1;
    bool is_remount = list_contains_text(comma_items(plan->arena, args->opts), "remount");
    if (!point.top || is_remount || value_is_text(dict_get(point.top, "fstype"), "autofs")) {
        plan_mount(plan, args, is_remount);
        return 0;
    }
    int same = args->device ? live_is_same_device(plan, args, point.top, &(struct fstab_entry){ 0 }, err) : 1;
    if (same == 0)
        return err_set(err, "Refusing to mount %s over %s, which is mounted on %s", args->device,
                       dict_text(point.top, "device", ""), args->name);
    return same < 0 ? -1 : 0;
}

static int remounting(struct plan *plan, const void *bound, struct err *err)
{
    struct mount_point point;
    if (mount_find(plan->job, plan->arena, ((const struct mount_args *)bound)->name, &point, err) < 0)
        return -1;
    plan_mount(plan, bound, point.top);
    return 0;
}

static int unmounting(struct plan *plan, const void *bound, struct err *err)
{
    struct mount_point point;
    if (mount_find(plan->job, plan->arena, ((const struct mount_args *)bound)->name, &point, err) < 0)
        return -1;
    /* Like umount, it takes only the topmost. */
    bool is_stacked = point.layers > 1;
    point.layers = 1;
    plan_unmount(plan, bound, &point)->effects.first->is_irreversible |= is_stacked;
    return 0;
}

enum {
    MOUNT,
    REMOUNT,
    UNMOUNT
};

static int change(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static state_planner *const planners[] = { [MOUNT] = mounting, [REMOUNT] = remounting, [UNMOUNT] = unmounting };
    *ret = value_bool(true);
    return call_planner(call, planners[call->function->variant], bound, NULL, err) < 0 ? -1 : 0;
}

static int get_swaps(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return swaps_read(call->job, call->arena, ret, err);
}

static int switch_swap(struct call *call, const char *device, bool active, const struct value *argv, struct err *err)
{
    if (host_declare(call->host, swap_effect(call->arena, device, active), err) < 0)
        return -1;
    return tool_run(call->host, argv, NULL, err);
}

static int swap_on(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct mount_args *args = bound;
    struct value *argv = WORDS(call->arena, "swapon");
    words_add_option(argv, "-p", args->priority);
    words_add_option(argv, "--", args->device);
    struct value *before;
    struct value *after;
    if (swap_find(call->job, call->arena, args->device, &before, err) < 0 ||
        (!before && switch_swap(call, args->device, true, argv, err) < 0) ||
        swap_find(call->job, call->arena, args->device, &after, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_set(*ret, "stats", after ? after : value_null());
    dict_set_bool(*ret, "new", !before);
    return 0;
}

static int swap_off(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct mount_args *args = bound;
    struct value *active;
    if (swap_find(call->job, call->arena, args->device, &active, err) < 0)
        return -1;
    if (!active) {
        *ret = value_null();
        return 0;
    }
    *ret = value_bool(true);
    return switch_swap(call, args->device, false, WORDS(call->arena, "swapoff", "--", args->device), err);
}

#define ENTRY_PARAM PARAM(mount_args, name, P_STRING, .required = true, .doc = "The mount point.")
#define UTIL_PARAM PARAM_IGNORED(util, "mount and umount are always used")
#define MOUNTING(needs_device)                                                                                         \
    MOUNT_TAKING(MOUNT_POINT_PARAM("name"), MOUNT_DEVICE_PARAM("device", needs_device), MOUNT_MKMNT_PARAM,             \
                 MOUNT_TYPE_PARAM("fstype", false), MOUNT_OPTIONS_PARAM("opts"), MOUNT_USER_PARAM, UTIL_PARAM)

static const struct function mount_functions[] = {
    { "mount.active", get_active,
      MOUNT_TAKING(PARAM(mount_args, extended, P_BOOL, .doc = "Give all that mountinfo has.")),
      .doc = "Return what is mounted." },
    { "mount.is_mounted", is_mounted, MOUNT_TAKING(MOUNT_POINT_PARAM("name")),
      .doc = "Return whether something is mounted there." },
    { "mount.fstab", get_fstab, MOUNT_TAKING(MOUNT_CONFIG_PARAM), .doc = "Return the entries of fstab." },
    { "mount.set_fstab", set_fstab,
      MOUNT_TAKING(ENTRY_PARAM, MOUNT_DEVICE_PARAM("device", true), MOUNT_TYPE_PARAM("fstype", true),
                   MOUNT_OPTIONS_PARAM("opts"), MOUNT_DUMP_PARAM("dump"), MOUNT_PASS_PARAM("pass_num"),
                   MOUNT_CONFIG_PARAM, PARAM_UNSUPPORTED(test, "use the mount.fstab_present state"), MOUNT_MATCH_PARAM,
                   MOUNT_KEEP_PARAM, PARAM_EXTRAS_IGNORED),
      .doc = "Add or change an entry of fstab." },
    { "mount.rm_fstab", remove_from_fstab,
      MOUNT_TAKING(ENTRY_PARAM, MOUNT_DEVICE_PARAM("device", false), MOUNT_CONFIG_PARAM),
      .doc = "Remove an entry from fstab." },
    { "mount.mount", change, MOUNTING(false), .variant = MOUNT, .doc = "Mount a filesystem." },
    { "mount.remount", change, MOUNTING(true), .variant = REMOUNT, .doc = "Mount a filesystem again, or at all." },
    { "mount.umount", change,
      MOUNT_TAKING(MOUNT_POINT_PARAM("name"), PARAM_IGNORED(device, "the mount point says what to unmount"),
                   MOUNT_USER_PARAM, UTIL_PARAM,
                   PARAM(mount_args, lazy, P_BOOL, .doc = "Detach it even if it is busy.")),
      .variant = UNMOUNT, .doc = "Unmount a filesystem." },
    { "mount.swaps", get_swaps, .doc = "Return the active swap areas." },
    { "mount.swapon", swap_on,
      MOUNT_TAKING(MOUNT_DEVICE_PARAM("name", true), PARAM(mount_args, priority, P_STRING, .doc = "Its priority.")),
      .doc = "Activate a swap area." },
    { "mount.swapoff", swap_off, MOUNT_TAKING(MOUNT_DEVICE_PARAM("name", true)), .doc = "Deactivate a swap area." },
};
REGISTER_FUNCTIONS(mount_functions);
