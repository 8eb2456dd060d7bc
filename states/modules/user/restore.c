/* Users and groups as kinds of things, and how undo takes each back. */
#include <grp.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/host/undo_context.h"
#include "states/host/write.h"
#include "states/kit/tool.h"
#include "states/modules/user/effects.h"
#include "states/modules/user/entries.h"
#include "states/modules/user/shadow_tools.h"

/* The first says whether the account exists. */
static struct value *files_of(struct arena *arena, const struct kind *kind)
{
    return text_words(arena, kind == &user_kind ? "passwd shadow subuid subgid" : "group gshadow");
}

static void set_number(struct value *account, const char *key, const char *line, enum entry_field field)
{
    int64_t number;
    if (text_to_int(entry_field(account->arena, line, field), 10, &number))
        dict_set_int(account, key, number);
}

static void add_summary(struct value *account, const struct kind *kind, const char *line)
{
    struct arena *arena = account->arena;
    dict_set_string(account, "name", entry_field(arena, line, ENTRY_NAME));
    if (kind == &user_kind) {
        set_number(account, "uid", line, ENTRY_ID);
        set_number(account, "gid", line, PASSWD_GID);
        dict_set_string(account, "home", entry_field(arena, line, PASSWD_HOME));
        dict_set_string(account, "shell", entry_field(arena, line, PASSWD_SHELL));
        return;
    }
    set_number(account, "gid", line, ENTRY_ID);
    const char *members = entry_field(arena, line, GROUP_MEMBERS);
    dict_set(account, "members", *members ? text_split(arena, members, ",") : list_new(arena));
}

/* The files are read, not the name service: the tools change only them, and it leaves out fields. */
static int read_account(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                        struct err *err)
{
    struct value *account = dict_new(arena);
    const struct value *files = files_of(arena, thing->kind);
    *ret = value_null();
    LIST_EACH (file, files) {
        struct value *all;
        if (entries_read(arena, file->text, &all, err) < 0)
            return -1;
        struct value *own = entries_with(arena, all, ENTRY_NAME, thing->name);
        if (file == files->items[0]) {
            if (own->length == 0)
                return 0;
            add_summary(account, thing->kind, own->items[0]->text);
            if (entries_with(arena, all, ENTRY_ID, entry_field(arena, own->items[0]->text, ENTRY_ID))->length > 1)
                dict_set_bool(account, "shares_id", true);
        }
        dict_put(dict_child(account, "lines"), file, own);
    }
    *ret = account;
    return 0;
}

/* The name of another account that has this value in a field, or NULL. */
static int find_other(struct arena *arena, const char *file, enum entry_field field, const struct value *value,
                      const char *name, const char **ret, struct err *err)
{
    struct value *all;
    *ret = NULL;
    if (entries_read(arena, file, &all, err) < 0)
        return -1;
    const struct value *found = entries_with(arena, all, field, value_str(arena, value ? value : value_null()));
    LIST_EACH (line, found) {
        if (!text_equal(entry_field(arena, line->text, ENTRY_NAME), name))
            *ret = entry_field(arena, line->text, ENTRY_NAME);
    }
    return 0;
}

/* `name` may be NULL. While undo only checks, the account may be one that it takes back first. */
static bool is_in_the_way(struct job *job, struct arena *arena, const struct kind *kind, const char *name)
{
    return name &&
           !undo_may_clear(undo_context(job), thing_label(arena, &(struct thing){ .kind = kind, .name = name }));
}

/* Two accounts with one number have each other's rights. */
static int check_number_is_free(struct job *job, struct arena *arena, const struct restoration *restoration,
                                struct err *err)
{
    const char *key = restoration->thing.kind == &user_kind ? "uid" : "gid";
    const struct value *number = dict_get(restoration->earlier, key);
    const struct value *present = dict_get(restoration->now, key);
    if (!number || dict_flag(restoration->earlier, "shares_id", false) || (present && value_equal(number, present)))
        return 0;
    const char *file = files_of(arena, restoration->thing.kind)->items[0]->text;
    const char *other;
    if (find_other(arena, file, ENTRY_ID, number, restoration->thing.name, &other, err) < 0)
        return -1;
    if (is_in_the_way(job, arena, restoration->thing.kind, other))
        return err_set(err, "its %s %s has been given to %s", key, value_str(arena, number), other);
    return 0;
}

static int restore_lines(struct host *host, const struct restoration *restoration, struct err *err)
{
    struct value *lines = dict_new(host->arena);
    const struct value *files = files_of(host->arena, restoration->thing.kind);
    LIST_EACH (file, files) {
        struct value *earlier = dict_lookup(dict_get(restoration->earlier, "lines"), file);
        dict_put(lines, file, earlier ? earlier : list_new(host->arena));
    }
    return entries_replace(host, restoration->thing.name, lines, err);
}

/* usermod gave the files in the home folder to the new numbers, and gives them back. */
static int renumber_user(struct host *host, const struct restoration *restoration, struct err *err)
{
    struct arena *arena = host->arena;
    int64_t uid = dict_int(restoration->earlier, "uid", -1);
    int64_t gid = dict_int(restoration->earlier, "gid", -1);
    struct value *argv = WORDS(arena, "usermod");
    if (uid != dict_int(restoration->now, "uid", -1))
        words_add_option(argv, "-ou", value_str(arena, value_int(arena, uid)));
    /* Without such a group it was groupmod that changed the number, which leaves files alone. */
    if (gid != dict_int(restoration->now, "gid", -1) && getgrgid((gid_t)gid))
        words_add_option(argv, "-g", value_str(arena, value_int(arena, gid)));
    if (argv->length == 1)
        return 0;
    /* A home folder that was moved is back in its old place by now. */
    if (!fs_peek_type(dict_text(restoration->now, "home", ""), S_IFDIR))
        words_add_option(argv, "-d", dict_text(restoration->earlier, "home", NULL));
    return account_tool(host, argv, restoration->thing.name, err);
}

/* As userdel does, or the next user of that name would inherit the groups. */
static int leave_groups(struct host *host, const char *user, struct err *err)
{
    struct arena *arena = host->arena;
    const struct value *files = files_of(arena, &group_kind);
    LIST_EACH (file, files) {
        struct value *lines;
        if (entries_read(arena, file->text, &lines, err) < 0)
            return -1;
        LIST_EACH (line, lines) {
            if (!entry_lists_user(arena, line->text, user))
                continue;
            const char *group = entry_field(arena, line->text, ENTRY_NAME);
            struct value *wanted = dict_new(arena);
            const struct value *own = entries_with(arena, lines, ENTRY_NAME, group);
            LIST_EACH (entry, own)
                list_add_string(dict_child_list(wanted, file->text), entry_without_user(arena, entry->text, user));
            if (host_declare(host, group_effect(arena, group, NULL), err) < 0 ||
                entries_replace(host, group, wanted, err) < 0)
                return -1;
        }
    }
    return 0;
}

/* Some systems have useradd make one. */
static int remove_empty_mailbox(struct host *host, const struct restoration *restoration, struct err *err)
{
    const char *path = user_mailbox(host->arena, restoration->thing.name);
    struct stat status;
    if (!fs_peek(path, FS_NO_FOLLOW, &status) || !S_ISREG(status.st_mode) || status.st_size > 0 ||
        status.st_uid != dict_int(restoration->now, "uid", -1))
        return 0;
    return host_remove(host, path, err);
}

static int user_step(struct host *host, struct step *step, struct err *err)
{
    const struct restoration *restoration = step->data;
    if (value_is_none(restoration->earlier)) {
        if (leave_groups(host, restoration->thing.name, err) < 0 || remove_empty_mailbox(host, restoration, err) < 0)
            return -1;
    } else if (!value_is_none(restoration->now) && renumber_user(host, restoration, err) < 0) {
        return -1;
    }
    return restore_lines(host, restoration, err);
}

static int group_step(struct host *host, struct step *step, struct err *err)
{
    return restore_lines(host, step->data, err);
}

static int check_group_can_go(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    if (!value_is_none(restoration->earlier) || dict_flag(restoration->now, "shares_id", false))
        return 0;
    /* The user of the same name came with the group, and goes next. */
    const char *user;
    if (find_other(plan->arena, "passwd", PASSWD_GID, dict_get(restoration->now, "gid"), restoration->thing.name, &user,
                   err) < 0)
        return -1;
    if (is_in_the_way(plan->job, plan->arena, &user_kind, user))
        return err_set(err, "it has become the primary group of %s", user);
    return 0;
}

static int restore_account(struct plan *plan, const struct restoration *given, struct err *err)
{
    if (check_number_is_free(plan->job, plan->arena, given, err) < 0 ||
        (given->thing.kind == &group_kind && check_group_can_go(plan, given, err) < 0))
        return -1;
    struct restoration *restoration = ARENA_NEW(plan->arena, struct restoration);
    *restoration = *given;
    const char *name = given->thing.name;
    struct value *after = value_is_none(given->earlier) ? value_null() : NULL;
    if (given->thing.kind == &user_kind)
        plan_step(plan, user_effect(plan->arena, name, after, PASSWORD_FILES | RANGE_FILES), user_step, restoration);
    else
        plan_step(plan, group_effect(plan->arena, name, after), group_step, restoration);
    return 0;
}

const struct kind user_kind = {
    .name = "user",
    .inverse = INVERSE_RESTORE,
    .read = read_account,
    .restore = restore_account,
};
REGISTER_KIND(user_kind);

const struct kind group_kind = {
    .name = "group",
    .inverse = INVERSE_RESTORE,
    .read = read_account,
    .restore = restore_account,
};
REGISTER_KIND(group_kind);
