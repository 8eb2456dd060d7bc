/* Finding a unit's files and links as systemd.unit(5) describes, and reading its [Install] section. */
#include "states/modules/service/providers/unit_files.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/modules/service/service.h"

/* The first has precedence. */
static const char *const load_path[] = {
    "/etc/systemd/system.control",   "/run/systemd/system.control",  "/run/systemd/transient",
    "/run/systemd/generator.early",  "/etc/systemd/system",          "/etc/systemd/system.attached",
    "/run/systemd/system",           "/run/systemd/system.attached", "/run/systemd/generator",
    "/usr/local/lib/systemd/system", "/lib/systemd/system",          "/usr/lib/systemd/system",
    "/run/systemd/generator.late",
};

static const struct {
    const char *key;
    const char *folder_suffix;
} dependencies[] = { { "WantedBy", ".wants" }, { "RequiredBy", ".requires" }, { "UpheldBy", ".upholds" } };

const char *unit_link_folder(bool runtime)
{
    return runtime ? "/run/systemd/system" : "/etc/systemd/system";
}

static const char *suffix_of(const char *unit)
{
    const char *dot = strrchr(unit, '.');
    return dot ? dot : unit + strlen(unit);
}

static const char *prefix_of(struct arena *arena, const char *unit)
{
    const char *at = strchr(unit, '@');
    const char *end = at ? at : suffix_of(unit);
    return arena_copy(arena, unit, (size_t)(end - unit));
}

static const char *instance_of(struct arena *arena, const char *unit)
{
    const char *at = strchr(unit, '@');
    if (!at || at > suffix_of(unit))
        return "";
    return arena_copy(arena, at + 1, (size_t)(suffix_of(unit) - at - 1));
}

/* An empty instance gives the template. A unit that is neither stays as it is. */
static const char *with_instance(struct arena *arena, const char *unit, const char *instance)
{
    if (!strchr(unit, '@'))
        return unit;
    return arena_printf(arena, "%s@%s%s", prefix_of(arena, unit), instance, suffix_of(unit));
}

bool unit_is_template(const char *unit)
{
    const char *at = strchr(unit, '@');
    return at && at + 1 == suffix_of(unit);
}

/* Empty for a folder that is not there. */
static struct value *names_in(struct arena *arena, const char *folder)
{
    struct value *names;
    struct err absent = { .arena = arena };
    if (fs_list_folder(arena, folder, &names, &absent) < 0)
        return list_new(arena);
    return names;
}

bool unit_file_is_mask(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return false;
    return S_ISCHR(status.st_mode) || (S_ISREG(status.st_mode) && status.st_size == 0);
}

static const char *find_file(struct arena *arena, const char *name)
{
    for (size_t index = 0; index < ARRAY_LENGTH(load_path); index++) {
        const char *path = path_join(arena, load_path[index], name);
        if (access(path, F_OK) == 0 && !unit_file_is_mask(path))
            return path;
    }
    return NULL;
}

const char *unit_file_path(struct arena *arena, const char *unit)
{
    const char *path = find_file(arena, unit);
    if (path || !strchr(unit, '@'))
        return path;
    return find_file(arena, with_instance(arena, unit, ""));
}

const char *unit_real_name(struct arena *arena, const char *unit)
{
    char resolved[PATH_MAX];
    const char *path = unit_file_path(arena, unit);
    if (!path || !realpath(path, resolved))
        return unit;
    const char *name = arena_strdup(arena, path_basename(resolved));
    /* A link that leads out of the load path is the unit's own file. */
    if (!text_equal(suffix_of(name), suffix_of(unit)) || !find_file(arena, name))
        return unit;
    return unit_is_template(name) ? with_instance(arena, name, instance_of(arena, unit)) : name;
}

/* systemd makes its generators' folder anew whenever it reads the units. False if the folder was empty, and is gone. */
static bool last_load_time(struct timespec *ret)
{
    struct stat status;
    if (stat("/run/systemd/generator", &status) < 0)
        return false;
    *ret = status.st_mtim;
    return true;
}

static bool is_not_before(struct timespec time, struct timespec other)
{
    return time.tv_sec > other.tv_sec || (time.tv_sec == other.tv_sec && time.tv_nsec >= other.tv_nsec);
}

/* By the inode's time, because a file that was copied or restored may bring an old modification time. */
static bool has_changed_since(const char *path, struct timespec time)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return false;
    if (is_not_before(status.st_ctim, time))
        return true;
    return stat(path, &status) == 0 && !S_ISCHR(status.st_mode) && is_not_before(status.st_ctim, time);
}

/* Drop-ins of a-b@c.service also lie under the names a-b@.service, a-.service and service. */
static void add_drop_in_names(struct value *names, const char *unit)
{
    struct arena *arena = names->arena;
    list_add_string(names, unit);
    list_add_string(names, with_instance(arena, unit, ""));
    const char *prefix = prefix_of(arena, unit);
    for (const char *dash = strchr(prefix, '-'); dash; dash = strchr(dash + 1, '-'))
        list_add_string(names, arena_printf(arena, "%.*s-%s", (int)(dash - prefix), prefix, suffix_of(unit)));
    if (*suffix_of(unit))
        list_add_string(names, suffix_of(unit) + 1);
}

static bool files_changed_since(struct arena *arena, const char *path, struct timespec time)
{
    const char *folder = arena_printf(arena, "%s.d", path);
    if (has_changed_since(path, time) || has_changed_since(folder, time))
        return true;
    const struct value *drop_ins = names_in(arena, folder);
    LIST_EACH (drop_in, drop_ins) {
        if (has_changed_since(path_join(arena, folder, drop_in->text), time))
            return true;
    }
    return false;
}

bool unit_has_unread_files(struct arena *arena, const struct value *names)
{
    struct timespec loaded;
    if (!last_load_time(&loaded))
        return true;
    struct value *all = list_new(arena);
    LIST_EACH (name, names)
        add_drop_in_names(all, name->text);
    for (size_t index = 0; index < ARRAY_LENGTH(load_path); index++) {
        /* What generators write is read in the same pass. */
        if (text_starts_with(load_path[index], "/run/systemd/generator"))
            continue;
        LIST_EACH (name, all) {
            if (files_changed_since(arena, path_join(arena, load_path[index], name->text), loaded))
                return true;
        }
    }
    return false;
}

/* Adds to a dict of keys to lists of words. systemctl itself reports a file that cannot be read. */
static void read_install_section(struct value *settings, const char *path)
{
    struct arena *arena = settings->arena;
    struct value *content;
    struct err unreadable = { .arena = arena };
    if (fs_read_file(arena, path, FS_READ_MAX, &content, &unreadable) < 0)
        return;
    const char *text = text_replace(arena, text_replace(arena, content->text, "\r\n", "\n"), "\\\n", " ");
    const struct value *lines = text_lines(arena, text, strlen(text));
    bool is_inside = false;
    LIST_EACH (raw, lines) {
        const char *line = text_strip(arena, raw->text);
        if (*line == '[')
            is_inside = text_equal(line, "[Install]");
        const char *equals = strchr(line, '=');
        if (!is_inside || !equals)
            continue;
        const char *key = text_strip(arena, arena_copy(arena, line, (size_t)(equals - line)));
        const struct value *words = text_words(arena, equals + 1);
        /* An empty assignment forgets the earlier ones. */
        if (words->length == 0)
            dict_remove(settings, key);
        list_extend(dict_child_list(settings, key), words);
    }
}

/* In the order in which they apply. Of those with one name, the first in the load path counts. */
static struct value *install_drop_ins(struct arena *arena, const char *unit)
{
    struct value *by_name = dict_new(arena);
    const struct value *owners = list_of_strings(arena, unit, with_instance(arena, unit, ""), NULL);
    LIST_EACH (owner, owners) {
        for (size_t index = 0; index < ARRAY_LENGTH(load_path); index++) {
            const char *folder = arena_printf(arena, "%s/%s.d", load_path[index], owner->text);
            const struct value *names = names_in(arena, folder);
            LIST_EACH (name, names) {
                if (text_ends_with(name->text, ".conf") && !dict_lookup(by_name, name))
                    dict_set_string(by_name, name->text, path_join(arena, folder, name->text));
            }
        }
    }
    struct value *names = dict_keys(arena, by_name);
    list_sort(names);
    struct value *paths = list_new(arena);
    LIST_EACH (name, names)
        list_add(paths, dict_lookup(by_name, name));
    return paths;
}

static struct value *install_settings(struct arena *arena, const char *unit)
{
    struct value *settings = dict_new(arena);
    const char *path = unit_file_path(arena, unit);
    if (!path)
        return settings;
    read_install_section(settings, path);
    const struct value *drop_ins = install_drop_ins(arena, unit);
    LIST_EACH (drop_in, drop_ins)
        read_install_section(settings, drop_in->text);
    return settings;
}

/* Only the specifiers for parts of the unit's name are expanded. */
static struct value *units_of_setting(const struct value *settings, const char *key, const char *unit)
{
    struct arena *arena = settings->arena;
    struct value *units = list_new(arena);
    const struct value *words = dict_get(settings, key);
    LIST_EACH (word, words) {
        const char *name = text_replace(arena, word->text, "%i", instance_of(arena, unit));
        name = text_replace(arena, name, "%p", prefix_of(arena, unit));
        name = text_replace(arena, name, "%N", arena_copy(arena, unit, (size_t)(suffix_of(unit) - unit)));
        name = text_replace(arena, name, "%n", unit);
        if (!strchr(name, '/'))
            list_add_string(units, name);
    }
    return units;
}

struct value *unit_with_companions(struct arena *arena, const char *unit)
{
    struct value *units = list_of_strings(arena, unit, NULL);
    for (size_t index = 0; index < units->length; index++) {
        const char *current = units->items[index]->text;
        const struct value *companions = units_of_setting(install_settings(arena, current), "Also", current);
        LIST_EACH (companion, companions) {
            if (!list_contains(units, companion))
                list_add(units, companion);
        }
    }
    return units;
}

struct value *unit_install_links(struct arena *arena, const char *unit)
{
    const struct value *settings = install_settings(arena, unit);
    const char *folder = unit_link_folder(false);
    struct value *paths = list_new(arena);
    const struct value *aliases = units_of_setting(settings, "Alias", unit);
    LIST_EACH (alias, aliases) {
        const char *name = alias->text;
        if (unit_is_template(name))
            name = with_instance(arena, name, instance_of(arena, unit));
        list_add_string(paths, path_join(arena, folder, name));
    }
    const struct value *instances = dict_get(settings, "DefaultInstance");
    if (unit_is_template(unit) && list_length(instances) > 0)
        unit = with_instance(arena, unit, instances->items[instances->length - 1]->text);
    for (size_t index = 0; index < ARRAY_LENGTH(dependencies); index++) {
        const struct value *targets = units_of_setting(settings, dependencies[index].key, unit);
        LIST_EACH (target, targets) {
            const char *suffix = dependencies[index].folder_suffix;
            list_add_string(paths, arena_printf(arena, "%s/%s%s/%s", folder, target->text, suffix, unit));
        }
    }
    return paths;
}

static bool is_dependency_folder(const char *name)
{
    for (size_t index = 0; index < ARRAY_LENGTH(dependencies); index++) {
        if (text_ends_with(name, dependencies[index].folder_suffix))
            return true;
    }
    return false;
}

static bool link_is_of_unit(struct arena *arena, const char *name, const char *target, const char *unit)
{
    if (text_equal(target, "/dev/null"))
        return false;
    const char *pointed_to = path_basename(target);
    if (text_equal(name, unit) || text_equal(pointed_to, unit))
        return true;
    /* The alias of an instance points to the template. */
    return unit_is_template(pointed_to) && text_equal(with_instance(arena, pointed_to, instance_of(arena, name)), unit);
}

static void add_links_in(struct value *links, const char *folder, const char *unit)
{
    struct arena *arena = links->arena;
    const struct value *names = names_in(arena, folder);
    LIST_EACH (name, names) {
        const char *path = path_join(arena, folder, name->text);
        const char *target = service_link_target(arena, path);
        if (target && link_is_of_unit(arena, name->text, target, unit))
            dict_set_string(links, path, target);
    }
}

void unit_add_present_links(struct value *links, const char *unit, bool runtime)
{
    const char *folder = unit_link_folder(runtime);
    add_links_in(links, folder, unit);
    const struct value *names = names_in(links->arena, folder);
    LIST_EACH (name, names) {
        if (is_dependency_folder(name->text))
            add_links_in(links, path_join(links->arena, folder, name->text), unit);
    }
}

static bool is_pulled_in_from(struct arena *arena, const char *folder, const char *unit)
{
    const struct value *names = names_in(arena, folder);
    LIST_EACH (name, names) {
        if (is_dependency_folder(name->text) &&
            service_link_target(arena, arena_printf(arena, "%s/%s/%s", folder, name->text, unit)))
            return true;
    }
    return false;
}

bool unit_is_pulled_in(struct arena *arena, const char *unit)
{
    for (size_t index = 0; index < ARRAY_LENGTH(load_path); index++) {
        if (is_pulled_in_from(arena, load_path[index], unit))
            return true;
    }
    return false;
}

bool unit_is_pulled_in_by_package(struct arena *arena, const char *unit)
{
    return is_pulled_in_from(arena, "/lib/systemd/system", unit) ||
           is_pulled_in_from(arena, "/usr/lib/systemd/system", unit);
}
