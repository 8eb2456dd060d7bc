/* Running the shadow tools. */
#include "states/modules/user/shadow_tools.h"

#include <grp.h>
#include <inttypes.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/vital.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

const char *user_gecos(struct arena *arena, const struct value *user, const char *const fields[GECOS_FIELDS])
{
    struct buf gecos = { .arena = arena };
    for (size_t index = 0; index < GECOS_FIELDS; index++)
        buf_printf(&gecos, "%s,", fields[index] ? fields[index] : dict_text(user, gecos_names[index], ""));
    while (gecos.length > 0 && gecos.data[gecos.length - 1] == ',')
        buf_set_length(&gecos, gecos.length - 1);
    return buf_text(&gecos);
}

int account_tool(struct host *host, struct value *argv, const char *name, struct err *err)
{
    words_add_option(argv, "--", name);
    return tool_run(host, argv, NULL, err);
}

#define GECOS_PARAM(index, name_, doc_) PARAM_NAMED(new_user, gecos[index], name_, P_STRING, .doc = (doc_))

const struct param new_user_params[] = {
    PARAM(new_user, name, P_STRING, .required = true, .doc = "The user."),
    PARAM(new_user, uid, P_OPTIONAL_INT, .doc = "The user's number."),
    PARAM(new_user, gid, P_STRING, .doc = "The primary group, by name or number."),
    PARAM(new_user, groups, P_LIST, .doc = "The other groups."),
    PARAM(new_user, home, P_STRING, .doc = "The home folder."),
    PARAM(new_user, shell, P_STRING, .doc = "The login shell."),
    PARAM(new_user, unique, P_BOOL, .fallback = "true", .doc = "Refuse a uid that is taken."),
    PARAM(new_user, system, P_BOOL, .doc = "Pick the uid from the range for system accounts."),
    GECOS_PARAM(0, "fullname", "The full name."),
    GECOS_PARAM(1, "roomnumber", "The room."),
    GECOS_PARAM(2, "workphone", "The phone number at work."),
    GECOS_PARAM(3, "homephone", "The phone number at home."),
    GECOS_PARAM(4, "other", "The rest of the comment field."),
    PARAM(new_user, createhome, P_BOOL, .fallback = "true", .doc = "Create the home folder."),
    PARAM_IGNORED(loginclass, "BSD only"),
    PARAM(new_user, nologinit, P_BOOL, .doc = "Leave the user out of lastlog and faillog."),
    ACCOUNT_ROOT_PARAM,
    PARAM(new_user, usergroup, P_OPTIONAL_BOOL, .doc = "Whether the primary group is one of the user's name."),
    ACCOUNT_LOCAL_PARAM,
};

static const char *number_if_set(struct arena *arena, struct optional_int number)
{
    return number.set ? arena_printf(arena, "%" PRId64, number.value) : NULL;
}

/* useradd refuses to make a group of the user's name that exists, so that group has to be named. */
static const char *primary_group(const struct new_user *user, const struct value *groups)
{
    if (text_if_given(user->gid))
        return user->gid;
    bool own_group = user->usergroup.value || list_contains_text(groups, user->name);
    return own_group && getgrnam(user->name) ? user->name : NULL;
}

int user_create(struct host *host, const struct new_user *user, struct err *err)
{
    struct arena *arena = host->arena;
    const struct value *groups = comma_items(arena, user->groups);
    const char *primary = primary_group(user, groups);
    const char *gecos = user_gecos(arena, NULL, user->gecos);
    bool only_primary = groups->length == 1 && primary && group_number(primary) == group_number(groups->items[0]->text);

    struct value *argv = WORDS(arena, "useradd", user->createhome ? "-m" : "-M");
    words_add_option(argv, "-u", number_if_set(arena, user->uid));
    words_add_option(argv, "-g", primary);
    if (groups->length > 0 && !only_primary)
        words_add_option(argv, "-G", text_join(arena, groups, ","));
    words_add_option(argv, "-d", text_if_given(user->home));
    words_add_option(argv, "-s", text_if_given(user->shell));
    if (*gecos)
        words_add_option(argv, "-c", gecos);
    words_add_if(argv, user->usergroup.set && !primary, user->usergroup.value ? "-U" : "-N");
    words_add_if(argv, !user->unique && user->uid.set, "-o");
    words_add_if(argv, user->system, "-r");
    words_add_if(argv, user->nologinit, "-l");
    return account_tool(host, argv, user->name, err);
}

int user_check_purge(struct arena *arena, const char *name, struct err *err)
{
    const char *home = dict_text(user_info(arena, name), "home", "");
    if (*home != '/' || !fs_peek_type(home, S_IFDIR))
        return 0;
    return fs_check_path_expendable(arena, home, "purge the home folder", err);
}

int user_delete(struct host *host, const char *name, bool purge, bool force, struct value *warnings, struct err *err)
{
    const char *home = dict_text(user_info(host->arena, name), "home", NULL);
    if (purge && force && user_check_purge(host->arena, name, err) < 0)
        return -1;
    struct value *argv = WORDS(host->arena, "userdel");
    words_add_if(argv, purge, "-r");
    words_add_if(argv, force, "-f");
    if (account_tool(host, argv, name, err) == 0)
        return 0;
    struct value *left;
    struct err unknown = { .arena = host->arena };
    if (!home || user_find(host->arena, name, &left, &unknown) < 0 || left)
        return -1;
    /* userdel also fails when it removed the account and spared a home folder that is someone else's. */
    list_add_string(warnings, err->text);
    return 0;
}

int user_set_password(struct host *host, const char *name, const char *hash, struct err *err)
{
    if (strpbrk(name, ":\r\n") || strpbrk(hash, ":\r\n"))
        return err_set_kind(err, ERR_USAGE, "A password hash and its user must not hold a colon or a line break");
    return tool_run(host, WORDS(host->arena, "chpasswd", "-e"), arena_printf(host->arena, "%s:%s\n", name, hash), err);
}

int group_create(struct host *host, const char *name, struct optional_int gid, bool system, bool non_unique,
                 struct err *err)
{
    struct value *argv = WORDS(host->arena, "groupadd");
    words_add_option(argv, "-g", number_if_set(host->arena, gid));
    words_add_if(argv, gid.set && non_unique, "-o");
    words_add_if(argv, system, "-r");
    return account_tool(host, argv, name, err);
}
