/* Moving a file or a tree, by renaming where the filesystem can and by copying elsewhere. */
#include "states/kit/file/move.h"

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/scratch.h"
#include "common/fs/tree.h"
#include "common/fs/vital.h"
#include "states/host/write.h"
#include "states/kit/file/effects.h"

int places_are_apart(const struct fs_place *source, const struct fs_place *destination, const char *op, struct err *err)
{
    if (fs_need_existing(source, op, err) < 0)
        return -1;
    if (text_equal(source->real, destination->real))
        return err_set(err, "Cannot %s %s onto itself", op, source->path);
    if (path_below(source->real, destination->real) || path_below(destination->real, source->real))
        return err_set(err, "Cannot %s %s to %s: one lies inside the other", op, source->path, destination->path);
    return 0;
}

int places_allow_move(struct arena *arena, const struct fs_place *source, const struct fs_place *destination,
                      struct err *err)
{
    if (places_are_apart(source, destination, "move", err) < 0 || fs_check_expendable(arena, source, "move", err) < 0)
        return -1;
    return fs_check_expendable(arena, destination, "replace", err);
}

/* pmxcfs moves no folder that holds anything. */
static bool cannot_rename(const struct err *err)
{
    return err->errnum == EXDEV || err->errnum == ENOSYS || err->errnum == EOPNOTSUPP || err->errnum == ENOTEMPTY;
}

static int move_by_copying(struct host *host, const char *from, const char *to, struct err *err)
{
    err_clear(err);
    struct copying copying = { .from = from, .to = to, .exact = true, .mirror = true };
    if (host_copy(host, &copying, err) < 0)
        return -1;
    return host_remove_tree(host, from, err);
}

enum swap {
    SWAP_DONE,
    SWAP_OLD_STAYS, /* these two could not be renamed, and all is as it was */
    SWAP_NEW_STAYS,
    SWAP_FAILED,
};

/* What was at `to` steps aside, and goes only when the rename has succeeded. */
static enum swap swap_in(struct host *host, const char *from, const char *to, struct err *err)
{
    const char *aside = fs_scratch_aside(host->arena, to);
    if (host_rename(host, to, aside, err) < 0)
        return cannot_rename(err) ? SWAP_OLD_STAYS : SWAP_FAILED;
    if (host_rename(host, from, to, err) == 0) {
        fs_scratch_give_up(host->arena, aside);
        return host_remove_tree(host, aside, err) < 0 ? SWAP_FAILED : SWAP_DONE;
    }
    if (host_rename(host, aside, to, &(struct err){ .arena = host->arena }) == 0)
        return cannot_rename(err) ? SWAP_NEW_STAYS : SWAP_FAILED;
    err->text = arena_printf(err->arena, "%s; what was at %s is now at %s", err->text, to, aside);
    return SWAP_FAILED;
}

/* The copy is made beside `to`, which stays in use until the copy is whole. */
static enum swap swap_in_copy(struct host *host, const char *from, const char *to, struct err *err)
{
    err_clear(err);
    struct copying copying = { .from = from, .to = fs_scratch_beside(host->arena, to), .exact = true, .mirror = true };
    if (host_copy(host, &copying, err) < 0)
        return SWAP_FAILED;
    enum swap outcome = swap_in(host, copying.to, to, err);
    if (outcome == SWAP_DONE)
        return host_remove_tree(host, from, err) < 0 ? SWAP_FAILED : SWAP_DONE;
    host_remove_tree(host, copying.to, &(struct err){ .arena = host->arena });
    return outcome;
}

static int move_over(struct host *host, const struct fs_place *source, const struct fs_place *destination,
                     bool may_copy, struct err *err)
{
    const char *from = source->path;
    const char *to = destination->real;
    if (fs_check_removable(host->arena, destination, err) < 0)
        return -1;
    enum swap outcome = swap_in(host, from, to, err);
    if (outcome == SWAP_NEW_STAYS && may_copy)
        outcome = swap_in_copy(host, from, to, err);
    if (outcome == SWAP_DONE)
        return 0;
    if (outcome != SWAP_FAILED && may_copy)
        return move_by_copying(host, from, to, err);
    return -1;
}

int host_move(struct host *host, const char *from, const char *to, bool may_copy, struct err *err)
{
    FS_PLACE(source);
    FS_PLACE(destination);
    if (fs_locate(host->arena, from, FS_NO_FOLLOW, &source, err) < 0 ||
        fs_locate(host->arena, to, FS_NO_FOLLOW, &destination, err) < 0 ||
        places_allow_move(host->arena, &source, &destination, err) < 0 ||
        fs_need_folder(&destination, "move onto", err) < 0)
        return -1;
    /* Between two names of one file, rename does nothing. */
    if (destination.exists && fs_is_file(&source) && source.status.st_nlink > 1 &&
        fs_same_file(&source.status, &destination.status))
        return host_remove(host, from, err);
    if (destination.exists && (fs_is_folder(&source) || fs_is_folder(&destination)))
        return move_over(host, &source, &destination, may_copy, err);
    if (host_rename(host, from, to, err) == 0)
        return 0;
    if (may_copy && cannot_rename(err))
        return move_by_copying(host, from, to, err);
    return -1;
}

struct moving {
    const char *from;
    const char *to;
    bool may_copy;
};

static int move_step(struct host *host, struct step *step, struct err *err)
{
    const struct moving *moving = step->data;
    return host_move(host, moving->from, moving->to, moving->may_copy, err);
}

struct step *plan_move(struct plan *plan, const char *from, const char *to, bool may_copy)
{
    struct moving *moving = ARENA_NEW(plan->arena, struct moving);
    *moving = (struct moving){ from, to, may_copy };
    struct step *step = plan_file_step(plan, move_step, moving);
    step_removes_file(step, from);
    step_changes_file(step, to, FS_NO_FOLLOW, GATE_TREE);
    return step;
}
