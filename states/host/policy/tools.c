/* The files that pinch has a tool change on its behalf. They do not pass the gate, so they are checked beforehand. */
#include <pwd.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/host/policy/rules.h"

#define USER_FILES "/etc/passwd /etc/shadow "
#define GROUP_FILES "/etc/group /etc/gshadow "

typedef struct value *path_finder(struct arena *arena, const struct value *argv);

static const char *word_after(const struct value *argv, const char *option)
{
    LIST_EACH (word, argv) {
        if (value_is_text(word, option))
            return value_text(list_at(argv, word_index + 1));
    }
    return NULL;
}

static struct value *moved_homes(struct arena *arena, const struct value *argv)
{
    bool moves = list_contains_text(argv, "-m") || list_contains_text(argv, "--move-home");
    const char *name = word_after(argv, "--");
    const struct passwd *user = moves && name ? getpwnam(name) : NULL;
    return user ? list_of_strings(arena, user->pw_dir, word_after(argv, "-d"), NULL) : NULL;
}

static struct value *cron_tables(struct arena *arena, const struct value *argv)
{
    const struct passwd *self = getpwuid(getuid());
    const char *user = word_after(argv, "-u") ? word_after(argv, "-u") : self ? self->pw_name : "";
    return list_of_strings(arena, arena_printf(arena, "/var/spool/cron/crontabs/%s", user),
                           arena_printf(arena, "/var/spool/cron/%s", user), NULL);
}

static struct value *unit_links(struct arena *arena, const struct value *argv)
{
    const char *unit = word_after(argv, "--");
    const char *top = list_contains_text(argv, "--runtime") ? "/run" : "/etc";
    const struct value *verbs = text_words(arena, "enable disable mask unmask");
    if (!unit || !list_contains(verbs, list_at(argv, 1)))
        return NULL;
    return list_of_strings(arena, arena_printf(arena, "%s/systemd/system/%s", top, unit),
                           arena_printf(arena, "%s/systemd/system/multi-user.target.wants/%s", top, unit), NULL);
}

static struct value *alternative_links(struct arena *arena, const struct value *argv)
{
    const char *link = word_after(argv, "--install");
    const char *name = value_text(list_at(argv, link ? 3 : 2));
    return list_of_strings(arena, path_join(arena, "/etc/alternatives", name ? name : ""), link, NULL);
}

static struct value *zone_link(struct arena *arena, const struct value *argv)
{
    return list_of_strings(arena, "/etc/localtime", NULL);
}

static struct value *kernel_setting(struct arena *arena, const struct value *argv)
{
    const char *setting = word_after(argv, "--");
    if (!setting)
        return NULL;
    const char *name = arena_copy(arena, setting, strcspn(setting, "="));
    /* The first separator says which of the two parts the name. */
    if (name[strcspn(name, "./")] == '.')
        name = text_replace(arena, name, ".", "/");
    return list_of_strings(arena, arena_printf(arena, "/proc/sys/%s", name), NULL);
}

static struct value *keyring(struct arena *arena, const struct value *argv)
{
    const char *name = word_after(argv, "--keyring");
    return name ? list_of_strings(arena, text_after(name, "gnupg-ring:"), NULL) : NULL;
}

static const struct {
    const char *programs, *paths;
    path_finder *more_paths, *links;
} tools[] = {
    { "useradd userdel", .paths = USER_FILES GROUP_FILES "/etc/subuid /etc/subgid" },
    { "usermod", USER_FILES GROUP_FILES, .more_paths = moved_homes },
    { "groupadd groupdel gpasswd", .paths = GROUP_FILES },
    { "groupmod", .paths = GROUP_FILES "/etc/passwd" },
    { "chpasswd chage", .paths = USER_FILES },
    { "apt-get apt-mark dpkg", .paths = "/var/lib/dpkg/status" },
    { "dnf yum rpm", .paths = "/var/lib/rpm/rpmdb.sqlite" },
    { "apt-key", .paths = "/etc/apt/trusted.gpg" },
    { "add-apt-repository", .paths = "/etc/apt/sources.list.d/ppa.list /etc/apt/trusted.gpg.d/ppa.gpg" },
    { "debconf-set-selections", .paths = "/var/cache/debconf/config.dat" },
    { "locale-gen localedef", .paths = "/usr/lib/locale/locale-archive" },
    { "newaliases", .paths = "/etc/aliases.db" },
    { "timedatectl", .paths = "/etc/adjtime", .links = zone_link },
    { "crontab", .more_paths = cron_tables },
    { "systemctl", .links = unit_links },
    { "update-alternatives alternatives", .links = alternative_links },
    { "sysctl", .more_paths = kernel_setting },
    { "gpg", .more_paths = keyring },
};

int policy_check_tool(struct job *job, struct arena *arena, const struct value *argv, struct err *err)
{
    if (!policy_file() || !value_text(list_at(argv, 0)))
        return 0;
    const char *program = path_basename(list_at(argv, 0)->text);
    for (size_t index = 0; index < ARRAY_LENGTH(tools); index++) {
        if (!list_contains_text(text_words(arena, tools[index].programs), program))
            continue;
        struct value *paths = text_words(arena, tools[index].paths ? tools[index].paths : "");
        if (tools[index].more_paths)
            list_extend(paths, tools[index].more_paths(arena, argv));
        LIST_EACH (path, paths) {
            if (policy_check_path(job, arena, path->text, GATE_TREE, err) < 0)
                return -1;
        }
        const struct value *links = tools[index].links ? tools[index].links(arena, argv) : NULL;
        LIST_EACH (link, links) {
            if (policy_check_link(job, arena, link->text, err) < 0)
                return -1;
        }
    }
    return 0;
}
