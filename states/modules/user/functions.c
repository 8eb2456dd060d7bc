/* The user, group and shadow functions. */
#include <grp.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/crypto/password.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/user/effects.h"

struct account_args {
    const char *name;
    const char *value;
    const char *algorithm;
    struct value *list;
    struct optional_int gid;
    bool flag;
    bool force;
    bool non_unique;
};

#define NAME_PARAM PARAM(account_args, name, P_STRING, .required = true, .doc = "The account.")
#define VALUE_PARAM(name_, doc_) PARAM_NAMED(account_args, value, name_, P_STRING, .required = true, .doc = (doc_))
#define FLAG_PARAM(name_, doc_) PARAM_NAMED(account_args, flag, name_, P_BOOL, .doc = (doc_))
#define UNIQUE_PARAM PARAM(account_args, non_unique, P_BOOL, .doc = "Allow a gid that is taken.")
/* The signature of a function that takes an account and then these rows; for the second, then also `root`. */
#define TAKING_ONLY(...) SIGNATURE(account_args, ((const struct param[]){ NAME_PARAM, __VA_ARGS__ }))
#define TAKING(...) TAKING_ONLY(__VA_ARGS__, ACCOUNT_ROOT_PARAM)

static const struct param root_params[] = { ACCOUNT_ROOT_PARAM };
static const struct param name_params[] = { NAME_PARAM, ACCOUNT_ROOT_PARAM };
static const struct param listing_params[] = { PARAM_IGNORED(refresh, "nothing is cached"), ACCOUNT_ROOT_PARAM };
#define BY_NAME SIGNATURE(account_args, name_params)
#define LISTING SIGNATURE(account_args, listing_params)

/* Declares the effect, and gives the True that Salt returns for every change of an account. */
static int begin_change(struct call *call, struct effect *effect, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    return account_declare(call->host, effect, err);
}

/* Runs a shadow tool on the account that the effect names. */
static int change_account(struct call *call, struct effect *effect, struct value *argv, struct value **ret,
                          struct err *err)
{
    if (begin_change(call, effect, ret, err) < 0)
        return -1;
    return account_tool(call->host, argv, effect->thing.name, err);
}

static int get_user(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *user;
    if (user_find(call->arena, ((const struct account_args *)bound)->name, &user, err) < 0)
        return -1;
    *ret = user ? user : dict_new(call->arena);
    return 0;
}

static int get_group(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *group;
    if (group_find(call->arena, ((const struct account_args *)bound)->name, &group, err) < 0)
        return -1;
    *ret = group ? group : dict_new(call->arena);
    return 0;
}

static int get_shadow(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (shadow_find(call->arena, ((const struct account_args *)bound)->name, ret, err) < 0)
        return -1;
    if (*ret)
        return 0;
    /* For an unknown user, Salt gives every field as empty text. */
    *ret = dict_new(call->arena);
    const struct value *keys = text_words(call->arena, "name passwd lstchg min max warn inact expire");
    LIST_EACH (key, keys)
        dict_set_string(*ret, key->text, "");
    return 0;
}

static int list_users(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = user_names(call->arena);
    list_sort(*ret);
    return 0;
}

static int get_all_users(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct value *names = user_names(call->arena);
    *ret = list_new(call->arena);
    LIST_EACH (name, names) {
        struct value *user = user_info(call->arena, name->text);
        if (user)
            list_add(*ret, user);
    }
    return 0;
}

static int get_all_groups(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = all_groups(call->arena);
    return 0;
}

static int list_groups(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *user;
    if (user_find(call->arena, ((const struct account_args *)bound)->name, &user, err) < 0)
        return -1;
    *ret = user ? dict_get(user, "groups") : list_new(call->arena);
    return 0;
}

static int need_user(struct call *call, const char *name, struct value **ret, struct err *err)
{
    if (user_find(call->arena, name, ret, err) < 0)
        return -1;
    if (!*ret)
        return err_set_kind(err, ERR_MISSING, "User '%s' does not exist", name);
    return 0;
}

static int get_primary_group(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *user;
    if (need_user(call, ((const struct account_args *)bound)->name, &user, err) < 0)
        return -1;
    const struct group *group = getgrgid((gid_t)dict_int(user, "gid", 0));
    *ret = group ? value_string(call->arena, group->gr_name) : dict_get(user, "gid");
    return 0;
}

static int add_user(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (begin_change(call, user_create_effect(call->arena, bound), ret, err) < 0)
        return -1;
    return user_create(call->host, bound, err);
}

static int delete_user(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    if (begin_change(call, user_delete_effect(call->arena, args->name, args->flag), ret, err) < 0)
        return -1;
    struct value *warnings = list_new(call->arena);
    int status = user_delete(call->host, args->name, args->flag, args->force, warnings, err);
    LIST_EACH (warning, warnings)
        log_warning("%s", warning->text);
    return status;
}

static int add_group(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    if (begin_change(call, group_create_effect(call->arena, args->name, args->gid), ret, err) < 0)
        return -1;
    return group_create(call->host, args->name, args->gid, args->flag, args->non_unique, err);
}

static int delete_group(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    struct effect *effect = group_effect(call->arena, args->name, value_null());
    return change_account(call, effect, WORDS(call->arena, "groupdel"), ret, err);
}

/* In the three that follow, the variant is the tool's option letter. */
static struct value *change_command(struct call *call, const char *tool, const struct account_args *args)
{
    struct value *argv = WORDS(call->arena, tool, arena_printf(call->arena, "-%c", call->function->variant));
    if (args->list)
        list_add_string(argv, text_join(call->arena, comma_items(call->arena, args->list), ","));
    else if (args->value)
        list_add_string(argv, args->value);
    return argv;
}

static int run_usermod(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    struct value *argv = change_command(call, "usermod", args);
    struct effect *effect = user_effect(call->arena, args->name, NULL, PASSWORD_FILES | GROUP_FILES);
    if (args->list)
        user_effect_changes_groups(effect, comma_items(call->arena, args->list));
    if (call->function->variant == 'l')
        user_effect_renames(effect, args->value);
    if (args->flag && args->list) {
        list_add_string(argv, "--append");
    } else if (args->flag) {
        list_add_string(argv, "--move-home");
        user_effect_moves_home(effect, args->value);
    }
    return change_account(call, effect, argv, ret, err);
}

static int run_chage(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    struct effect *effect = user_effect(call->arena, args->name, NULL, PASSWORD_FILES);
    return change_account(call, effect, change_command(call, "chage", args), ret, err);
}

static int run_gpasswd(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    const struct value *group = group_info(call->arena, args->name);
    if (call->function->variant == 'd' && group && !list_contains_text(dict_get(group, "members"), args->value)) {
        /* gpasswd would fail for a user who is no member. */
        *ret = value_bool(true);
        return 0;
    }
    struct effect *effect = group_effect(call->arena, args->name, NULL);
    return change_account(call, effect, change_command(call, "gpasswd", args), ret, err);
}

static int change_gid(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    struct value *argv = WORDS(call->arena, "groupmod", args->non_unique ? "-og" : "-g", args->value);
    struct effect *effect = group_renumber_effect(call->arena, args->name, NULL);
    return change_account(call, effect, argv, ret, err);
}

/* The variant is the field's place. */
static int change_gecos(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    const char *fields[GECOS_FIELDS] = { 0 };
    fields[call->function->variant] = args->value;
    struct value *user;
    if (need_user(call, args->name, &user, err) < 0)
        return -1;
    struct value *argv = WORDS(call->arena, "usermod", "-c", user_gecos(call->arena, user, fields));
    struct effect *effect = user_effect(call->arena, args->name, NULL, PASSWORD_FILES | GROUP_FILES);
    return change_account(call, effect, argv, ret, err);
}

static int set_password(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    if (begin_change(call, user_effect(call->arena, args->name, NULL, PASSWORD_FILES), ret, err) < 0)
        return -1;
    return user_set_password(call->host, args->name, args->value ? args->value : "", err);
}

static const struct param gen_password_params[] = {
    PARAM_NAMED(account_args, name, "password", P_STRING, .required = true, .doc = "The clear text."),
    PARAM_NAMED(account_args, value, "crypt_salt", P_STRING, .doc = "The salt; by default a random one."),
    PARAM(account_args, algorithm, P_STRING, .fallback = "sha512", .doc = "Also sha256, yescrypt, blowfish or md5."),
};

static int gen_password(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct account_args *args = bound;
    const char *hash;
    if (password_hash(call->arena, args->name, args->algorithm, args->value, &hash, err) < 0)
        return -1;
    *ret = value_string(call->arena, hash);
    return 0;
}

static const struct function account_functions[] = {
    { "user.info", get_user, BY_NAME, .doc = "Return a user's entry and groups, or an empty mapping." },
    { "user.getent", get_all_users, LISTING, .doc = "Return user.info of every user." },
    { "user.list_users", list_users, SIGNATURE(account_args, root_params), .doc = "Return the names of all users." },
    { "user.list_groups", list_groups, BY_NAME, .doc = "Return the names of a user's groups." },
    { "user.primary_group", get_primary_group, BY_NAME, .doc = "Return the name of a user's primary group." },
    { "user.add", add_user, SIGNATURE(new_user, new_user_params), .doc = "Create a user." },
    { "user.delete", delete_user,
      TAKING_ONLY(FLAG_PARAM("remove", "Remove the home folder and the mailbox too."),
                  PARAM(account_args, force, P_BOOL, .doc = "Remove a user who is logged in."), ACCOUNT_ROOT_PARAM,
                  ACCOUNT_LOCAL_PARAM),
      .doc = "Remove a user." },
    { "user.rename", run_usermod, TAKING(VALUE_PARAM("new_name", "The new name.")), .variant = 'l',
      .doc = "Rename a user." },
    { "user.chuid", run_usermod, TAKING(VALUE_PARAM("uid", "The new number.")), .variant = 'u',
      .doc = "Change a user's number." },
    { "user.chgid", run_usermod, TAKING(VALUE_PARAM("gid", "The group.")), .variant = 'g',
      .doc = "Change a user's primary group." },
    { "user.chshell", run_usermod, TAKING(VALUE_PARAM("shell", "The shell.")), .variant = 's',
      .doc = "Change a user's login shell." },
    { "user.chhome", run_usermod,
      TAKING(VALUE_PARAM("home", "The folder."), FLAG_PARAM("persist", "Move its content.")), .variant = 'd',
      .doc = "Change a user's home folder." },
    { "user.chgroups", run_usermod,
      TAKING(PARAM_NAMED(account_args, list, "groups", P_LIST, .required = true, .doc = "The groups."),
             FLAG_PARAM("append", "Keep the other groups.")),
      .variant = 'G', .doc = "Change a user's groups." },
    { "user.chfullname", change_gecos, TAKING(VALUE_PARAM("fullname", "The new text.")), .variant = 0,
      .doc = "Change a user's full name." },
    { "user.chroomnumber", change_gecos, TAKING(VALUE_PARAM("roomnumber", "The new text.")), .variant = 1,
      .doc = "Change a user's room." },
    { "user.chworkphone", change_gecos, TAKING(VALUE_PARAM("workphone", "The new text.")), .variant = 2,
      .doc = "Change a user's phone number at work." },
    { "user.chhomephone", change_gecos, TAKING(VALUE_PARAM("homephone", "The new text.")), .variant = 3,
      .doc = "Change a user's phone number at home." },
    { "user.chother", change_gecos, TAKING(VALUE_PARAM("other", "The new text.")), .variant = 4,
      .doc = "Change the rest of a user's comment field." },

    { "group.info", get_group, BY_NAME, .doc = "Return a group's entry, or an empty mapping." },
    { "group.getent", get_all_groups, LISTING, .doc = "Return group.info of every group." },
    { "group.add", add_group,
      TAKING_ONLY(PARAM(account_args, gid, P_OPTIONAL_INT, .doc = "The group's number."),
                  FLAG_PARAM("system", "Pick the gid from the range for system groups."), ACCOUNT_ROOT_PARAM,
                  UNIQUE_PARAM, ACCOUNT_LOCAL_PARAM),
      .doc = "Create a group." },
    { "group.delete", delete_group, TAKING_ONLY(ACCOUNT_ROOT_PARAM, ACCOUNT_LOCAL_PARAM), .doc = "Remove a group." },
    { "group.chgid", change_gid, TAKING_ONLY(VALUE_PARAM("gid", "The new number."), ACCOUNT_ROOT_PARAM, UNIQUE_PARAM),
      .doc = "Change a group's number." },
    { "group.adduser", run_gpasswd, TAKING(VALUE_PARAM("username", "The user.")), .variant = 'a',
      .doc = "Add a member to a group." },
    { "group.deluser", run_gpasswd, TAKING(VALUE_PARAM("username", "The user.")), .variant = 'd',
      .doc = "Remove a member from a group." },
    { "group.members", run_gpasswd,
      TAKING(PARAM_NAMED(account_args, list, "members_list", P_LIST, .required = true, .doc = "The users.")),
      .variant = 'M', .doc = "Replace the members of a group." },

    { "shadow.info", get_shadow, BY_NAME, .doc = "Return a user's password hash and its dates." },
    { "shadow.list_users", list_users, SIGNATURE(account_args, root_params), .doc = "The same as user.list_users." },
    { "shadow.gen_password", gen_password, SIGNATURE(account_args, gen_password_params),
      .doc = "Return the hash of a password." },
    { "shadow.set_password", set_password,
      TAKING(VALUE_PARAM("password", "The hash."), PARAM_IGNORED(use_usermod, "chpasswd is always used")),
      .doc = "Set a user's password hash." },
    { "shadow.del_password", set_password, BY_NAME, .doc = "Let a user log in without a password." },
    { "shadow.lock_password", run_usermod, BY_NAME, .variant = 'L', .doc = "Lock a user's password." },
    { "shadow.unlock_password", run_usermod, BY_NAME, .variant = 'U', .doc = "Unlock a user's password." },
    { "shadow.set_date", run_chage, TAKING(VALUE_PARAM("date", "Days since 1970.")), .variant = 'd',
      .doc = "Set the day of the last password change." },
    { "shadow.set_expire", run_chage, TAKING(VALUE_PARAM("expire", "Days since 1970, or -1.")), .variant = 'E',
      .doc = "Set the day when an account expires." },
    { "shadow.set_mindays", run_chage, TAKING(VALUE_PARAM("mindays", "Days.")), .variant = 'm',
      .doc = "Set the fewest days between password changes." },
    { "shadow.set_maxdays", run_chage, TAKING(VALUE_PARAM("maxdays", "Days.")), .variant = 'M',
      .doc = "Set the most days between password changes." },
    { "shadow.set_warndays", run_chage, TAKING(VALUE_PARAM("warndays", "Days.")), .variant = 'W',
      .doc = "Set the days of warning before a password expires." },
    { "shadow.set_inactdays", run_chage, TAKING(VALUE_PARAM("inactdays", "Days.")), .variant = 'I',
      .doc = "Set the days from a password's expiry until the account is locked." },
};
REGISTER_FUNCTIONS(account_functions);

static const struct module account_modules[] = {
    { "group", .files = { { .name = "groupadd" } } },
    { "shadow", .files = { { .name = "linux_shadow" } } },
    { "user", .files = { { .name = "useradd" } } },
};
REGISTER_MODULES(account_modules);
