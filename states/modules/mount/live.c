/* Comparing a live mount with the arguments of a state. */
#include "states/modules/mount/live.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/proc/proc.h"
#include "common/text/regex.h"
#include "states/modules/mount/device.h"
#include "states/modules/mount/options.h"
#include "states/modules/mount/seen.h"

static bool is_one_of(const char *type, const char *types)
{
    return type && mount_word_is_one_of(type, strlen(type), types);
}

bool live_can_remount(const char *type)
{
    return !is_one_of(type, "nfs nfs4 cvfs") && !text_starts_with(type, "fuse");
}

/* Their device is a mere label. */
static bool has_no_device(const char *type)
{
    return is_one_of(type, "binfmt_misc bpf cgroup2 configfs debugfs devpts devtmpfs efivarfs fusectl hugetlbfs mqueue "
                           "proc pstore ramfs securityfs sysfs tmpfs tracefs");
}

/* An automounter stands in for the filesystem while nobody uses it. */
static bool is_idle_automount(struct arena *arena, const struct mount_args *args, const struct value *mount)
{
    return value_is_text(dict_get(mount, "fstype"), "autofs") &&
           list_contains_text(comma_items(arena, args->opts), "x-systemd.automount");
}

/* A helper such as mount.glusterfs may mount another type, under any name. Then only fstab says what it was given. */
static bool is_by_helper(struct arena *arena, const struct mount_args *args, const struct value *mount)
{
    const char *type = dict_text(mount, "fstype", "");
    if (text_starts_with(type, "fuse"))
        return true;
    return args->fstype && !text_starts_with(type, args->fstype) && !is_one_of(args->fstype, "nfs nfs4 cifs smb3") &&
           !text_starts_with(dict_text(mount, "device", ""), "/dev/") &&
           proc_which(arena, text_concat(arena, "/sbin/mount.", args->fstype, NULL));
}

static bool is_other_subvolume(struct arena *arena, const struct mount_args *args, const struct value *mount)
{
    const struct value *options = comma_items(arena, args->opts);
    LIST_EACH (option, options) {
        if (text_starts_with(option->text, "subvol") &&
            mount_option_status(arena, mount, option->text) == OPTION_CONTRADICTED)
            return true;
    }
    return false;
}

static int is_same_path(struct arena *arena, const struct mount_args *args, const char *wanted,
                        const struct value *mount, struct err *err)
{
    const char *mounted = dict_text(mount, "device", "");
    struct stat device;
    struct stat point;
    if (!fs_peek(wanted, FS_FOLLOW, &device))
        return err_sys(err, errno, "stat", wanted);
    /* Major 0 is a filesystem that may span several devices, as btrfs does. Its tag leads to any one of them. */
    if (S_ISBLK(device.st_mode) && *args->device != '/' && text_equal(dict_text(mount, "major", ""), "0"))
        return text_starts_with(mounted, "/dev/");
    if (S_ISBLK(device.st_mode))
        return text_equal(arena_printf(arena, "%u", major(device.st_rdev)), dict_text(mount, "major", "")) &&
               text_equal(arena_printf(arena, "%u", minor(device.st_rdev)), dict_text(mount, "minor", ""));
    /* A bind mount shows its source at the mount point. */
    if (fs_peek(args->name, FS_FOLLOW, &point) && fs_same_file(&device, &point))
        return 1;
    if (!S_ISREG(device.st_mode) || !text_starts_with(mounted, "/dev/loop"))
        return 0;
    const char *image = device_loop_attribute(arena, mount, "backing_file");
    return !image || text_equal(image, wanted);
}

int live_is_same_device(struct plan *plan, const struct mount_args *args, const struct value *mount,
                        const struct fstab_entry *listed, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *mounted = dict_text(mount, "device", "");
    const char *type = dict_text(mount, "fstype", "");
    if (is_idle_automount(arena, args, mount))
        return 1;
    if (is_other_subvolume(arena, args, mount))
        return 0;
    LIST_EACH (pattern, args->device_name_regex) {
        if (!value_text(pattern))
            continue;
        int matched = regex_test(pattern->text, 0, REGEX_MATCH, mounted, err);
        if (matched != 0)
            return matched;
    }
    /* FUSE devices may be written as "sshfs#host:/path", and are shown without the first part. */
    const char *hash = strchr(args->device, '#');
    const char *wanted = device_real_path(arena, hash ? hash + 1 : args->device);
    if (*wanted != '/' && has_no_device(args->fstype) && !mount_is_bind(arena, args))
        return text_equal(type, args->fstype);
    if (text_equal(path_normal(arena, wanted), path_normal(arena, device_real_path(arena, mounted))))
        return 1;
    /* A CIFS share only looks like a path. */
    bool is_path = *wanted == '/' && wanted[1] != '/';
    if (is_path && (mount_is_bind(arena, args) || !is_by_helper(arena, args, mount) || text_equal(type, "fuseblk")))
        return is_same_path(arena, args, wanted, mount, err);
    /* A tag that cannot be resolved, as without udev, proves nothing. */
    if (device_is_tag(wanted) || seen_before(plan->job, arena, args, mount, SEEN_DEVICE))
        return 1;
    return is_by_helper(arena, args, mount) && text_equal(listed->fields[FSTAB_DEVICE], args->device);
}

static bool is_hidden(struct arena *arena, const struct mount_args *args, const char *option)
{
    const char *key = arena_copy(arena, option, strcspn(option, "="));
    return list_contains_text(comma_items(arena, args->hidden_opts), option) ||
           list_contains_text(args->invisible_options, option) || list_contains_text(args->invisible_keys, key) ||
           list_contains_text(dict_get(args->ignored_keys, args->fstype), key) ||
           (text_equal(args->fstype, "ramfs") && text_equal(key, "size"));
}

static bool has_key(struct arena *arena, const struct value *options, const char *option)
{
    const char *key = arena_copy(arena, option, strcspn(option, "="));
    return list_contains_text(options, key) || mount_option_value(options, key);
}

const char *live_differing_options(struct plan *plan, const struct mount_args *args, const struct value *mount,
                                   const struct fstab_entry *listed)
{
    struct arena *arena = plan->arena;
    if (is_idle_automount(arena, args, mount) || seen_before(plan->job, arena, args, mount, SEEN_OPTIONS))
        return "";
    const struct value *wanted = mount_options_in_effect(arena, comma_items(arena, args->opts));
    const struct value *old = list_new(arena);
    if (listed->fields[FSTAB_OPTIONS])
        old = mount_options_in_effect(arena, text_split(arena, listed->fields[FSTAB_OPTIONS], ","));
    struct value *differing = list_new(arena);
    LIST_EACH (given, wanted) {
        const char *option = dict_text(args->translations, given->text, given->text);
        enum option_status status = mount_option_status(arena, mount, option);
        /* A doubt is worth a remount, but no unmount of what fstab has mounted with this very option. */
        bool is_trusted = !live_can_remount(dict_text(mount, "fstype", "")) && list_contains(old, given);
        bool differs = status == OPTION_CONTRADICTED || (status == OPTION_NOT_SHOWN && !is_trusted);
        if (differs && !is_hidden(arena, args, option))
            list_add_string(differing, option);
    }
    if (differing->length > 0)
        return text_join(arena, differing, ",");
    LIST_EACH (option, old) {
        if (!has_key(arena, wanted, option->text) && !is_hidden(arena, args, option->text) &&
            !mount_option_is_default(option->text) &&
            mount_option_status(arena, mount, option->text) == OPTION_IN_FORCE)
            list_add(differing, option);
    }
    return text_join(arena, differing, ",");
}
