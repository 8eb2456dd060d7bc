/* Editing a file that is not there yet. */
#include "states/kit/edit/missing.h"

#include "common/fs/path.h"
#include "states/kit/file/steps.h"

int edit_not_found(const char *path, struct err *err)
{
    return err_set_kind(err, ERR_MISSING, "%s: file not found", path);
}

int edit_plan_parent(struct plan *plan, const char *path, bool makedirs, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(plan->arena, path, FS_FOLLOW, &place, err) < 0)
        return -1;
    if (place.blocked && !makedirs)
        return edit_not_found(path, err);
    if (place.blocked)
        plan_make_folders(plan, path_dirname(plan->arena, path), NULL);
    return 0;
}
