/* The states for groups, and the one that removes a user. */
#include <inttypes.h>

#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/user/effects.h"

struct account_args {
    const char *name;
    struct optional_int gid;
    struct value *addusers;
    struct value *delusers;
    struct value *members;
    bool system;
    bool non_unique;
    bool purge;
    bool force;
};

static const struct param group_present_params[] = {
    PARAM(account_args, name, P_STRING, .required = true, .doc = "The group."),
    PARAM(account_args, gid, P_OPTIONAL_INT, .doc = "The group's number."),
    PARAM(account_args, system, P_BOOL, .doc = "Pick the gid from the range for system groups."),
    PARAM(account_args, addusers, P_LIST, .doc = "Users who are members, among others."),
    PARAM(account_args, delusers, P_LIST, .doc = "Users who are not."),
    PARAM(account_args, members, P_LIST, .doc = "All the members."),
    PARAM(account_args, non_unique, P_BOOL, .doc = "Allow a gid that is taken."),
    ACCOUNT_LOCAL_PARAM,
};

/* Those of `names` that are in `group`, or those that are not. */
static struct value *select_names(struct arena *arena, const struct value *names, const struct value *group, bool in)
{
    struct value *selected = list_new(arena);
    const struct value *items = comma_items(arena, names);
    LIST_EACH (name, items) {
        if (list_contains(group, name) == in)
            list_add(selected, name);
    }
    return selected;
}

/* One user who does not exist must not keep the others out, or in. */
static int members_step(struct host *host, struct step *step, struct err *err)
{
    const struct value *commands = step->data;
    struct value *failures = list_new(host->arena);
    LIST_EACH (argv, commands) {
        if (tool_run(host, argv, NULL, err) < 0)
            list_add_string(failures, err->text);
    }
    if (failures->length == 0)
        return 0;
    if (failures->length < commands->length)
        dict_set_string(step->plan->changes, "Final", "Some changes were applied");
    return err_set(err, "Some changes could not be applied: %s", text_join(host->arena, failures, "\n"));
}

static void add_each_member(struct value *commands, struct buf *due, const char *key, const char *option,
                            const struct value *users, const char *group)
{
    LIST_EACH (user, users)
        list_add(commands, WORDS(commands->arena, "gpasswd", option, user->text, "--", group));
    if (users->length > 0)
        buf_printf(due, "%s: %s\n", key, value_repr(commands->arena, users));
}

/* The part of the group's value that the members make, once they are as asked. */
static struct value *with_members(struct arena *arena, const struct account_args *args, const struct value *current)
{
    struct value *members = comma_items(arena, args->members);
    if (!args->members) {
        list_extend(members, select_names(arena, current, comma_items(arena, args->delusers), false));
        list_extend(members, select_names(arena, args->addusers, current, false));
    }
    struct value *group = dict_new(arena);
    dict_set(group, "members", members);
    return group;
}

static void plan_members(struct plan *plan, const struct account_args *args, const struct value *current,
                         struct buf *due)
{
    struct arena *arena = plan->arena;
    struct value *commands = list_new(arena);
    const struct value *members = comma_items(arena, args->members);
    if (args->members && (select_names(arena, members, current, false)->length > 0 ||
                          select_names(arena, current, members, false)->length > 0)) {
        list_add(commands, WORDS(arena, "gpasswd", "--members", text_join(arena, members, ","), "--", args->name));
        buf_printf(due, "members: %s\n", value_repr(arena, members));
    }
    const struct value *joining = select_names(arena, args->addusers, current, false);
    const struct value *leaving = select_names(arena, args->delusers, current, true);
    add_each_member(commands, due, "addusers", "--add", joining, args->name);
    add_each_member(commands, due, "delusers", "--delete", leaving, args->name);
    if (commands->length > 0)
        plan_step(plan, group_effect(arena, args->name, with_members(arena, args, current)), members_step, commands);
}

static int renumber_step(struct host *host, struct step *step, struct err *err)
{
    return tool_run(host, step->data, NULL, err);
}

static int plan_group_update(struct plan *plan, const struct account_args *args, const struct value *group)
{
    struct buf due = { .arena = plan->arena };
    if (args->gid.set && args->gid.value != dict_int(group, "gid", -1)) {
        const char *gid = arena_printf(plan->arena, "%" PRId64, args->gid.value);
        struct effect *effect = group_renumber_effect(plan->arena, args->name, value_int(plan->arena, args->gid.value));
        struct value *argv = WORDS(plan->arena, "groupmod", args->non_unique ? "-og" : "-g", gid, "--", args->name);
        plan_account_step(plan, effect, renumber_step, argv);
        buf_printf(&due, "gid: %s\n", gid);
    }
    plan_members(plan, args, dict_get(group, "members"), &due);
    if (plan->last)
        dict_set_string(plan->last->changes, "Final", "All changes applied successfully");
    plan_comment(plan, "The following group attributes are set to be changed:\n%s", buf_text(&due));
    plan->dry_comment = plan->comment;
    return plan_unchanged(plan, "Group %s is present and up to date", args->name);
}

static int report_group_step(struct host *host, struct step *step, struct err *err)
{
    dict_update(step->changes, group_info(host->arena, step->data));
    return 0;
}

static int create_group_step(struct host *host, struct step *step, struct err *err)
{
    const struct account_args *args = step->data;
    const struct value *groups = NULL;
    if (args->gid.set && !args->non_unique)
        groups = all_groups(host->arena);
    LIST_EACH (group, groups) {
        if (dict_int(group, "gid", -1) == args->gid.value)
            return err_set(err, "Group %s is not present but gid %" PRId64 " is already taken by group %s", args->name,
                           args->gid.value, dict_text(group, "name", ""));
    }
    if (group_create(host, args->name, args->gid, args->system, args->non_unique, err) < 0)
        return err_note(err, "Failed to create new group %s", args->name);
    dict_update(step->changes, group_info(host->arena, args->name));
    return 0;
}

static int group_present(struct plan *plan, const void *bound, struct err *err)
{
    struct account_args *args = ARENA_NEW(plan->arena, struct account_args);
    *args = *(const struct account_args *)bound;
    /* To Salt, 0 and False mean any number. */
    args->gid.set &= args->gid.value != 0;
    if (args->members && list_length(args->addusers) + list_length(args->delusers) > 0)
        return err_set(err, "Error: Conflicting options \"members\" with \"addusers\" and/or \"delusers\" can not be "
                            "used together. ");
    if (select_names(plan->arena, args->addusers, comma_items(plan->arena, args->delusers), true)->length > 0)
        return err_set(err, "Error. Same user(s) can not be added and deleted simultaneously");
    struct value *group;
    if (group_find(plan->arena, args->name, &group, err) < 0)
        return -1;
    if (group)
        return plan_group_update(plan, args, group);
    plan_step(plan, group_create_effect(plan->arena, args->name, args->gid), create_group_step, args);
    plan_members(plan, args, NULL, &(struct buf){ .arena = plan->arena });
    plan_check(plan, report_group_step, args->name);
    plan_comment(plan, "New group %s created", args->name);
    plan_dry_comment(plan, "Group %s set to be added", args->name);
    return 0;
}

static const struct param group_absent_params[] = {
    PARAM(account_args, name, P_STRING, .required = true, .doc = "The group."),
    ACCOUNT_LOCAL_PARAM,
};

static int group_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct account_args *args = bound;
    struct value *group;
    if (group_find(plan->arena, args->name, &group, err) < 0)
        return -1;
    if (!group)
        return plan_unchanged(plan, "Group not present");
    struct effect *effect = group_effect(plan->arena, args->name, value_null());
    struct step *step = plan_tool(plan, effect, WORDS(plan->arena, "groupdel", "--", args->name), NULL);
    dict_set_string(step->changes, args->name, "");
    plan_comment(plan, "Removed group %s", args->name);
    plan_dry_comment(plan, "Group %s is set for removal", args->name);
    return 0;
}

static const struct param user_absent_params[] = {
    PARAM(account_args, name, P_STRING, .required = true, .doc = "The user."),
    PARAM(account_args, purge, P_BOOL, .doc = "Remove the home folder and the mailbox too."),
    PARAM(account_args, force, P_BOOL, .doc = "Remove a user who is logged in."),
    ACCOUNT_LOCAL_PARAM,
};

static int delete_user_step(struct host *host, struct step *step, struct err *err)
{
    const struct account_args *args = step->data;
    const struct value *groups = dict_get(user_info(host->arena, args->name), "groups");
    if (user_delete(host, args->name, args->purge, args->force, step->plan->warnings, err) < 0)
        return err_note(err, "Failed to remove user %s", args->name);
    /* userdel takes the user's own group with it. */
    LIST_EACH (group, groups) {
        if (!group_info(host->arena, group->text))
            dict_set_string(step->changes, arena_printf(host->arena, "%s group", group->text), "removed");
    }
    dict_set_string(step->changes, args->name, "removed");
    return 0;
}

static int user_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct account_args *args = bound;
    struct value *user;
    if (user_find(plan->arena, args->name, &user, err) < 0)
        return -1;
    if (!user)
        return plan_unchanged(plan, "User %s is not present", args->name);
    if (args->purge && args->force && user_check_purge(plan->arena, args->name, err) < 0)
        return -1;
    plan_account_step(plan, user_delete_effect(plan->arena, args->name, args->purge), delete_user_step, args);
    plan_comment(plan, "Removed user %s", args->name);
    plan_dry_comment(plan, "User %s set for removal", args->name);
    return 0;
}

static const struct state account_states[] = {
    { "group.present", group_present, .signature = SIGNATURE(account_args, group_present_params),
      .manages = &group_kind, .traits = STATE_VERIFIES_ITS_FILES | STATE_DRY_RUN_OMITS_CHANGES,
      .doc = "Keep a group, with its members." },
    { "group.absent", group_absent, .signature = SIGNATURE(account_args, group_absent_params), .manages = &group_kind,
      .traits = STATE_VERIFIES_ITS_FILES | STATE_DRY_RUN_OMITS_CHANGES, .doc = "Remove a group." },
    { "user.absent", user_absent, .signature = SIGNATURE(account_args, user_absent_params), .manages = &user_kind,
      .traits = STATE_VERIFIES_ITS_FILES | STATE_DRY_RUN_OMITS_CHANGES, .doc = "Remove a user." },
};
REGISTER_STATES(account_states);
