/* Planning mounts, unmounts and changes of fstab. */
#include "states/modules/mount/mount.h"

#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/job/conceal/conceal.h"
#include "states/kit/tool.h"

const struct kind mount_kind = { .name = "mount", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(mount_kind);
const struct kind swap_kind = { .name = "swap", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(swap_kind);
const struct kind fstab_kind = { .name = "fstab", .inverse = INVERSE_FILES };
REGISTER_KIND(fstab_kind);

struct effect *swap_effect(struct arena *arena, const char *device, bool active)
{
    return effect_new(arena, &swap_kind, device, value_bool(!active), value_bool(active));
}

/* Mounting and unmounting both replace all that lies below the mount point. */
static struct effect *mount_effect(struct arena *arena, const char *point, struct value *after)
{
    return effect_writes(effect_new(arena, &mount_kind, path_normal(arena, point), NULL, after), point);
}

static int command_step(struct host *host, struct step *step, struct err *err)
{
    return host_run_checked(host, step->data, NULL, err);
}

/* `after` is a part of the mount's entry in mounts_read, or null. */
static struct step *plan_command(struct plan *plan, const struct mount_args *args, struct value *argv,
                                 const struct value *env, struct value *after)
{
    struct proc_spec *spec = ARENA_NEW(plan->arena, struct proc_spec);
    list_add_string(argv, args->name);
    *spec = (struct proc_spec){ .argv = argv, .env = env, .user = args->user };
    return plan_step(plan, mount_effect(plan->arena, args->name, after), command_step, spec);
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
        words_add_if(options, remount, "remount");
        if (options->length > 0)
            words_add_option(argv, "-o", text_join(plan->arena, options, ","));
        if (!text_is_empty(args->fstype))
            words_add_option(argv, "-t", args->fstype);
        words_add_option(argv, "--", args->device);
    }
    return plan_command(plan, args, argv, env, after);
}

struct step *plan_unmount(struct plan *plan, const struct mount_args *args)
{
    struct value *argv = WORDS(plan->arena, "umount");
    words_add_if(argv, args->lazy, "-l");
    return plan_command(plan, args, argv, NULL, value_null());
}

int mount_find(struct job *job, struct arena *arena, const char *name, const struct value **ret, struct err *err)
{
    struct value *mounts;
    if (mounts_read(job, arena, &mounts, err) < 0)
        return -1;
    /* Resolving links would hang on a dead network mount, so the name as it stands comes first. */
    *ret = dict_get(mounts, path_normal(arena, name));
    if (!*ret)
        *ret = dict_get(mounts, mount_real_path(arena, name));
    return 0;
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
    }
    struct fstab_entry pattern;
    struct fstab_entry old;
    if (fstab_pattern(&entry, args->match_on, &pattern, err) < 0 ||
        document_read(arena, args->config, 0, &ret->fstab, err) < 0)
        return -1;
    ret->old_options = fstab_find(ret->fstab, &pattern, &old) ? old.fields[FSTAB_OPTIONS] : NULL;
    if (args->not_change && ret->old_options)
        ret->edit = FSTAB_PRESENT;
    else
        ret->edit = fstab_put(ret->fstab, &pattern, &entry);
    return 0;
}
