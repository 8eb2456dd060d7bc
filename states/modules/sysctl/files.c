/* Editing a file of sysctl.d, and finding what later files say. */
#include "states/modules/sysctl/files.h"

#include "common/base/text.h"
#include "common/fs/exists.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "states/kit/tool.h"
#include "states/modules/sysctl/setting.h"

bool sysctl_line_at(struct document *config, size_t index, struct sysctl_line *ret)
{
    const char *line = document_line(config, index)->text;
    const char *equals = strchr(line, '=');
    if (!equals)
        return false;
    const char *name = text_strip(config->arena, arena_copy(config->arena, line, (size_t)(equals - line)));
    const char *value = equals + 1 + strspn(equals + 1, " \t");
    *ret = (struct sysctl_line){ name + (*name == '-'), text_strip(config->arena, value), (size_t)(value - line) };
    return *name != '#' && *name != ';';
}

static bool sets_at(struct document *config, size_t index, const char *name, struct sysctl_line *ret)
{
    return sysctl_line_at(config, index, ret) &&
           text_equal(sysctl_dotted_name(config->arena, ret->name), sysctl_dotted_name(config->arena, name));
}

bool sysctl_persist(struct document *config, const char *name, const char *value)
{
    struct arena *arena = config->arena;
    bool listed = false;
    for (size_t index = 0; index < document_lines(config)->length; index++) {
        struct sysctl_line line;
        if (!sets_at(config, index, name, &line))
            continue;
        listed = true;
        const char *text = document_line(config, index)->text;
        const char *after = text + line.value_at + strlen(line.value);
        if (!sysctl_same_value(arena, line.value, value))
            document_replace_line(config, index,
                                  text_concat(arena, arena_copy(arena, text, line.value_at), value, after, NULL));
    }
    if (!config->exists)
        document_set_text(config, value_string(arena, "#\n# Kernel sysctl configuration\n#\n"));
    if (!listed)
        document_append_line(config, arena_printf(arena, "%s = %s", name, value));
    return listed;
}

/* In the order of their names, whatever their folder. Of files with one name, the first folder's counts. */
static int list_boot_files(struct arena *arena, const char *config, struct value **ret, struct err *err)
{
    const struct value *folders =
        WORDS(arena, "/etc/sysctl.d", "/run/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d");
    struct value *by_name = dict_new(arena);
    LIST_EACH (folder, folders) {
        struct value *paths;
        if (fs_glob(arena, path_join(arena, folder->text, "*.conf"), 0, &paths, err) < 0)
            return -1;
        /* It may be yet to be written. */
        if (value_is_text(folder, path_dirname(arena, config)) && text_ends_with(config, ".conf"))
            list_add_string(paths, config);
        LIST_EACH (path, paths) {
            if (!dict_get(by_name, path_basename(path->text)))
                dict_set(by_name, path_basename(path->text), path);
        }
    }
    *ret = dict_keys(arena, by_name);
    list_sort(*ret);
    LIST_EACH (name, *ret)
        list_set(*ret, name_index, dict_lookup(by_name, name));
    /* systemd reads it only through a link in one of the folders. */
    words_add_if(*ret, !systemd_is_running(), "/etc/sysctl.conf");
    return 0;
}

int sysctl_find_override(struct arena *arena, const char *config, const char *name, struct sysctl_override *ret,
                         struct err *err)
{
    struct value *paths;
    struct stat own;
    bool exists = fs_peek(config, FS_FOLLOW, &own);
    bool is_later = false;
    *ret = (struct sysctl_override){ 0 };
    config = path_normal(arena, config);
    if (list_boot_files(arena, config, &paths, err) < 0)
        return -1;
    LIST_EACH (path, paths) {
        struct stat status;
        bool is_file = fs_peek(path->text, FS_FOLLOW, &status) && S_ISREG(status.st_mode);
        if (value_is_text(path, config) || (exists && is_file && fs_same_file(&own, &status))) {
            is_later = true;
            *ret = (struct sysctl_override){ 0 };
            continue;
        }
        /* A link to /dev/null only hides another file of its name. */
        if (!is_later || !is_file)
            continue;
        struct document *later;
        if (document_read(arena, path->text, 0, &later, err) < 0)
            return -1;
        for (size_t index = 0; index < document_lines(later)->length; index++) {
            struct sysctl_line line;
            if (sets_at(later, index, name, &line))
                *ret = (struct sysctl_override){ path->text, line.value };
        }
    }
    return 0;
}
