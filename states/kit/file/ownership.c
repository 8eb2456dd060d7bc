/* Turning users, groups and modes into attributes, and reporting those that a file lacks. */
#include "states/kit/file/ownership.h"

#include <grp.h>
#include <pwd.h>
#include <strings.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/facts/accounts.h"

#define NO_ID UINT32_MAX

const struct param owner_params[] = {
    PARAM(owner_args, user, P_ANY, .alias = "owner", .doc = "The owner, by name or number."),
    PARAM(owner_args, group, P_ANY, .doc = "The group, by name or number."),
};

const struct param windows_params[] = {
    PARAM_IGNORED(win_owner, "It has no meaning on Linux."),
    PARAM_IGNORED(win_perms, "It has no meaning on Linux."),
    PARAM_IGNORED(win_deny_perms, "It has no meaning on Linux."),
    PARAM_IGNORED(win_inheritance, "It has no meaning on Linux."),
    PARAM_IGNORED(win_perms_reset, "It has no meaning on Linux."),
};

/* Each look-up reads /etc/passwd or asks a directory server, and most states name the same few accounts. */
struct known_accounts {
    struct value *users, *groups; /* names to struct known_account */
};

struct known_account {
    uint32_t id;
    uint64_t generation;
};

static uint32_t look_up(const char *name, bool is_user)
{
    const struct passwd *user = is_user ? getpwnam(name) : NULL;
    const struct group *group = is_user ? NULL : getgrnam(name);
    if (user || group)
        return user ? user->pw_uid : group->gr_gid;
    int64_t number;
    if (text_to_int(name, 10, &number) && number >= 0 && number < NO_ID)
        return (uint32_t)number;
    return NO_ID;
}

static uint32_t account_id(struct job *job, const struct value *account, bool is_user)
{
    if (value_is(account, V_INT))
        return account->integer >= 0 && account->integer < NO_ID ? (uint32_t)account->integer : NO_ID;
    if (!value_text(account))
        return NO_ID;
    struct known_accounts *known = JOB_CACHE(job, struct known_accounts);
    if (!known->users) {
        known->users = dict_new(job->arena);
        known->groups = dict_new(job->arena);
    }
    struct value *names = is_user ? known->users : known->groups;
    const struct value *held = dict_get(names, account->text);
    if (!held) {
        static const struct object_class known_class = { .name = "account" };
        struct known_account *fresh = ARENA_NEW(job->arena, struct known_account);
        fresh->id = NO_ID;
        dict_set(names, account->text, value_object(job->arena, &known_class, fresh));
        held = dict_get(names, account->text);
    }
    struct known_account *entry = held->object;
    uint64_t generation = job->host_changes - job->plain_writes;
    if (entry->id == NO_ID || entry->generation != generation)
        *entry = (struct known_account){ look_up(account->text, is_user), generation };
    return entry->id;
}

bool user_id_of(struct job *job, const struct value *user, uid_t *ret)
{
    *ret = account_id(job, user, true);
    return *ret != NO_ID;
}

bool group_id_of(struct job *job, const struct value *group, gid_t *ret)
{
    *ret = account_id(job, group, false);
    return *ret != NO_ID;
}

struct value *user_name_of(struct arena *arena, uid_t user)
{
    const struct passwd *account = getpwuid(user);
    if (account)
        return value_string(arena, account->pw_name);
    return value_int(arena, user);
}

struct value *group_name_of(struct arena *arena, gid_t group)
{
    const struct group *account = getgrgid(group);
    if (account)
        return value_string(arena, account->gr_name);
    return value_int(arena, group);
}

static bool is_given(const struct value *argument)
{
    return value_truthy(argument) || value_is(argument, V_INT);
}

int mode_parse(struct arena *arena, const struct value *mode, struct fs_attributes *wanted, struct err *err)
{
    if (!is_given(mode))
        return 0;
    const char *text = value_str(arena, mode);
    const char *digits = text + strspn(text, "\"'");
    if (text_after(digits, "0o"))
        digits = text_after(digits, "0o");
    size_t length = strspn(digits, "01234567");
    int64_t bits;
    if (digits[length + strspn(digits + length, "\"'")] || !text_to_int(arena_copy(arena, digits, length), 8, &bits) ||
        bits > FS_MODE_BITS)
        return err_set_kind(err, ERR_USAGE, "Invalid mode %s: a mode is up to four octal digits, such as 0644", text);
    wanted->has_mode = true;
    wanted->optional &= ~FS_MODE;
    wanted->mode = (mode_t)bits;
    return 0;
}

struct value *mode_text(struct arena *arena, mode_t mode)
{
    return value_printf(arena, "%04o", mode & FS_MODE_BITS);
}

bool mode_is_keep(const struct value *mode)
{
    return value_text(mode) && strcasecmp(mode->text, "keep") == 0;
}

int ownership_resolve(struct job *job, struct arena *arena, const struct owner_args *owner, const struct value *mode,
                      struct ownership *ret, struct err *err)
{
    *ret = (struct ownership){ .given = *owner };
    struct fs_attributes *wanted = &ret->wanted;
    if (mode_parse(arena, mode, wanted, err) < 0)
        return -1;
    wanted->has_user = is_given(owner->user);
    wanted->has_group = is_given(owner->group);
    struct buf unknown = { .arena = arena };
    /* The cached look-up cannot tell an absent account from a name service that fails, so a miss is asked again. */
    struct value *account;
    if (wanted->has_user && !user_id_of(job, owner->user, &wanted->user)) {
        if (user_find(arena, value_str(arena, owner->user), &account, err) < 0)
            return -1;
        buf_printf(&unknown, "User %s is not available ", value_str(arena, owner->user));
    }
    if (wanted->has_group && !group_id_of(job, owner->group, &wanted->group)) {
        if (group_find(arena, value_str(arena, owner->group), &account, err) < 0)
            return -1;
        buf_printf(&unknown, "Group %s is not available", value_str(arena, owner->group));
    }
    if (unknown.length > 0)
        return err_set_kind(err, ERR_MISSING, "%s", buf_text(&unknown));
    return 0;
}

int ownership_plan(struct plan *plan, const struct owner_args *owner, const struct value *mode, struct ownership *ret,
                   struct err *err)
{
    if (ownership_resolve(plan->job, plan->arena, owner, mode, ret, err) == 0)
        return 0;
    if (err->kind != ERR_MISSING)
        return -1;
    plan_lacks(plan, "%s", err->text);
    err_clear(err);
    return 0;
}

void ownership_default_to_self(struct arena *arena, struct ownership *ownership)
{
    struct fs_attributes *wanted = &ownership->wanted;
    if (!wanted->has_user) {
        wanted->user = geteuid();
        wanted->optional |= FS_USER;
        ownership->given.user = user_name_of(arena, wanted->user);
    }
    if (!wanted->has_group) {
        const struct passwd *account = getpwuid(wanted->user);
        wanted->group = account ? account->pw_gid : getegid();
        wanted->optional |= FS_GROUP;
        ownership->given.group = group_name_of(arena, wanted->group);
    }
    wanted->has_user = true;
    wanted->has_group = true;
}

bool ownership_report(const struct ownership *ownership, const struct stat *status, struct value *changes)
{
    struct fs_attributes unmet = fs_attributes_unmet(&ownership->wanted, status);
    if (unmet.has_user)
        dict_set(changes, "user", ownership->given.user);
    if (unmet.has_group)
        dict_set(changes, "group", ownership->given.group);
    if (unmet.has_mode)
        dict_set(changes, "mode", mode_text(changes->arena, unmet.mode));
    return fs_attributes_any(&unmet);
}

int ownership_of_folders(struct arena *arena, const struct ownership *file, const struct value *dir_mode,
                         struct fs_attributes *ret, struct err *err)
{
    *ret = file->wanted;
    ret->optional |= FS_MODE;
    ret->mode &= ACCESSPERMS;
    for (mode_t rights = S_IRWXO; rights <= S_IRWXU; rights <<= 3) {
        if (ret->mode & rights)
            ret->mode |= rights & (S_IXUSR | S_IXGRP | S_IXOTH);
    }
    return mode_parse(arena, dir_mode, ret, err);
}
