/* The kinds of mounts and swap areas, and how undo brings them back. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/host/undo_context.h"
#include "states/kit/tool.h"
#include "states/modules/mount/device.h"
#include "states/modules/mount/live.h"
#include "states/modules/mount/options.h"
#include "states/modules/mount/users.h"

static const char *type_of(const struct value *mount)
{
    return dict_text(mount, "fstype", "");
}

static bool is_in_memory(const struct value *mount)
{
    return text_equal(type_of(mount), "tmpfs") || text_equal(type_of(mount), "ramfs");
}

/* The kernel does not show all that these were mounted with, such as a password. */
static bool needs_fstab(const struct value *mount)
{
    const char *type = type_of(mount);
    return text_starts_with(type, "fuse") || mount_word_is_one_of(type, strlen(type), "autofs ceph cifs smb3");
}

/* Whether mounting its device gives this very folder. */
static bool is_whole_device(const struct value *mount)
{
    const char *subvolume = mount_option_value(dict_get(mount, "superopts"), "subvol");
    return *dict_text(mount, "device", "") == '/' &&
           value_is_text(dict_get(mount, "root"), subvolume ? subvolume : "/");
}

/* Where an older mount shows the same folder, or NULL. */
static const char *bind_source(struct arena *arena, const struct mount_point *point)
{
    const struct value *mount = point->top;
    if (is_whole_device(mount))
        return NULL;
    bool is_root = value_is_text(dict_get(mount, "root"), "/");
    LIST_EACH (other, point->all) {
        if (other == mount && is_root)
            break;
        const char *below = path_below(dict_text(mount, "root", ""), dict_text(other, "root", ""));
        if (other != mount && below && value_equal(dict_get(other, "major"), dict_get(mount, "major")) &&
            value_equal(dict_get(other, "minor"), dict_get(mount, "minor")))
            return path_normal(arena, path_join(arena, dict_text(other, "point", ""), below));
    }
    return NULL;
}

static struct value *describe(struct arena *arena, const struct mount_point *point)
{
    const struct value *mount = point->top;
    if (!mount)
        return value_null();
    struct value *described = dict_new(arena);
    dict_set(described, "device", dict_get(mount, "device"));
    /* A loop device that mount has set up goes with the mount. */
    if (text_equal(device_loop_attribute(arena, mount, "autoclear"), "1") &&
        text_equal(device_loop_attribute(arena, mount, "offset"), "0"))
        dict_set_string(described, "device", device_loop_attribute(arena, mount, "backing_file"));
    dict_set(described, "fstype", dict_get(mount, "fstype"));
    dict_set(described, "root", dict_get(mount, "root"));
    dict_set(described, "opts", dict_get(mount, "opts"));
    dict_set_int(described, "layers", (int64_t)point->layers);
    const char *source = bind_source(arena, point);
    if (source)
        dict_set_string(described, "bind", source);
    else
        dict_set(described, "superopts", dict_get(mount, "superopts"));
    return described;
}

static int read_mount(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                      struct err *err)
{
    struct mount_point point;
    if (mount_find(job, arena, thing->name, &point, err) < 0)
        return -1;
    *ret = describe(arena, &point);
    return 0;
}

/* Whether files would go with the mount. */
static bool holds_only_copies(struct arena *arena, const char *point, const struct value *described)
{
    struct value *names;
    if (!is_in_memory(described) || dict_get(described, "bind"))
        return false;
    return fs_list_folder(arena, point, &names, &(struct err){ .arena = arena }) < 0 || names->length > 0;
}

static bool is_in_fstab(struct arena *arena, const char *point)
{
    struct document *fstab;
    struct fstab_entry entry;
    return document_read(arena, "/etc/fstab", 0, &fstab, &(struct err){ .arena = arena }) == 0 &&
           fstab_find(fstab, &(struct fstab_entry){ { [FSTAB_NAME] = point } }, &entry);
}

bool mount_can_come_back(struct arena *arena, const struct mount_point *point)
{
    const struct value *described = describe(arena, point);
    const char *name = dict_text(point->top, "point", "");
    if (point->layers > 1 || holds_only_copies(arena, name, described))
        return false;
    if (dict_get(described, "bind"))
        return true;
    if (needs_fstab(described))
        return is_in_fstab(arena, name);
    return is_whole_device(point->top) || value_is_text(dict_get(described, "root"), "/");
}

/* Whether a folder goes depends on what it holds. */
static int check_entry_goes(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    if (undo_may_clear(context, place->real))
        return FS_SKIP;
    if (fs_is_folder(place))
        return 0;
    return err_set(err, "unmounting would lose the files that it holds in memory, such as %s", place->real);
}

/* For undo's first check, when the run's own files and services are still there. */
static int foresee_unmount(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct arena *arena = plan->arena;
    struct undo_context *context = undo_context(plan->job);
    const char *name = restoration->thing.name;
    struct mount_point point;
    /* What a later step of the run mounted there is another mount. */
    if (!context->is_checking || undo_may_clear(context, name))
        return 0;
    if (mount_find(plan->job, arena, name, &point, err) < 0)
        return -1;
    const char *user = point.top ? mount_find_user(arena, point.top) : NULL;
    if (user)
        return err_set(err, "it is busy: process %s uses it", user);
    if (!holds_only_copies(arena, name, restoration->now))
        return 0;
    FS_PLACE(top);
    if (fs_locate(arena, name, FS_FOLLOW, &top, err) < 0)
        return -1;
    return fs_walk(arena, &top, &(struct fs_visitor){ .enter = check_entry_goes, .context = context }, err);
}

static int unmount_step(struct host *host, struct step *step, struct err *err)
{
    const struct thing *thing = &step->effects.first->thing;
    struct value *now;
    if (read_mount(host->job, host->arena, thing, &now, err) < 0)
        return -1;
    if (holds_only_copies(host->arena, thing->name, now))
        return err_set(err, "unmounting %s would lose the files that it holds in memory", thing->name);
    return tool_run(host, WORDS(host->arena, "umount", thing->name), NULL, err);
}

static void plan_mount_command(struct plan *plan, const char *point, struct value *argv, const char *device)
{
    list_insert(argv, 0, value_string(plan->arena, "mount"));
    list_add_string(argv, "--");
    words_add_if(argv, device, device);
    list_add_string(argv, point);
    plan_tool(plan, mount_effect(plan->arena, point, NULL), argv, NULL);
}

/* Those of the mount point. The kernel shows strictatime by showing neither of the others. */
static struct value *point_options(struct arena *arena, const struct value *described)
{
    struct value *options = value_copy(arena, dict_get(described, "opts"));
    words_add_if(options, !list_contains_text(options, "relatime") && !list_contains_text(options, "noatime"),
                 "strictatime");
    return options;
}

/* That of a tmpfs: half of the memory, rounded down to pages, where "50%" would round up. */
static const char *default_size(struct arena *arena)
{
    return arena_printf(arena, "size=%ldk", sysconf(_SC_PHYS_PAGES) / 2 * (getpagesize() / 1024));
}

/* A remount keeps what it does not name, so those that were defaults are named where their defaults are known. */
static const char *all_options(struct arena *arena, const struct value *earlier, const struct value *now)
{
    const char *const resets[][2] = {
        { "size", default_size(arena) }, { "hidepid", "hidepid=0" },       { "discard", "nodiscard" },
        { "compress", "compress=no" },   { "autodefrag", "noautodefrag" }, { "commit", "commit=0" },
    };
    struct value *options = list_new(arena);
    const struct value *in_force = dict_get(now, "superopts");
    for (size_t index = 0; index < ARRAY_LENGTH(resets); index++) {
        const char *key = resets[index][0];
        bool was_set = mount_option_value(dict_get(earlier, "superopts"), key) ||
                       list_contains_text(dict_get(earlier, "superopts"), key);
        words_add_if(options, !was_set && (mount_option_value(in_force, key) || list_contains_text(in_force, key)),
                     resets[index][1]);
    }
    list_extend(options, point_options(arena, earlier));
    LIST_EACH (option, dict_get(earlier, "superopts"))
        words_add_if(options, !text_equal(option->text, "seclabel"), mount_unescape(arena, option->text));
    return text_join(arena, options, ",");
}

static void plan_mount_again(struct plan *plan, const char *point, const struct value *earlier)
{
    struct arena *arena = plan->arena;
    if (dict_get(earlier, "bind"))
        plan_mount_command(plan, point, WORDS(arena, "--bind"), dict_text(earlier, "bind", ""));
    else if (needs_fstab(earlier))
        plan_mount_command(plan, point, list_new(arena), NULL);
    else
        plan_mount_command(plan, point, WORDS(arena, "-t", type_of(earlier), "-o", all_options(arena, earlier, NULL)),
                           dict_text(earlier, "device", ""));
}

static bool same_in(const struct value *a, const struct value *b, const char *key)
{
    const struct value *left = dict_get(a, key);
    const struct value *right = dict_get(b, key);
    return left && right ? value_equal(left, right) : left == right;
}

static int verify_remount_step(struct host *host, struct step *step, struct err *err)
{
    const struct restoration *restoration = step->data;
    struct value *now;
    if (read_mount(host->job, host->arena, &restoration->thing, &now, err) < 0)
        return -1;
    if (same_in(now, restoration->earlier, "superopts"))
        return 0;
    return err_set(err, "%s keeps the options %s until it is mounted anew", restoration->thing.name,
                   text_join(host->arena, dict_get(now, "superopts"), ","));
}

static int restore_mount(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *point = restoration->thing.name;
    const struct value *now = restoration->now;
    const struct value *earlier = restoration->earlier;
    if (dict_int(now, "layers", 1) != dict_int(earlier, "layers", 1))
        return err_set(err, "several mounts lie on each other at %s", point);
    bool same_options = same_in(now, earlier, "superopts");
    bool stays = same_in(now, earlier, "device") && same_in(now, earlier, "fstype") && same_in(now, earlier, "root") &&
                 same_in(now, earlier, "bind") && (same_options || live_can_remount(type_of(now)));
    if (!stays && !value_is_none(now)) {
        if (foresee_unmount(plan, restoration, err) < 0)
            return -1;
        plan_step(plan, mount_effect(arena, point, value_null()), unmount_step, NULL);
    }
    if (value_is_none(earlier))
        return 0;
    /* With a device named, mount leaves fstab's options out. */
    const char *device = dict_text(earlier, "device", "");
    if (!stays) {
        plan_mount_again(plan, point, earlier);
    } else if (!same_options) {
        const char *options = text_concat(arena, "remount,", all_options(arena, earlier, now), NULL);
        plan_mount_command(plan, point, WORDS(arena, "-o", options), device);
    }
    const char *flags = text_concat(arena, "remount,bind,", text_join(arena, point_options(arena, earlier), ","), NULL);
    plan_mount_command(plan, point, WORDS(arena, "-i", "-o", flags), device);
    if (stays) {
        struct restoration *kept = ARENA_NEW(arena, struct restoration);
        *kept = *restoration;
        plan_check(plan, verify_remount_step, kept);
    }
    return 0;
}

const struct kind mount_kind = {
    .name = "mount",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_mount,
    .restore = restore_mount,
};
REGISTER_KIND(mount_kind);

static int read_swap(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                     struct err *err)
{
    struct value *active;
    if (swap_find(job, arena, thing->name, &active, err) < 0)
        return -1;
    *ret = active ? dict_new(arena) : value_null();
    /* The kernel hands out negative priorities itself, and changes them as other areas come and go. */
    if (active && *dict_text(active, "priority", "-") != '-')
        dict_set(*ret, "priority", dict_get(active, "priority"));
    return 0;
}

static int restore_swap(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *device = restoration->thing.name;
    if (!value_is_none(restoration->now))
        plan_tool(plan, swap_effect(arena, device, false), WORDS(arena, "swapoff", "--", device), NULL);
    if (value_is_none(restoration->earlier))
        return 0;
    struct value *argv = WORDS(arena, "swapon");
    words_add_option(argv, "-p", dict_text(restoration->earlier, "priority", NULL));
    words_add_option(argv, "--", device);
    plan_tool(plan, swap_effect(arena, device, true), argv, NULL);
    return 0;
}

const struct kind swap_kind = {
    .name = "swap",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_swap,
    .restore = restore_swap,
};
REGISTER_KIND(swap_kind);
