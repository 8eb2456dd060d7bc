/* file.* functions for owners, modes, flags and labels. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/host/declare.h"
#include "states/host/flags.h"
#include "states/host/spawn.h"
#include "states/host/write.h"
#include "states/kit/file/label.h"
#include "states/kit/file/ownership.h"

enum account_kind {
    USER,
    GROUP,
};

struct account_args {
    struct value *account;
};

static const struct param user_params[] = {
    PARAM_NAMED(account_args, account, "user", P_ANY, .alias = "uid", .required = true, .doc = "A name or a number."),
};

static const struct param group_params[] = {
    PARAM_NAMED(account_args, account, "group", P_ANY, .alias = "gid", .required = true, .doc = "A name or a number."),
};

static int file_account_to_id(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct value *account = ((const struct account_args *)bound)->account;
    bool is_user = call->function->variant == USER;
    uint32_t id = geteuid();
    bool known;
    if (is_user)
        known = value_is_none(account) || user_id_of(call->job, account, &id);
    else
        known = group_id_of(call->job, account, &id);
    *ret = known ? value_int(call->arena, id) : value_string(call->arena, "");
    return 0;
}

static int file_id_to_account(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    file_account_to_id(call, bound, ret, err);
    if (!value_is(*ret, V_INT))
        return 0;
    uint32_t id = (uint32_t)(*ret)->integer;
    if (call->function->variant == USER)
        *ret = user_name_of(call->arena, id);
    else
        *ret = group_name_of(call->arena, id);
    return 0;
}

struct chown_args {
    const char *path;
    struct owner_args owner;
    struct value *mode;
};

static const struct param chown_params[] = {
    PARAM(chown_args, path, P_PATH, .required = true, .doc = "The path."),
    PARAM_GROUP(chown_args, owner, owner_params),
};

static const struct param chgrp_params[] = {
    PARAM(chown_args, path, P_PATH, .required = true, .doc = "The path."),
    PARAM_NAMED(chown_args, owner.group, "group", P_ANY, .required = true, .doc = "The group, by name or number."),
};

static const struct param set_mode_params[] = {
    PARAM(chown_args, path, P_PATH, .required = true, .doc = "The path."),
    PARAM(chown_args, mode, P_ANY, .required = true, .doc = "The mode in octal."),
};

static int file_set_attributes(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct chown_args *args = bound;
    struct ownership ownership;
    struct stat status;
    if (!fs_peek(args->path, FS_NO_FOLLOW, &status))
        return err_set_kind(err, ERR_MISSING, "%s: File not found", args->path);
    /* A link that leads nowhere gets the owner itself. */
    unsigned flags;
    if (args->mode || fs_peek(args->path, FS_FOLLOW, &status))
        flags = (unsigned)call->function->variant;
    else
        flags = FS_NO_FOLLOW;
    if (ownership_resolve(call->job, call->arena, &args->owner, args->mode, &ownership, err) < 0 ||
        host_set_attributes(call->host, args->path, flags, &ownership.wanted, err) < 0)
        return -1;
    if (ownership.wanted.has_mode)
        *ret = mode_text(call->arena, ownership.wanted.mode);
    return 0;
}

struct chattr_args {
    struct value *files;
    const char *operation;
    const char *attributes;
};

static const struct param chattr_params[] = {
    PARAM(chattr_args, files, P_REST, .doc = "The files."),
    PARAM_NAMED(chattr_args, operation, "operator", P_STRING, .required = true, .doc = "add or remove."),
    PARAM(chattr_args, attributes, P_STRING, .required = true, .doc = "The letters of the flags."),
    PARAM_UNSUPPORTED(flags, "Run chattr itself for its options."),
    PARAM_UNSUPPORTED(version, "Run chattr itself to set a generation number."),
};

static int file_chattr(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct chattr_args *args = bound;
    bool adds = text_equal(args->operation, "add");
    int named;
    if (!adds && !text_equal(args->operation, "remove"))
        return err_set_kind(err, ERR_USAGE, "Need an operator: 'add' or 'remove' to modify attributes.");
    if (flags_from_letters(args->attributes, &named, err) < 0)
        return -1;
    LIST_EACH (file, args->files) {
        const char *path = value_as_written(call->arena, file);
        FS_PLACE(place);
        int flags;
        if (fs_locate(call->arena, path, FS_FOLLOW, &place, err) < 0 || fs_read_flags(&place, &flags, err) < 0 ||
            host_set_flags(call->host, path, adds ? flags | named : flags & ~named, err) < 0)
            return -1;
    }
    *ret = value_bool(true);
    return 0;
}

struct label_args {
    const char *path;
    const char *user;
    const char *role;
    const char *type;
    const char *range;
    bool persist;
    bool recursive;
};

static const struct param get_label_params[] = {
    PARAM(label_args, path, P_PATH, .required = true, .doc = "The path."),
};

static int file_get_selinux_context(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const char *path = ((const struct label_args *)bound)->path;
    struct label label;
    *ret = label_read(call->arena, path, &label, &(struct err){ .arena = call->arena }) == 0
               ? value_string(call->arena, label_text(call->arena, &label))
               : value_printf(call->arena, "No selinux context information is available for %s", path);
    return 0;
}

static const struct param set_label_params[] = {
    PARAM(label_args, path, P_PATH, .required = true, .doc = "The path."),
    PARAM(label_args, user, P_STRING, .doc = "The label's user."),
    PARAM(label_args, role, P_STRING, .doc = "Its role."),
    PARAM(label_args, type, P_STRING, .doc = "Its type."),
    PARAM(label_args, range, P_STRING, .doc = "Its range."),
    PARAM(label_args, persist, P_BOOL, .doc = "Add it to the policy too."),
};

static int file_set_selinux_context(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct label_args *args = bound;
    struct label label = { { args->user, args->role, args->type, args->range } };
    *ret = value_bool(false);
    if (!args->user && !args->role && !args->type && !args->range)
        return 0;
    if (args->persist && host_declare(call->host, label_rule_effect(call->arena, args->path), err) < 0)
        return -1;
    if (label_change(call->host, args->path, &label, args->persist, err) < 0)
        return -1;
    return file_get_selinux_context(call, bound, ret, err);
}

static const struct param restorecon_params[] = {
    PARAM(label_args, path, P_PATH, .required = true, .doc = "The path."),
    PARAM(label_args, recursive, P_BOOL, .doc = "Also all below it."),
};

static int file_restorecon(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct label_args *args = bound;
    struct value *argv =
        list_of_strings(call->arena, "restorecon", args->recursive ? "-FR" : "-F", "--", args->path, NULL);
    struct proc_result result;
    struct effect *effect = effect_new(call->arena, &label_kind, args->path, NULL, NULL);
    if (args->recursive)
        effect_writes(effect, args->path);
    else
        effect_writes_attributes(effect, args->path);
    if (host_declare(call->host, effect, err) < 0 ||
        host_run(call->host, &(struct proc_spec){ .argv = argv }, &result, err) < 0)
        return -1;
    *ret = value_bool(result.status == 0);
    return 0;
}

static const struct function owner_functions[] = {
    { "file.user_to_uid", file_account_to_id, SIGNATURE(account_args, user_params), .variant = USER,
      .doc = "Return a user's number, or '' for no such user." },
    { "file.group_to_gid", file_account_to_id, SIGNATURE(account_args, group_params), .variant = GROUP,
      .doc = "Return a group's number, or '' for no such group." },
    { "file.uid_to_user", file_id_to_account, SIGNATURE(account_args, user_params), .variant = USER,
      .doc = "Return a user's name, or the number where it has none." },
    { "file.gid_to_group", file_id_to_account, SIGNATURE(account_args, group_params), .variant = GROUP,
      .doc = "Return a group's name, or the number where it has none." },
    { "file.chown", file_set_attributes, SIGNATURE(chown_args, chown_params), .variant = FS_FOLLOW,
      .doc = "Set the owner and group." },
    { "file.lchown", file_set_attributes, SIGNATURE(chown_args, chown_params), .variant = FS_NO_FOLLOW,
      .doc = "Set the owner and group, of a link itself." },
    { "file.chgrp", file_set_attributes, SIGNATURE(chown_args, chgrp_params), .variant = FS_FOLLOW,
      .doc = "Set the group." },
    { "file.set_mode", file_set_attributes, SIGNATURE(chown_args, set_mode_params), .variant = FS_FOLLOW,
      .doc = "Set the mode." },
    { "file.chattr", file_chattr, SIGNATURE(chattr_args, chattr_params), .doc = "Add or remove chattr flags." },
    { "file.get_selinux_context", file_get_selinux_context, SIGNATURE(label_args, get_label_params),
      .doc = "Return the SELinux label." },
    { "file.set_selinux_context", file_set_selinux_context, SIGNATURE(label_args, set_label_params),
      .doc = "Change parts of the SELinux label." },
    { "file.restorecon", file_restorecon, SIGNATURE(label_args, restorecon_params),
      .doc = "Give a path the label that the policy has for it." },
};
REGISTER_FUNCTIONS(owner_functions);
