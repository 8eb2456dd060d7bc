/* Looking up users and groups in the name service. */
#include "states/facts/accounts.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <shadow.h>

#include "common/base/text.h"

const char *const gecos_names[] = { "fullname", "roomnumber", "workphone", "homephone", "other" };

static struct value *groups_of(struct arena *arena, const char *name, gid_t primary)
{
    int count = 0;
    gid_t unused;
    getgrouplist(name, primary, &unused, &count);
    gid_t *numbers = arena_array(arena, (size_t)count, sizeof *numbers);
    if (getgrouplist(name, primary, numbers, &count) < 0)
        count = 0;
    struct value *names = list_new(arena);
    for (int index = 0; index < count; index++) {
        const struct group *group = getgrgid(numbers[index]);
        if (group && !list_contains_text(names, group->gr_name))
            list_add_string(names, group->gr_name);
    }
    list_sort(names);
    return names;
}

/* After a look-up that found nothing, with its errno. getpwnam(3) lists the values that mean "not found". */
static int check_is_unknown(const char *what, const char *name, const char *file, struct err *err)
{
    int cause = errno;
    if (cause != 0 && cause != ENOENT && cause != ESRCH && cause != EBADF && cause != EPERM) {
        err_record_errno(err, cause, "look up", name);
        return err_note(err, "Cannot tell whether the %s exists", what);
    }
    /* The C library reports only the answer of the last source, which hides a failure to read the first. */
    AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 || errno == ENOENT)
        return 0;
    err_record_errno(err, errno, "open", file);
    return err_note(err, "Cannot look up the %s %s", what, name);
}

static struct value *describe_user(struct arena *arena, const struct passwd *entry)
{
    struct value *user = dict_new(arena);
    dict_set_int(user, "gid", entry->pw_gid);
    dict_set(user, "groups", groups_of(arena, entry->pw_name, entry->pw_gid));
    dict_set_string(user, "home", entry->pw_dir);
    dict_set_string(user, "name", entry->pw_name);
    dict_set_string(user, "passwd", entry->pw_passwd);
    dict_set_string(user, "shell", entry->pw_shell);
    dict_set_int(user, "uid", entry->pw_uid);
    const char *field = entry->pw_gecos ? entry->pw_gecos : "";
    for (size_t index = 0; index < GECOS_FIELDS; index++) {
        size_t length = index + 1 < GECOS_FIELDS ? strcspn(field, ",") : strlen(field);
        dict_set(user, gecos_names[index], value_string_n(arena, field, length));
        field += length + (field[length] == ',');
    }
    return user;
}

static struct value *describe_group(struct arena *arena, const struct group *entry)
{
    struct value *group = dict_new(arena);
    dict_set_string(group, "name", entry->gr_name);
    dict_set_string(group, "passwd", entry->gr_passwd);
    dict_set_int(group, "gid", entry->gr_gid);
    struct value *members = dict_child_list(group, "members");
    for (char *const *member = entry->gr_mem; *member; member++)
        list_add_string(members, *member);
    return group;
}

static struct value *describe_shadow(struct arena *arena, const struct spwd *entry)
{
    struct value *shadow = dict_new(arena);
    dict_set_string(shadow, "name", entry->sp_namp);
    dict_set_string(shadow, "passwd", entry->sp_pwdp);
    dict_set_int(shadow, "lstchg", entry->sp_lstchg);
    dict_set_int(shadow, "min", entry->sp_min);
    dict_set_int(shadow, "max", entry->sp_max);
    dict_set_int(shadow, "warn", entry->sp_warn);
    dict_set_int(shadow, "inact", entry->sp_inact);
    dict_set_int(shadow, "expire", entry->sp_expire);
    return shadow;
}

struct value *shadow_info(struct arena *arena, const char *name)
{
    errno = 0;
    const struct spwd *entry = getspnam(name);
    return entry ? describe_shadow(arena, entry) : NULL;
}

struct value *group_info(struct arena *arena, const char *name)
{
    errno = 0;
    const struct group *entry = getgrnam(name);
    return entry ? describe_group(arena, entry) : NULL;
}

struct value *user_info(struct arena *arena, const char *name)
{
    errno = 0;
    const struct passwd *entry = getpwnam(name);
    return entry ? describe_user(arena, entry) : NULL;
}

int user_find(struct arena *arena, const char *name, struct value **ret, struct err *err)
{
    *ret = user_info(arena, name);
    return *ret ? 0 : check_is_unknown("user", name, "/etc/passwd", err);
}

int group_find(struct arena *arena, const char *name, struct value **ret, struct err *err)
{
    *ret = group_info(arena, name);
    return *ret ? 0 : check_is_unknown("group", name, "/etc/group", err);
}

int shadow_find(struct arena *arena, const char *name, struct value **ret, struct err *err)
{
    *ret = shadow_info(arena, name);
    return *ret ? 0 : check_is_unknown("password entry", name, "/etc/shadow", err);
}

struct value *user_names(struct arena *arena)
{
    struct value *names = list_new(arena);
    setpwent();
    for (const struct passwd *entry = getpwent(); entry; entry = getpwent())
        list_add_string(names, entry->pw_name);
    endpwent();
    return names;
}

struct value *all_groups(struct arena *arena)
{
    struct value *groups = list_new(arena);
    setgrent();
    for (const struct group *entry = getgrent(); entry; entry = getgrent())
        list_add(groups, describe_group(arena, entry));
    endgrent();
    return groups;
}

int64_t group_number(const char *group)
{
    int64_t number;
    if (text_to_int(group, 10, &number))
        return number;
    const struct group *entry = getgrnam(group);
    return entry ? (int64_t)entry->gr_gid : -1;
}

struct fs_attributes user_attributes(const struct value *user, mode_t mode)
{
    return (struct fs_attributes){ .has_user = true,
                                   .has_group = true,
                                   .has_mode = true,
                                   .user = (uid_t)dict_int(user, "uid", 0),
                                   .group = (gid_t)dict_int(user, "gid", 0),
                                   .mode = mode };
}
