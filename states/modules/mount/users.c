/* Looking through /proc for the processes that use a mount. */
#include "states/modules/mount/users.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"

/* Following a link could hang on another mount, so its text comes first. A file may also lie hidden below the mount. */
static bool leads_to(struct arena *arena, const char *link, const struct value *mount)
{
    char target[PATH_MAX] = "";
    if (readlink(link, target, sizeof target - 1) < 0 || !path_below(target, dict_text(mount, "point", "")))
        return false;
    AUTO_CLOSE int fd = open(link, O_PATH | O_CLOEXEC);
    struct value *info;
    if (fd < 0 || fs_read_file(arena, arena_printf(arena, "/proc/self/fdinfo/%d", fd), FS_READ_MAX, &info,
                               &(struct err){ .arena = arena }) < 0)
        return false;
    return strstr(info->text, arena_printf(arena, "\nmnt_id:\t%s\n", dict_text(mount, "mountid", "")));
}

static bool process_uses(struct arena *arena, const char *pid, const struct value *mount)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    const char *folder = arena_printf(scratch, "/proc/%s/fd", pid);
    struct value *links = NULL;
    if (fs_list_folder_at(scratch, AT_FDCWD, folder, folder, &links, &(struct err){ .arena = scratch }) < 0)
        return false;
    list_extend(links, text_words(scratch, "../cwd ../root ../exe"));
    LIST_EACH (link, links) {
        if (leads_to(scratch, arena_printf(scratch, "%s/%s", folder, link->text), mount))
            return true;
    }
    return false;
}

const char *mount_find_user(struct arena *arena, const struct value *mount)
{
    struct value *names;
    if (fs_list_folder_at(arena, AT_FDCWD, "/proc", "/proc", &names, &(struct err){ .arena = arena }) < 0)
        return NULL;
    LIST_EACH (name, names) {
        if (isdigit((unsigned char)name->text[0]) && process_uses(arena, name->text, mount))
            return name->text;
    }
    return NULL;
}
