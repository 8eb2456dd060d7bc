/* Planning mounts, unmounts and changes of fstab. */
#include "states/modules/mount/mount.h"

#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/job/conceal/conceal.h"
#include "states/kit/tool.h"
#include "states/modules/mount/options.h"
#include "states/modules/mount/seen.h"

const struct kind fstab_kind = { .name = "fstab", .inverse = INVERSE_FILES };
REGISTER_KIND(fstab_kind);

struct effect *swap_effect(struct arena *arena, const char *device, bool active)
{
    if (active)
        return effect_new(arena, &swap_kind, device, value_null(), dict_new(arena));
    return effect_new(arena, &swap_kind, device, NULL, value_null());
}

/* Mounting and unmounting both replace all that lies below the mount point. */
struct effect *mount_effect(struct arena *arena, const char *point, struct value *after)
{
    return effect_writes(effect_new(arena, &mount_kind, path_normal(arena, point), NULL, after), point);
}

bool mount_is_bind(struct arena *arena, const struct mount_args *args)
{
    const struct value *options = comma_items(arena, args->opts);
    return list_contains_text(options, "bind") || list_contains_text(options, "rbind");
}

struct mount_command {
    struct mount_args args;
    struct proc_spec spec;
    bool is_remount;
};

static int unmount_step(struct host *host, struct step *step, struct err *err)
{
    const struct mount_command *command = step->data;
    return host_run_checked(host, &command->spec, NULL, err);
}

static bool has_contradicted_option(struct arena *arena, const struct mount_args *args, const struct value *mount)
{
    const struct value *options = mount_options_in_effect(arena, comma_items(arena, args->opts));
    LIST_EACH (option, options) {
        if (mount_option_status(arena, mount, option->text) == OPTION_CONTRADICTED)
            return true;
    }
    return false;
}

static int mount_step(struct host *host, struct step *step, struct err *err)
{
    const struct mount_command *command = step->data;
    const struct mount_args *args = &command->args;
    struct mount_point point;
    if (host_run_checked(host, &command->spec, NULL, err) < 0 ||
        mount_find(host->job, host->arena, args->name, &point, err) < 0)
        return -1;
    if (!point.top || !args->device)
        return 0;
    if (!command->is_remount)
        seen_note(host->job, host->arena, args, point.top, SEEN_DEVICE);
    /* A remount passes over the options that it cannot change, and reports success. */
    if (!command->is_remount || !has_contradicted_option(host->arena, args, point.top))
        seen_note(host->job, host->arena, args, point.top, SEEN_OPTIONS);
    return 0;
}

static struct mount_command *command_new(struct arena *arena, const struct mount_args *args, struct value *argv)
{
    struct mount_command *command = ARENA_NEW(arena, struct mount_command);
    list_add_string(argv, args->name);
    *command = (struct mount_command){ .args = *args, .spec = { .argv = argv, .user = args->user } };
    return command;
}

/* A remount that names no way to keep access times leaves the old one, where a new mount would get relatime. */
static bool names_access_times(const struct value *options)
{
    return list_contains_text(options, "noatime") || list_contains_text(options, "relatime") ||
           list_contains_text(options, "strictatime") || list_contains_text(options, "norelatime");
}

/* mount.cifs also takes its password from the environment, where other users cannot read it. */
static struct value *take_cifs_password(const struct plan *plan, struct value *options)
{
    struct value *env = dict_new(plan->arena);
    for (size_t index = 0; index < options->length; index++) {
        const char *option = options->items[index]->text;
        const char *password = text_after(option, "pass=");
        if (!password)
            password = text_after(option, "password=");
        if (!text_is_empty(password)) {
            conceal_secret(plan->job, password);
            dict_set_string(env, "PASSWD", password);
            list_remove(options, index);
            break;
        }
    }
    return env;
}

struct step *plan_mount(struct plan *plan, const struct mount_args *args, bool remount)
{
    if (args->mkmnt)
        plan_folder(plan, args->name);
    struct value *argv = WORDS(plan->arena, "mount");
    struct value *env = NULL;
    struct value *after = dict_new(plan->arena);
    if (args->device) {
        dict_set_string(after, "device", args->device);
        struct value *options = comma_items(plan->arena, args->opts);
        if (text_equal(args->fstype, "cifs") || text_equal(args->fstype, "smb3"))
            env = take_cifs_password(plan, options);
        words_add_if(options, remount && !names_access_times(options), "relatime");
        words_add_if(options, remount, "remount");
        if (options->length > 0)
            words_add_option(argv, "-o", text_join(plan->arena, options, ","));
        if (!text_is_empty(args->fstype))
            words_add_option(argv, "-t", args->fstype);
        words_add_option(argv, "--", args->device);
    }
    struct mount_command *command = command_new(plan->arena, args, argv);
    command->spec.env = env;
    command->is_remount = remount;
    return plan_step(plan, mount_effect(plan->arena, args->name, after), mount_step, command);
}

struct step *plan_unmount(struct plan *plan, const struct mount_args *args, const struct mount_point *point)
{
    struct value *argv = WORDS(plan->arena, "umount");
    words_add_if(argv, args->lazy, "-l");
    const struct mount_command *command = command_new(plan->arena, args, argv);
    bool is_irreversible = point->top && !mount_can_come_back(plan->arena, point);
    size_t unmounted = 0;
    do {
        struct effect *effect = mount_effect(plan->arena, args->name, value_null());
        effect->is_irreversible = is_irreversible;
        plan_step(plan, effect, unmount_step, command);
    } while (++unmounted < point->layers);
    return plan->last;
}

int mount_edit_fstab(struct arena *arena, const struct mount_args *args, struct fstab_change *ret, struct err *err)
{
    const char *options = text_join(arena, comma_items(arena, args->opts), ",");
    if (!*options)
        options = "defaults";
    /* The entry for a swap area has "none" in the place of a mount point. */
    const char *point = *args->name == '/' ? path_normal(arena, args->name) : args->name;
    struct fstab_entry entry = { { args->device, point, args->fstype, options, args->dump, args->pass_num } };
    for (size_t field = 0; field < FSTAB_FIELDS; field++) {
        if (text_is_empty(entry.fields[field]))
            return err_set_kind(err, ERR_USAGE, "An entry in fstab needs a device, a mount point and a type");
        entry.fields[field] = mount_unescape(arena, entry.fields[field]);
    }
    if (args->dump[strspn(args->dump, "0123456789")] || args->pass_num[strspn(args->pass_num, "0123456789")])
        return err_set_kind(err, ERR_USAGE, "The last two fields in fstab must be numbers, not '%s' and '%s'",
                            args->dump, args->pass_num);
    struct fstab_entry pattern;
    if (fstab_pattern(&entry, args->match_on, &pattern, err) < 0 ||
        document_read(arena, args->config, 0, &ret->fstab, err) < 0)
        return -1;
    ret->old = (struct fstab_entry){ 0 };
    if (fstab_find(ret->fstab, &pattern, &ret->old) && args->not_change)
        ret->edit = FSTAB_PRESENT;
    else
        ret->edit = fstab_put(ret->fstab, &pattern, &entry);
    return 0;
}
