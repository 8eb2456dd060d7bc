/* Making a repository in a folder that holds other things. They go only once git has succeeded. */
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/fs/scratch.h"
#include "common/fs/tree.h"
#include "states/host/write.h"
#include "states/modules/git/git.h"

/* What git made is not in the undo journal, so it moves and goes past that too. The policy has allowed the target. */
static int move_up(struct arena *arena, const char *staged, const char *target, const char *name, struct err *err)
{
    FS_PLACE(from);
    FS_PLACE(to);
    if (fs_locate(arena, path_join(arena, staged, name), FS_NO_FOLLOW, &from, err) < 0 ||
        fs_locate(arena, path_join(arena, target, name), FS_NO_FOLLOW, &to, err) < 0)
        return -1;
    return fs_rename(&from, &to, err);
}

static void remove_staged(struct arena *arena, const char *staged)
{
    FS_PLACE(place);
    struct err ignored = { .arena = arena };
    if (fs_locate(arena, staged, FS_NO_FOLLOW, &place, &ignored) == 0)
        fs_remove_tree(arena, &place, &ignored);
}

static int exchange(struct host *host, const char *staged, const char *target, const struct value *old, struct err *err)
{
    struct value *names;
    if (fs_list_folder(host->arena, staged, &names, err) < 0)
        return -1;
    LIST_EACH (name, old) {
        if (host_remove_tree(host, path_join(host->arena, target, name->text), err) < 0)
            return -1;
    }
    /* Backwards, so that .git and HEAD, which mark a repository, come late. */
    for (size_t index = names->length; index-- > 0;) {
        if (move_up(host->arena, staged, target, names->items[index]->text, err) < 0)
            return -1;
    }
    return 0;
}

int git_make_repository(const struct git *git, struct host *host, const struct value *words, const char *target)
{
    struct arena *arena = host->arena;
    struct value *old = NULL;
    if (git->replaces && fs_list_folder(arena, target, &old, git->err) < 0)
        return -1;
    struct value *command = value_shallow_copy(arena, words);
    if (list_length(old) == 0) {
        list_add_string(command, target);
        return git_run(git, host, command);
    }
    const char *staged = fs_scratch_beside(arena, path_join(arena, target, ".git"));
    list_add_string(command, staged);
    int status = git_run(git, host, command);
    if (status == 0)
        status = exchange(host, staged, target, old, git->err);
    remove_staged(arena, staged);
    return status;
}
