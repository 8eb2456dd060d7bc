#include "states/types/edit/shared.h"

#include <string.h>

#include "common/fs/path.h"
#include "states/host/write.h"

static int not_found(const char *path, struct err *err)
{
    return err_set_kind(err, ERR_MISSING, "%s: file not found", path);
}

int edit_open(struct plan *plan, const char *path, unsigned flags, struct document **ret, struct err *err)
{
    if (document_read(plan->arena, path, flags, ret, err) < 0)
        return err->errnum == ENOENT ? not_found(path, err) : -1;
    return 0;
}

static int make_folders_step(struct host *host, struct step *step, struct err *err)
{
    return host_make_folders(host, step->data, err);
}

int edit_plan_parent(struct plan *plan, const char *path, bool makedirs, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(plan->arena, path, FS_FOLLOW, &place, err) < 0)
        return -1;
    if (place.blocked && !makedirs)
        return not_found(path, err);
    if (place.blocked)
        plan_step(plan, make_folders_step, path_dirname(plan->arena, path));
    return 0;
}

struct value *edit_shown_diff(struct document *document, struct value *(*make_diff)(struct document *))
{
    if (memchr(document->stored->text, '\0', document->stored->length))
        return value_string(document->arena, "Replace binary file");
    return make_diff(document);
}
