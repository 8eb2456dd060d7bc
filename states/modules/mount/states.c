/* The mount states. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "states/facts/accounts.h"
#include "states/kit/tool.h"
#include "states/modules/mount/device.h"
#include "states/modules/mount/live.h"

static struct effect *fstab_effect(struct arena *arena, const struct mount_args *args, struct value *before,
                                   struct value *after)
{
    const char *name = *args->name == '/' ? path_normal(arena, args->name) : args->device;
    struct effect *effect = effect_new(arena, &fstab_kind, name, before, after);
    effect->thing.where = dict_new(arena);
    dict_set_string(effect->thing.where, "file", args->config);
    return effect;
}

static void manage_fstab_entry(struct plan *plan, const struct mount_args *args)
{
    effect_list_add(&plan->managed, fstab_effect(plan->arena, args, NULL, NULL));
}

static void manage_mount(struct plan *plan, const struct mount_args *args)
{
    plan_manages(plan, &mount_kind, path_normal(plan->arena, args->name), NULL);
    if (args->persist)
        manage_fstab_entry(plan, args);
}

/* The options stay out of the effect, since they may hold a password. */
static struct step *plan_fstab_entry(struct plan *plan, const struct mount_args *args,
                                     const struct fstab_change *change)
{
    struct value *before = change->edit == FSTAB_NEW ? value_null() : NULL;
    struct value *after = dict_new(plan->arena);
    dict_set_string(after, "device", args->device);
    dict_set_string(after, "fstype", args->fstype);
    return step_also(plan_save_document(plan, change->fstab, NULL), fstab_effect(plan->arena, args, before, after));
}

static struct step *plan_fstab_removal(struct plan *plan, const struct mount_args *args, struct document *fstab)
{
    return step_also(plan_save_document(plan, fstab, NULL), fstab_effect(plan->arena, args, NULL, value_null()));
}

static void plan_first_mount(struct plan *plan, const struct mount_args *args)
{
    plan_comment(plan, "Target was successfully mounted");
    if (fs_access(args->name, F_OK) == 0) {
        plan_dry_comment(plan, "%s would be mounted", args->name);
    } else if (args->mkmnt) {
        plan_dry_comment(plan, "%s would be created and mounted", args->name);
    } else {
        plan_dry_comment(plan, "%s does not exist and would not be created", args->name);
        plan_late_failure(plan, "Mount directory is not present");
    }
    dict_set_bool(plan_mount(plan, args, false)->changes, "mount", true);
}

/* Returns the options that differ, which may be none. */
static const char *plan_options(struct plan *plan, const struct mount_args *args, const struct mount_point *point,
                                const struct fstab_entry *listed)
{
    const char *options = live_differing_options(plan, args, point->top, listed);
    if (!*options)
        return options;
    bool anew = !mount_is_bind(plan->arena, args) && !live_can_remount(dict_text(point->top, "fstype", ""));
    if (anew)
        plan_unmount(plan, args, point);
    dict_set(plan_mount(plan, args, !anew)->changes, "umount",
             value_printf(plan->arena, "Forced %s because options (%s) changed", anew ? "unmount and mount" : "remount",
                          options));
    return options;
}

static int plan_existing_mount(struct plan *plan, const struct mount_args *args, const struct mount_point *point,
                               const struct fstab_entry *listed, struct err *err)
{
    const char *mounted = dict_text(point->top, "device", "");
    int same = live_is_same_device(plan, args, point->top, listed, err);
    if (same < 0)
        return -1;
    /* Unmounting / would make it read-only instead. */
    if (!same && value_is_text(dict_get(point->top, "point"), "/"))
        return err_set(err, "/ is mounted from %s, not %s, and cannot be unmounted", mounted, args->device);
    if (!same) {
        dict_set(plan_unmount(plan, args, point)->changes, "umount",
                 value_printf(plan->arena, "Forced unmount because devices don't match. Wanted: %s, current: %s",
                              args->device, mounted));
        plan_first_mount(plan, args);
        plan_dry_comment(plan, "An umount would have been forced because devices do not match.  Watched: %s",
                         args->device);
        return 0;
    }
    plan_comment(plan, "Target was already mounted");
    const char *options = plan_options(plan, args, point, listed);
    if (*options)
        plan_dry_comment(plan, "Remount would be forced because options (%s) changed", options);
    return 0;
}

/* Under mount: False. Returns the dry run's comment. */
static const char *plan_no_mount(struct plan *plan, const struct mount_args *args)
{
    if (fs_access(args->name, F_OK) == 0) {
        plan_comment(plan, "%s not mounted", args->name);
        return arena_printf(plan->arena, "%s would not be mounted", args->name);
    }
    if (!args->mkmnt) {
        plan_comment(plan, "%s not present and not mounted", args->name);
        return arena_printf(plan->arena, "%s does not exist and would neither be created nor mounted", args->name);
    }
    plan_folder(plan, args->name);
    dict_set_string(plan->last->changes, "created", args->name);
    plan_comment(plan, "%s was created, not mounted", args->name);
    return arena_printf(plan->arena, "%s would be created, but not mounted", args->name);
}

static void plan_persistence(struct plan *plan, const struct mount_args *args, const struct fstab_change *change)
{
    if (change->edit == FSTAB_PRESENT)
        return;
    struct step *step = plan_fstab_entry(plan, args, change);
    if (change->edit == FSTAB_NEW) {
        dict_set_string(step->changes, "persist", "new");
        plan_comment(plan, "%s. Added new entry to the fstab.", plan->comment);
    } else {
        dict_set_string(step->changes, "persist", "update");
        plan_comment(plan, "%s. Updated the entry in the fstab.", plan->comment);
    }
}

static const char *pending_persistence(struct arena *arena, const struct mount_args *args, enum fstab_edit edit)
{
    if (edit == FSTAB_NEW)
        return arena_printf(arena, "%s %sneeds to be written to the fstab in order to be made persistent.", args->name,
                            args->mount ? "is mounted, but " : "");
    if (args->mount)
        return arena_printf(arena, "%s is mounted, but its fstab entry must be updated.", args->name);
    return arena_printf(arena, "The %s fstab entry must be updated.", args->name);
}

/* The kernel shows owners as numbers. A name that cannot be looked up would seem to differ, and cost a remount. */
static int check_owners_can_be_looked_up(struct arena *arena, const struct mount_args *args, struct err *err)
{
    const struct value *options = comma_items(arena, args->opts);
    LIST_EACH (option, options) {
        const char *user = text_after(option->text, "uid=");
        const char *group = text_after(option->text, "gid=");
        struct value *account;
        int64_t number;
        if (user && !text_to_int(user, 10, &number) && user_find(arena, user, &account, err) < 0)
            return -1;
        if (group && !text_to_int(group, 10, &number) && group_find(arena, group, &account, err) < 0)
            return -1;
    }
    return 0;
}

static int mount_mounted(struct plan *plan, const void *bound, struct err *err)
{
    const struct mount_args *args = bound;
    struct mount_point point;
    struct fstab_change change = { .edit = FSTAB_PRESENT };
    if (mount_find(plan->job, plan->arena, args->name, &point, err) < 0 ||
        (args->persist && mount_edit_fstab(plan->arena, args, &change, err) < 0))
        return -1;
    const struct value *mount = point.top;
    if (args->mount && mount && check_owners_can_be_looked_up(plan->arena, args, err) < 0)
        return -1;
    manage_mount(plan, args);
    plan->comment = "";
    if (args->mount && !mount)
        plan_first_mount(plan, args);
    else if (args->mount && plan_existing_mount(plan, args, &point, &change.old, err) < 0)
        return -1;
    /* The start of the dry run's comment, where no mounting step has given one. */
    const char *so_far = plan->comment;
    if (!args->mount && !mount)
        so_far = plan_no_mount(plan, args);
    if (!plan->dry_comment && change.edit != FSTAB_PRESENT)
        plan_dry_comment(plan, "%s. %s", so_far, pending_persistence(plan->arena, args, change.edit));
    plan_persistence(plan, args, &change);
    if (args->persist && change.edit == FSTAB_PRESENT) {
        plan_comment(plan, "%s. Entry already exists in the fstab.", plan->comment);
        so_far = arena_printf(plan->arena, "%s. Entry already exists in the fstab.", so_far);
    }
    plan->unchanged_comment = plan->comment;
    if (!plan->dry_comment)
        plan->dry_comment = so_far;
    plan->dry_unchanged = so_far;
    return 0;
}

static int mount_watched(struct plan *plan, const void *bound, struct err *err)
{
    const struct mount_args *args = bound;
    if (args->mount)
        plan_mount(plan, args, true)->always_acts = true;
    plan_comment(plan, "%s remounted", args->name);
    plan_dry_comment(plan, "%s would be remounted", args->name);
    return plan_unchanged(plan, "%s not mounted", args->name);
}

static int mount_unmounted(struct plan *plan, const void *bound, struct err *err)
{
    const struct mount_args *args = bound;
    struct mount_point point;
    struct document *fstab;
    if (mount_find(plan->job, plan->arena, args->name, &point, err) < 0 ||
        document_read(plan->arena, args->config, DOCUMENT_MAY_BE_MISSING, &fstab, err) < 0)
        return -1;
    const struct value *mount = point.top;
    manage_mount(plan, args);
    if (mount)
        dict_set_bool(plan_unmount(plan, args, &point)->changes, "umount", true);
    bool listed = args->persist && fstab_remove(fstab, args->name, args->device);
    if (listed)
        dict_set_string(plan_fstab_removal(plan, args, fstab)->changes, "persist", "purged");
    plan_comment(plan, "Target was %s unmounted", mount ? "successfully" : "already");
    if (listed)
        plan_comment(plan, "%s. Removed target from fstab", plan->comment);
    else if (args->persist)
        plan_comment(plan, "%s. fstab entry not found", plan->comment);
    if (mount)
        plan_dry_comment(plan, "Mount point %s is mounted but should not be", args->name);
    else
        plan_dry_comment(plan, "Mount point %s is unmounted but needs to be purged from %s to be made persistent",
                         args->name, args->config);
    plan->unchanged_comment = plan->comment;
    return 0;
}

static int swapon_step(struct host *host, struct step *step, struct err *err)
{
    const char *device = step->data;
    struct value *active;
    if (tool_run(host, WORDS(host->arena, "swapon", "--", device), NULL, err) < 0 ||
        swap_find(host->job, host->arena, device, &active, err) < 0)
        return err_note(err, "Swap %s failed to activate", device);
    dict_update(step->changes, active);
    return 0;
}

static int mount_swap(struct plan *plan, const void *bound, struct err *err)
{
    const struct mount_args *args = bound;
    const char *device = args->device;
    const struct mount_args entry = {
        .name = "none",
        .device = device,
        .fstype = "swap",
        .dump = "0",
        .pass_num = "0",
        .config = args->config,
        .persist = args->persist,
        .not_change = true,
    };
    struct value *active;
    struct fstab_change change = { .edit = FSTAB_PRESENT };
    if (swap_find(plan->job, plan->arena, device, &active, err) < 0 ||
        (entry.persist && mount_edit_fstab(plan->arena, &entry, &change, err) < 0))
        return -1;
    plan_manages(plan, &swap_kind, device, dict_new(plan->arena));
    if (entry.persist)
        manage_fstab_entry(plan, &entry);
    if (active) {
        plan_comment(plan, "Swap %s already active", device);
        plan_dry_comment(plan, "Swap %s is set to be added to the fstab and to be activated", device);
    } else {
        plan_step(plan, swap_effect(plan->arena, device, true), swapon_step, device);
        plan_comment(plan, "Swap %s activated", device);
        plan_dry_comment(plan, "Swap %s is set to be activated", device);
    }
    plan->unchanged_comment = plan->comment;
    plan_persistence(plan, &entry, &change);
    return 0;
}

static void plan_listing(struct plan *plan, const struct mount_args *args, const struct fstab_change *change)
{
    struct step *step = plan_fstab_entry(plan, args, change);
    bool is_new = change->edit == FSTAB_NEW;
    dict_set_string(step->changes, "persist", is_new ? "new" : "change");
    step->comment =
        arena_printf(plan->arena, "%s entry %s in %s.", args->name, is_new ? "added" : "updated", args->config);
    step->dry_comment = arena_printf(plan->arena, "%s entry will be %s in %s.", args->name,
                                     is_new ? "written" : "updated", args->config);
}

/* An entry for a disc or a backup drive is not meant to be mounted at all times. Returns 1 for such a one, or -1. */
static int may_stay_unmounted(struct plan *plan, const struct mount_args *args, const struct fstab_change *change,
                              struct err *err)
{
    const struct value *options = comma_items(plan->arena, args->opts);
    if (change->edit != FSTAB_NEW && list_contains_text(options, "noauto"))
        return 1;
    if (!list_contains_text(options, "nofail"))
        return 0;
    int absent = device_is_absent(plan->job, plan->arena, args->device, err);
    if (absent > 0)
        plan_warn(plan, "%s is not mounted, because there is no device %s", args->name, args->device);
    return absent;
}

/* Unlike mount.mounted, it leaves another device in place. */
static int plan_listed_mount(struct plan *plan, const struct mount_args *args, const struct fstab_change *change,
                             struct err *err)
{
    struct mount_point point;
    if (mount_find(plan->job, plan->arena, args->name, &point, err) < 0)
        return -1;
    if (!point.top) {
        int optional = may_stay_unmounted(plan, args, change, err);
        if (optional != 0)
            return optional < 0 ? -1 : 0;
        struct step *step = plan_mount(plan, args, false);
        if (change->edit != FSTAB_NEW)
            dict_set_bool(step->changes, "mount", true);
    } else {
        int same = live_is_same_device(plan, args, point.top, &change->old, err);
        if (same < 0)
            return -1;
        if (!same)
            return plan_late_failure(plan, "%s is not mounted, because %s is mounted on %s", args->device,
                                     dict_text(point.top, "device", ""), args->name);
        if (!*plan_options(plan, args, &point, &change->old))
            return 0;
    }
    plan->last->comment = arena_printf(plan->arena, "Mounted %s on %s", args->device, args->name);
    plan->last->dry_comment = arena_printf(plan->arena, "Will mount %s on %s", args->device, args->name);
    return 0;
}

static int fstab_present(struct plan *plan, const void *bound, struct err *err)
{
    struct mount_args args = *(const struct mount_args *)bound;
    struct fstab_change change;
    if (device_convert(plan->job, plan->arena, args.device, args.mount_by, &args.device, err) < 0 ||
        mount_edit_fstab(plan->arena, &args, &change, err) < 0)
        return -1;
    manage_fstab_entry(plan, &args);
    plan->dry_unchanged = arena_printf(plan->arena, "%s entry is already in %s.", args.name, args.config);
    plan_unchanged(plan, "%s entry was already in %s.", args.name, args.config);
    if (change.edit != FSTAB_PRESENT)
        plan_listing(plan, &args, &change);
    if (!args.mount || !fstab_has_mount_point(&(struct fstab_entry){ { args.device, args.name, args.fstype } }))
        return 0;
    args.name = mount_unescape(plan->arena, args.name);
    if (args.not_change && change.old.fields[FSTAB_DEVICE]) {
        args.device = change.old.fields[FSTAB_DEVICE];
        args.fstype = change.old.fields[FSTAB_TYPE];
        args.opts = WORDS(plan->arena, change.old.fields[FSTAB_OPTIONS]);
    }
    return plan_listed_mount(plan, &args, &change, err);
}

static int fstab_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct mount_args *args = bound;
    struct document *fstab;
    const char *device;
    if (device_convert(plan->job, plan->arena, args->device, args->mount_by, &device, err) < 0 ||
        document_read(plan->arena, args->config, DOCUMENT_MAY_BE_MISSING, &fstab, err) < 0)
        return -1;
    manage_fstab_entry(plan, args);
    if (fstab_remove(fstab, args->name, device))
        dict_set_string(plan_fstab_removal(plan, args, fstab)->changes, "persist", "removed");
    plan_comment(plan, "%s entry removed from %s.", args->name, args->config);
    plan_dry_comment(plan, "%s entry will be removed from %s.", args->name, args->config);
    return plan_unchanged(plan, "%s entry is already missing in %s.", args->name, args->config);
}

#define PERSIST_PARAM(fallback_) PARAM(mount_args, persist, P_BOOL, .fallback = (fallback_), .doc = "Change fstab too.")
#define NOW_PARAM PARAM(mount_args, mount, P_BOOL, .fallback = "true", .doc = "Mount it now.")
#define FILE_PARAM PARAM_NAMED(mount_args, name, "fs_file", P_STRING, .required = true, .doc = "The mount point.")
#define MOUNT_BY_PARAM                                                                                                 \
    PARAM(mount_args, mount_by, P_OPTIONAL_STRING, .doc = "Name it by device, label, uuid, partlabel or partuuid.")

static const struct param mounted_params[] = {
    MOUNT_POINT_PARAM("name"),
    MOUNT_DEVICE_PARAM("device", true),
    MOUNT_TYPE_PARAM("fstype", true),
    MOUNT_MKMNT_PARAM,
    MOUNT_OPTIONS_PARAM("opts"),
    MOUNT_DUMP_PARAM("dump"),
    MOUNT_PASS_PARAM("pass_num"),
    MOUNT_CONFIG_PARAM,
    PERSIST_PARAM("true"),
    NOW_PARAM,
    MOUNT_USER_PARAM,
    MOUNT_MATCH_PARAM,
    PARAM(mount_args, device_name_regex, P_LIST, .doc = "Patterns for other names of the same device."),
    PARAM(mount_args, hidden_opts, P_LIST, .doc = "Options that the kernel does not show."),
    PARAM_NAMED(mount_args, invisible_options, "extra_mount_invisible_options", P_LIST, .doc = "As hidden_opts."),
    PARAM_NAMED(mount_args, invisible_keys, "extra_mount_invisible_keys", P_LIST, .doc = "Likewise, by their key."),
    PARAM_NAMED(mount_args, ignored_keys, "extra_mount_ignore_fs_keys", P_DICT, .doc = "Such keys by fstype."),
    PARAM_NAMED(mount_args, translations, "extra_mount_translate_options", P_DICT,
                .doc = "Options that the kernel shows under another name."),
    PARAM_IGNORED(bind_mount_copy_active_opts, "fstab gets only the options that are given"),
    PARAM_EXTRAS_IGNORED,
};

static const struct state mount_states[] = {
    { "mount.mounted", mount_mounted, mount_watched, SIGNATURE(mount_args, mounted_params), .manages = &mount_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a filesystem mounted and in fstab." },
    { "mount.unmounted", mount_unmounted, mount_unmounted,
      MOUNT_TAKING(MOUNT_POINT_PARAM("name"), MOUNT_DEVICE_PARAM("device", false), MOUNT_CONFIG_PARAM,
                   PERSIST_PARAM("false"), MOUNT_USER_PARAM, PARAM_EXTRAS_IGNORED),
      .manages = &mount_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a filesystem unmounted." },
    { "mount.swap", mount_swap, mount_swap,
      MOUNT_TAKING(MOUNT_DEVICE_PARAM("name", true), PERSIST_PARAM("true"), MOUNT_CONFIG_PARAM), .manages = &swap_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a swap area active and in fstab." },
    { "mount.fstab_present", fstab_present, fstab_present,
      MOUNT_TAKING(MOUNT_DEVICE_PARAM("name", true), FILE_PARAM, MOUNT_TYPE_PARAM("fs_vfstype", true),
                   MOUNT_OPTIONS_PARAM("fs_mntops"), MOUNT_DUMP_PARAM("fs_freq"), MOUNT_PASS_PARAM("fs_passno"),
                   MOUNT_BY_PARAM, MOUNT_CONFIG_PARAM, NOW_PARAM, MOUNT_MATCH_PARAM, MOUNT_KEEP_PARAM,
                   PARAM_IGNORED(fs_mount, "AIX only")),
      .manages = &fstab_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep an entry in fstab." },
    { "mount.fstab_absent", fstab_absent, fstab_absent,
      MOUNT_TAKING(MOUNT_DEVICE_PARAM("name", true), FILE_PARAM, MOUNT_BY_PARAM, MOUNT_CONFIG_PARAM),
      .manages = &fstab_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep an entry out of fstab." },
};
REGISTER_STATES(mount_states);
