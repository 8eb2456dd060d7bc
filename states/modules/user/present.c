/* user.present, which compares an account with what is asked and has the shadow tools mend it. */
#include <inttypes.h>

#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/crypto/password.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/user/effects.h"
#include "states/modules/user/home.h"

#define REDACTED "XXX-REDACTED-XXX"

/* Each as the state, shadow.info and chage call it. */
static const struct {
    const char *argument;
    const char *field;
    const char *option;
} agings[] = {
    { "date", "lstchg", "-d" },     { "mindays", "min", "-m" },   { "maxdays", "max", "-M" },
    { "inactdays", "inact", "-I" }, { "warndays", "warn", "-W" }, { "expire", "expire", "-E" },
};

struct present_args {
    struct new_user user;
    struct value *optional_groups;
    const char *password;
    struct optional_int aging[ARRAY_LENGTH(agings)];
    struct optional_bool password_lock;
    bool remove_groups;
    bool persist_home;
    bool hash_password;
    bool enforce_password;
    bool empty_password;
    bool allow_uid_change;
    bool allow_gid_change;
};

#define AGING_PARAM(index, name_, doc_) PARAM_NAMED(present_args, aging[index], name_, P_OPTIONAL_INT, .doc = (doc_))

static const struct param present_params[] = {
    PARAM_GROUP(present_args, user, new_user_params),
    PARAM(present_args, optional_groups, P_LIST, .doc = "Further groups, of which those that exist count."),
    PARAM(present_args, remove_groups, P_BOOL, .fallback = "true", .doc = "Leave the groups that are not listed."),
    PARAM(present_args, persist_home, P_BOOL, .doc = "Move the content when the home folder changes."),
    PARAM(present_args, password, P_STRING, .doc = "The password's hash."),
    PARAM(present_args, hash_password, P_BOOL, .doc = "The password is clear text, to be hashed."),
    PARAM(present_args, enforce_password, P_BOOL, .fallback = "true", .doc = "Replace a password that was changed."),
    PARAM(present_args, empty_password, P_BOOL, .doc = "Allow logging in without a password."),
    PARAM(present_args, password_lock, P_OPTIONAL_BOOL, .doc = "Whether the password is locked."),
    AGING_PARAM(0, "date", "The day of the last password change, counted from 1970."),
    AGING_PARAM(1, "mindays", "The fewest days between password changes."),
    AGING_PARAM(2, "maxdays", "The most days between password changes."),
    AGING_PARAM(3, "inactdays", "The days from the password's expiry until the account is locked."),
    AGING_PARAM(4, "warndays", "The days of warning before the password expires."),
    AGING_PARAM(5, "expire", "The day when the account expires, counted from 1970."),
    PARAM(present_args, allow_uid_change, P_BOOL, .doc = "Let the uid of an existing user change."),
    PARAM(present_args, allow_gid_change, P_BOOL, .doc = "Let the primary group of an existing user change."),
    PARAM_IGNORED(win_homedrive, "Windows only"),
    PARAM_IGNORED(win_profile, "Windows only"),
    PARAM_IGNORED(win_logonscript, "Windows only"),
    PARAM_IGNORED(win_description, "Windows only"),
};

struct work {
    const struct present_args *args;
    struct arena *arena;
    struct new_user wanted; /* with the optional groups that exist, and without any that are missing */
    struct value *user;     /* as it is, or NULL */
    struct value *shadow;   /* likewise */
    struct value *due;      /* what differs, under the names that Salt's dry run prints */
    struct value *listed;   /* the groups that usermod is given, or NULL */
    const char *hash;       /* the shadow file's new password field, or NULL */
};

static bool has_group_number(const struct value *groups, int64_t number)
{
    LIST_EACH (group, groups) {
        if (group_number(group->text) == number)
            return true;
    }
    return false;
}

/* Whether the group itself lists the user, which a primary group need not. */
static bool is_listed_in(const struct work *work, const char *group)
{
    return list_contains_text(dict_get(group_info(work->arena, group), "members"), work->wanted.name);
}

/* Those that the user is still in once `primary` is the primary group. */
static struct value *lasting_groups(const struct work *work, int64_t primary)
{
    struct value *lasting = list_new(work->arena);
    int64_t old_primary = dict_int(work->user, "gid", -1);
    const struct value *current = dict_get(work->user, "groups");
    LIST_EACH (group, current) {
        if (primary == old_primary || group_number(group->text) != old_primary || is_listed_in(work, group->text))
            list_add(lasting, group);
    }
    return lasting;
}

/* Groups go by number, since two names may share one. The primary group counts as given. */
static void compare_groups(struct work *work, int64_t primary)
{
    if (!work->wanted.groups)
        return;
    struct value *groups = list_new(work->arena);
    struct value *joined = list_new(work->arena);
    const struct value *current = lasting_groups(work, primary);
    LIST_EACH (group, work->wanted.groups) {
        if (group_number(group->text) == primary || list_contains(groups, group))
            continue;
        list_add(groups, group);
        if (!has_group_number(current, group_number(group->text)))
            list_add(joined, group);
    }
    bool leaves_any = false;
    LIST_EACH (group, current) {
        int64_t number = group_number(group->text);
        if (number == primary || has_group_number(groups, number))
            continue;
        if (!work->args->remove_groups)
            list_add(groups, group);
        else
            leaves_any |= !value_is_text(group, work->wanted.name);
    }
    if (joined->length == 0 && !leaves_any)
        return;
    list_sort(groups);
    dict_set(work->due, "groups", groups);
    /* Appending leaves alone what a directory server provides, and what could not be looked up. */
    work->listed = work->args->remove_groups ? groups : joined;
}

static void compare_text(struct work *work, const char *key, const char *wanted)
{
    if (wanted && !text_equal(wanted, dict_text(work->user, key, "")))
        dict_set_string(work->due, key, wanted);
}

static void compare_account(struct work *work)
{
    const struct new_user *wanted = &work->wanted;
    /* To Salt, 0 and False leave the uid of an existing user alone. */
    if (wanted->uid.value != 0 && wanted->uid.value != dict_int(work->user, "uid", -1))
        dict_set_int(work->due, "uid", wanted->uid.value);
    const char *group = wanted->gid;
    if (wanted->usergroup.value && group_info(work->arena, wanted->name))
        group = wanted->name;
    int64_t primary = text_if_given(group) ? group_number(group) : dict_int(work->user, "gid", -1);
    if (primary != dict_int(work->user, "gid", -1))
        dict_set_string(work->due, "gid", group);
    compare_groups(work, primary);
    /* usermod drops a last slash. */
    if (text_if_given(wanted->home) && !text_equal(path_normal(work->arena, wanted->home),
                                                   path_normal(work->arena, dict_text(work->user, "home", ""))))
        dict_set_string(work->due, "home", wanted->home);
    const char *home = dict_text(work->due, "home", dict_text(work->user, "home", ""));
    /* Debian gives many accounts this home, so that they have none. */
    bool has_home = *home == '/' && !text_equal(home, "/nonexistent");
    if (wanted->createhome && has_home && fs_access(home, F_OK) < 0 && errno == ENOENT)
        dict_set_string(work->due, "homeDoesNotExist", home);
    compare_text(work, "shell", text_if_given(wanted->shell));
}

/* Hashing with the stored hash as the setting tells whether the password is the same. */
static int wanted_hash(const struct work *work, const char *stored, const char **ret, struct err *err)
{
    const char *password = work->args->password;
    *ret = password;
    if (!work->args->hash_password)
        return 0;
    if (*stored == '$' && password_hash_like(work->arena, password, stored, ret, err) == 0 &&
        (text_equal(*ret, stored) || !text_starts_with(stored, "$1$")))
        return 0;
    return password_hash(work->arena, password, "sha512", NULL, ret, err);
}

static int compare_password(struct work *work, struct err *err)
{
    const struct present_args *args = work->args;
    const char *field = dict_text(work->shadow, "passwd", "!");
    bool locked = *field == '!';
    /* Where the state has a word on the lock, the lock is no part of the password. */
    const char *stored = args->password_lock.set ? field + strspn(field, "!") : field;
    const char *hash = stored;
    bool has_none = !field[strspn(field, "!")] && locked;
    if (args->empty_password)
        hash = "";
    else if (text_if_given(args->password) && (args->enforce_password || has_none) &&
             wanted_hash(work, stored, &hash, err) < 0)
        return -1;
    if (args->password_lock.set)
        hash += strspn(hash, "!");
    bool differs = !text_equal(hash, stored);
    if (differs && args->empty_password)
        dict_set_bool(work->due, "empty_password", true);
    else if (differs)
        dict_set_string(work->due, "passwd", REDACTED);

    /* Unlocking an account that has no password would open it to anyone. */
    bool lock = args->password_lock.value || ((locked || differs) && !*hash && !args->empty_password);
    if (args->password_lock.set && lock != locked)
        dict_set_bool(work->due, "password_lock", lock);
    if (differs || dict_get(work->due, "password_lock"))
        work->hash = arena_printf(work->arena, "%s%s", lock ? "!" : "", hash);
    return 0;
}

static int compare_shadow(struct work *work, struct err *err)
{
    if (compare_password(work, err) < 0)
        return -1;
    for (size_t index = 0; index < ARRAY_LENGTH(agings); index++) {
        struct optional_int days = work->args->aging[index];
        /* To Salt, an expiry of 0 is none. */
        bool asked = days.set && (days.value != 0 || !text_equal(agings[index].field, "expire"));
        if (asked && days.value != dict_int(work->shadow, agings[index].field, -1))
            dict_set_int(work->due, agings[index].argument, days.value);
    }
    return 0;
}

static const char *due_text(const struct work *work, const char *key)
{
    const struct value *value = dict_get(work->due, key);
    return value ? value_str(work->arena, value) : NULL;
}

static int update_lock(struct host *host, const struct work *work, struct err *err)
{
    if (*work->hash == '!')
        return account_tool(host, WORDS(work->arena, "usermod", "-L"), work->wanted.name, err);
    /* Red Hat's passwd locks with two marks, and usermod removes one at a time. */
    for (const char *mark = dict_text(work->shadow, "passwd", ""); *mark == '!'; mark++) {
        if (account_tool(host, WORDS(work->arena, "usermod", "-U"), work->wanted.name, err) < 0)
            return -1;
    }
    return 0;
}

static int update_shadow(struct host *host, const struct work *work, struct err *err)
{
    const char *name = work->wanted.name;
    struct value *aging = WORDS(work->arena, "chage");
    bool new_password = dict_get(work->due, "passwd") || dict_get(work->due, "empty_password");
    /* Setting the field also sets the date, which a mere lock must not. */
    if (work->hash && !new_password && update_lock(host, work, err) < 0)
        return -1;
    if (new_password && user_set_password(host, name, work->hash, err) < 0)
        return -1;
    for (size_t index = 0; index < ARRAY_LENGTH(agings); index++)
        words_add_option(aging, agings[index].option, due_text(work, agings[index].argument));
    if (new_password && work->args->aging[0].set)
        words_add_option(aging, "-d", arena_printf(work->arena, "%" PRId64, work->args->aging[0].value));
    if (aging->length == 1)
        return 0;
    return account_tool(host, aging, name, err);
}

/* NULL if usermod has nothing to change. The password and its lock are left to update_shadow. */
static struct value *usermod_command(const struct work *work)
{
    const struct new_user *wanted = &work->wanted;
    const char *home = due_text(work, "home");
    const char *gecos = user_gecos(work->arena, work->user, wanted->gecos);
    const char *const unchanged[GECOS_FIELDS] = { 0 };
    bool move = home && work->args->persist_home;
    struct value *argv = WORDS(work->arena, "usermod");
    words_add_option(argv, "-u", due_text(work, "uid"));
    words_add_if(argv, due_text(work, "uid") && !wanted->unique, "-o");
    words_add_option(argv, "-g", due_text(work, "gid"));
    if (work->listed)
        words_add_option(argv, work->args->remove_groups ? "-G" : "-aG", text_join(work->arena, work->listed, ","));
    words_add_option(argv, "-d", home);
    words_add_if(argv, move, "-m");
    words_add_option(argv, "-s", due_text(work, "shell"));
    if (!text_equal(gecos, user_gecos(work->arena, work->user, unchanged)))
        words_add_option(argv, "-c", gecos);
    return argv->length > 1 ? argv : NULL;
}

static int update_account(struct host *host, const struct work *work, struct err *err)
{
    struct value *argv = usermod_command(work);
    if (!argv)
        return 0;
    return account_tool(host, argv, work->wanted.name, err);
}

static int make_home(struct host *host, const struct work *work, struct value *changes, struct err *err)
{
    const char *home = due_text(work, "homeDoesNotExist");
    if (!home || fs_access(home, F_OK) == 0)
        return 0;
    struct value *user;
    if (user_find(work->arena, work->wanted.name, &user, err) < 0)
        return -1;
    if (!user)
        return err_set(err, "The user is gone");
    if (home_create(host, user, home, err) < 0)
        return -1;
    dict_set_string(changes, "home", home);
    return 0;
}

static void add_differences(struct value *changes, const struct value *before, const struct value *after)
{
    DICT_EACH (field, after) {
        if (value_equal(field->value, dict_lookup(before, field->key)))
            continue;
        if (value_is_text(field->key, "passwd"))
            dict_set_string(changes, "passwd", REDACTED);
        else
            dict_put(changes, field->key, field->value);
    }
}

static int update_step(struct host *host, struct step *step, struct err *err)
{
    const struct work *work = step->data;
    struct value *changes = step->plan->changes;
    bool failed = update_account(host, work, err) < 0 || update_shadow(host, work, err) < 0 ||
                  make_home(host, work, changes, err) < 0;
    add_differences(changes, work->user, user_info(work->arena, work->wanted.name));
    add_differences(changes, work->shadow, shadow_info(work->arena, work->wanted.name));
    if (failed)
        return err_note(err, "Failed to update user %s", work->wanted.name);
    return 0;
}

static bool asks_about_shadow(const struct present_args *args)
{
    bool asks = text_if_given(args->password) || args->empty_password || args->password_lock.set;
    for (size_t index = 0; index < ARRAY_LENGTH(agings); index++)
        asks |= args->aging[index].set;
    return asks;
}

/* Only root may read it, and others can still run a state that needs none of it. */
static int read_shadow(struct work *work, struct err *err)
{
    if (asks_about_shadow(work->args))
        return shadow_find(work->arena, work->wanted.name, &work->shadow, err);
    work->shadow = shadow_info(work->arena, work->wanted.name);
    return 0;
}

static int create_step(struct host *host, struct step *step, struct err *err)
{
    struct work *work = step->data;
    struct value *changes = step->plan->changes;
    if (user_create(host, &work->wanted, err) < 0)
        return err_note(err, "Failed to create new user %s", work->wanted.name);
    dict_update(changes, user_info(work->arena, work->wanted.name));
    if (!work->wanted.createhome)
        dict_set_string(changes, "home", "");
    if (read_shadow(work, err) < 0 || compare_shadow(work, err) < 0 || update_shadow(host, work, err) < 0)
        return err_note(err, "User %s was created, but not set up", work->wanted.name);
    if (work->args->empty_password)
        dict_set_string(changes, "password", "");
    else if (text_if_given(work->args->password))
        dict_set_string(changes, "password", REDACTED);
    for (size_t index = 0; index < ARRAY_LENGTH(agings); index++) {
        if (work->args->aging[index].set && (work->args->aging[index].value != 0 || index == 0))
            dict_set_int(changes, agings[index].argument, work->args->aging[index].value);
    }
    return 0;
}

static int check_renumbering(const struct work *work, struct err *err)
{
    static const char *const keys[] = { "uid", "gid" };
    const bool allowed[] = { work->args->allow_uid_change, work->args->allow_gid_change };
    struct buf refusals = { .arena = work->arena };
    for (size_t index = 0; index < ARRAY_LENGTH(keys); index++) {
        const char *key = keys[index];
        if (!allowed[index] && due_text(work, key))
            buf_printf(&refusals,
                       "\n- Changing %s (%" PRId64 " -> %s) not permitted, set allow_%s_change to True to force this "
                       "change. Note that this will not change file ownership.",
                       key, dict_int(work->user, key, -1), due_text(work, key), key);
    }
    if (refusals.length == 0)
        return 0;
    return err_set(err, "Encountered error checking for needed changes. Additional info follows:\n%s", refusals.data);
}

static struct effect *update_effect(const struct work *work)
{
    struct value *after = dict_new(work->arena);
    DICT_EACH (change, work->due) {
        /* These are due in another form than user_info has them in. */
        bool is_reworded = value_is_text(change->key, "gid") || value_is_text(change->key, "groups") ||
                           value_is_text(change->key, "passwd");
        if (dict_lookup(work->user, change->key) && !is_reworded)
            dict_put(after, change->key, change->value);
    }
    const char *missing_home = due_text(work, "homeDoesNotExist");
    bool only_makes_home = missing_home && work->due->length == 1;
    unsigned files = only_makes_home ? 0 : PASSWORD_FILES;
    if (usermod_command(work) || dict_get(work->due, "password_lock"))
        files |= GROUP_FILES;
    struct effect *effect = user_effect(work->arena, work->wanted.name, after, files);
    if (work->listed)
        user_effect_changes_groups(effect, work->listed);
    if (due_text(work, "home") && work->args->persist_home)
        user_effect_moves_home(effect, due_text(work, "home"));
    return effect_writes_attributes(effect, missing_home);
}

static int plan_update(struct plan *plan, struct work *work, const char *missing, struct err *err)
{
    compare_account(work);
    if (compare_shadow(work, err) < 0 || check_renumbering(work, err) < 0)
        return -1;
    for (size_t index = 0; index < GECOS_FIELDS; index++)
        compare_text(work, gecos_names[index], work->wanted.gecos[index]);
    struct buf due = { .arena = plan->arena };
    DICT_EACH (change, work->due)
        buf_printf(&due, "%s: %s\n", change->key->text, value_str(plan->arena, change->value));
    if (*missing)
        buf_printf(&due, "groups (pending creation): %s\n", missing);
    if (work->due->length > 0)
        plan_account_step(plan, update_effect(work), update_step, work);
    plan_comment(plan, "Updated user %s", work->wanted.name);
    plan_dry_comment(plan, "The following user attributes are set to be changed:\n%s", buf_text(&due));
    return plan_unchanged(plan, "User %s is present and up to date", work->wanted.name);
}

/* Sorts the names into those of groups that exist, and the others. */
static int find_groups(const struct value *names, struct value *found, struct value *missing, struct err *err)
{
    const struct value *items = comma_items(found->arena, names);
    LIST_EACH (name, items) {
        struct value *group;
        if (group_find(found->arena, name->text, &group, err) < 0)
            return -1;
        list_add(group ? found : missing, name);
    }
    return 0;
}

/* Gives the names of the required groups that do not exist. */
static int gather_groups(struct work *work, const char **ret, struct err *err)
{
    struct value *groups = list_new(work->arena);
    struct value *missing = list_new(work->arena);
    if (find_groups(work->args->user.groups, groups, missing, err) < 0 ||
        find_groups(work->args->optional_groups, groups, list_new(work->arena), err) < 0)
        return -1;
    /* Without any groups named, the user's groups are left alone. An empty list means none. */
    bool names_groups = work->args->user.groups || groups->length > 0;
    work->wanted.groups = names_groups ? groups : NULL;
    *ret = text_join(work->arena, missing, ",");
    return 0;
}

static int user_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct present_args *args = bound;
    for (size_t index = 0; index + 1 < GECOS_FIELDS; index++) {
        if (args->user.gecos[index] && strchr(args->user.gecos[index], ','))
            return err_set(err, "Unsupported char ',' in %s", args->user.gecos[index]);
    }
    if (!args->hash_password && check_one_line("password", args->password, err) < 0)
        return -1;
    struct work *work = ARENA_NEW(plan->arena, struct work);
    *work = (struct work){ args, plan->arena, args->user, .due = dict_new(plan->arena) };
    const char *missing;
    if (user_find(plan->arena, args->user.name, &work->user, err) < 0 || (work->user && read_shadow(work, err) < 0) ||
        gather_groups(work, &missing, err) < 0)
        return -1;
    if (*missing)
        plan_late_failure(plan, "The following group(s) are not present: %s", missing);
    if (work->user)
        return plan_update(plan, work, missing, err);
    plan_account_step(plan, user_create_effect(plan->arena, &work->wanted), create_step, work);
    plan_comment(plan, "New user %s created", args->user.name);
    if (*missing)
        plan_dry_comment(plan, "User %s set to be added (pending groups: %s)", args->user.name, missing);
    else
        plan_dry_comment(plan, "User %s set to be added", args->user.name);
    return 0;
}

static const struct state present_states[] = {
    { "user.present", user_present, .signature = SIGNATURE(present_args, present_params), .manages = &user_kind,
      .traits = STATE_VERIFIES_ITS_FILES | STATE_DRY_RUN_OMITS_CHANGES,
      .doc = "Keep a user, with its groups, home folder and password." },
};
REGISTER_STATES(present_states);
