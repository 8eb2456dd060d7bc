/* Working out which accounts and folders a call of a shadow tool changes. */
#include "states/modules/user/effects.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "states/host/declare.h"
#include "states/kit/steps.h"
#include "states/modules/user/entries.h"
#include "states/modules/user/home.h"

static void append(struct effect *chain, struct effect *effect)
{
    while (chain->next)
        chain = chain->next;
    chain->next = effect;
}

static struct effect *take_first(struct effect **chain)
{
    struct effect *first = *chain;
    *chain = first->next;
    first->next = NULL;
    return first;
}

struct step *plan_account_step(struct plan *plan, struct effect *chain, step_action *action, const void *data)
{
    struct step *step = plan_step(plan, take_first(&chain), action, data);
    while (chain)
        step_also(step, take_first(&chain));
    return step;
}

int account_declare(struct host *host, struct effect *chain, struct err *err)
{
    while (chain) {
        if (host_declare(host, take_first(&chain), err) < 0)
            return -1;
    }
    return 0;
}

static struct effect *add_files(struct effect *effect, unsigned files)
{
    if (files & PASSWORD_FILES) {
        effect_writes(effect, "/etc/passwd");
        effect_writes(effect, "/etc/shadow");
    }
    if (files & GROUP_FILES) {
        effect_writes(effect, "/etc/group");
        effect_writes(effect, "/etc/gshadow");
    }
    if (files & RANGE_FILES) {
        effect_writes(effect, "/etc/subuid");
        effect_writes(effect, "/etc/subgid");
    }
    return effect;
}

/* The part of user_info or group_info that the kind's value has too. */
static struct value *summary(struct arena *arena, struct value *info)
{
    static const char *const keys[] = { "name", "uid", "gid", "home", "shell", "members" };
    if (!value_is(info, V_DICT))
        return info;
    struct value *kept = dict_new(arena);
    for (size_t index = 0; index < ARRAY_LENGTH(keys); index++) {
        if (dict_get(info, keys[index]))
            dict_set(kept, keys[index], dict_get(info, keys[index]));
    }
    return kept;
}

struct effect *user_effect(struct arena *arena, const char *name, struct value *after, unsigned files)
{
    struct value *before = summary(arena, user_info(arena, name));
    return add_files(effect_new(arena, &user_kind, name, before ? before : value_null(), summary(arena, after)), files);
}

struct effect *group_effect(struct arena *arena, const char *name, struct value *after)
{
    struct value *before = summary(arena, group_info(arena, name));
    return add_files(effect_new(arena, &group_kind, name, before ? before : value_null(), after), GROUP_FILES);
}

static void add_group(struct effect *chain, const char *name)
{
    for (const struct effect *effect = chain->next; effect; effect = effect->next) {
        if (effect->thing.kind == &group_kind && text_equal(effect->thing.name, name))
            return;
    }
    append(chain, group_effect(chain->arena, name, NULL));
}

/* What depends on a file that cannot be read is unknown, and so cannot be taken back. */
static struct value *lines_for(struct effect *effect, const char *file)
{
    struct value *lines;
    struct err unreadable = { .arena = effect->arena };
    if (entries_read(effect->arena, file, &lines, &unreadable) == 0)
        return lines;
    effect->is_irreversible = true;
    return NULL;
}

void user_effect_changes_groups(struct effect *effect, const struct value *joined)
{
    static const char *const files[] = { "group", "gshadow" };
    struct arena *arena = effect->arena;
    for (size_t index = 0; index < ARRAY_LENGTH(files); index++) {
        const struct value *lines = lines_for(effect, files[index]);
        LIST_EACH (line, lines) {
            const char *group = entry_field(arena, line->text, ENTRY_NAME);
            if (entry_lists_user(arena, line->text, effect->thing.name) || list_contains_text(joined, group) ||
                list_contains_text(joined, entry_field(arena, line->text, ENTRY_ID)))
                add_group(effect, group);
        }
    }
}

void user_effect_moves_home(struct effect *effect, const char *new_home)
{
    const char *home = dict_text(effect->before, "home", "");
    if (*home == '/' && *new_home == '/')
        append(effect, home_move_effect(effect->arena, home, new_home));
}

void user_effect_renames(struct effect *effect, const char *new_name)
{
    append(effect, user_effect(effect->arena, new_name, NULL, PASSWORD_FILES | RANGE_FILES));
    user_effect_changes_groups(effect, NULL);
}

/* The outermost first, as useradd makes them. */
static void add_missing_folders(struct effect *chain, const char *path)
{
    if (*path != '/' || fs_access(path, F_OK) == 0 || errno != ENOENT)
        return;
    add_missing_folders(chain, path_dirname(chain->arena, path));
    append(chain, effect_new(chain->arena, &home_kind, path, value_null(), value_bool(true)));
}

struct effect *user_create_effect(struct arena *arena, const struct new_user *user)
{
    struct value *after = dict_new(arena);
    dict_set_string(after, "name", user->name);
    if (user->uid.set)
        dict_set_int(after, "uid", user->uid.value);
    struct effect *effect = user_effect(arena, user->name, after, PASSWORD_FILES | GROUP_FILES | RANGE_FILES);
    add_group(effect, user->name);
    struct value *groups = comma_items(arena, user->groups);
    const char *usual_groups = useradd_default(arena, "GROUPS", NULL);
    if (usual_groups)
        list_extend(groups, text_split(arena, usual_groups, ","));
    user_effect_changes_groups(effect, groups);
    if (!user->createhome)
        return effect;
    const char *home = text_if_given(user->home);
    if (!home)
        home = path_join(arena, useradd_default(arena, "HOME", "/home"), user->name);
    add_missing_folders(effect, path_normal(arena, home));
    return effect_writes(effect, home);
}

const char *user_mailbox(struct arena *arena, const char *name)
{
    return path_join(arena, "/var/mail", name);
}

struct effect *user_delete_effect(struct arena *arena, const char *name, bool purge)
{
    struct effect *effect = user_effect(arena, name, value_null(), PASSWORD_FILES | GROUP_FILES | RANGE_FILES);
    /* userdel takes the user's own group with it. */
    add_group(effect, name);
    user_effect_changes_groups(effect, NULL);
    if (!purge)
        return effect;
    const char *home = dict_text(effect->before, "home", "");
    if (*home == '/')
        effect_preserves(effect_writes(effect, home), home);
    return effect_preserves(effect, user_mailbox(arena, name));
}

struct effect *group_create_effect(struct arena *arena, const char *name, struct optional_int gid)
{
    struct value *after = dict_new(arena);
    dict_set_string(after, "name", name);
    if (gid.set)
        dict_set_int(after, "gid", gid.value);
    return group_effect(arena, name, after);
}

struct effect *group_renumber_effect(struct arena *arena, const char *name, struct value *gid)
{
    struct value *after = dict_new(arena);
    if (gid)
        dict_set(after, "gid", gid);
    struct effect *effect = effect_writes(group_effect(arena, name, after), "/etc/passwd");
    const struct value *old = dict_get(effect->before, "gid");
    if (!old)
        return effect;
    /* groupmod also renumbers the group where it is a user's primary one. */
    const struct value *users = entries_with(arena, lines_for(effect, "passwd"), PASSWD_GID, value_str(arena, old));
    LIST_EACH (line, users)
        append(effect, user_effect(arena, entry_field(arena, line->text, ENTRY_NAME), after, 0));
    return effect;
}
