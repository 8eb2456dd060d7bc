/* Running a command below another root. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/stall.h"
#include "states/modules/cmd/command.h"

/* Takes the root, the folders to bind, "--", and chroot's arguments. */
static const char enter_root[] = "root=$1; shift\n"
                                 "for folder in /dev /proc /sys; do\n"
                                 "    [ ! -d \"$root$folder\" ] || mount --rbind $folder \"$root$folder\" || exit\n"
                                 "done\n"
                                 "while [ \"$1\" != -- ]; do mount --rbind -- \"$1\" \"$root$1\" || exit; shift; done\n"
                                 "shift; exec chroot \"$@\"\n";

int command_enter_root(struct arena *arena, struct command *command, struct err *err)
{
    const char *root = command->root;
    if (*root != '/')
        return err_set_kind(err, ERR_USAGE, "The root '%s' is not an absolute path", root);
    /* In a namespace of their own, the mounts go when the last process does. */
    struct value *words = list_of_strings(arena, "unshare", "--mount", "/bin/sh", "-c", enter_root, "sh", root, NULL);
    LIST_EACH (folder, command->binds) {
        if (!text_starts_with(value_str(arena, folder), "/"))
            return err_set_kind(err, ERR_USAGE, "binds takes absolute paths, not %s", value_repr(arena, folder));
        list_add(words, folder);
    }
    list_add_string(words, "--");
    if (command->runas)
        list_add(words, value_printf(arena, "--userspec=%s:%s", command->runas, command->group ? command->group : ""));
    const char *shell = fs_access(arena_printf(arena, "%s/bin/bash", root), F_OK) == 0 ? "/bin/bash" : "/bin/sh";
    const char *line = command_line(arena, command->cmd);
    list_extend(words, list_of_strings(arena, root, shell, "-c", line, NULL));
    command->cmd = words;
    command->runas = command->group = NULL;
    return 0;
}
