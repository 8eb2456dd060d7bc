/* Looking at the host through the restorations and renames that undo has in mind. */
#include "states/modules/pinch/view.h"

#include "common/fs/path.h"
#include "states/host/journal/store.h"

struct view_rename {
    struct view_rename *later;
    const struct rename *rename;
};

static const struct object_class trace_class = { .name = "trace" };

struct view view_new(struct arena *arena)
{
    return (struct view){ .arena = arena, .restored = dict_new(arena) };
}

const char *view_real_path(const struct view *view, struct arena *arena, const char *path)
{
    for (const struct view_rename *at = view->renames; at; at = at->later)
        path = store_across_rename(arena, path, at->rename->from, at->rename->to);
    return path;
}

static const struct trace *restored_at(const struct view *view, const char *real)
{
    const struct value *found = dict_get(view->restored, real);
    return found ? found->object : NULL;
}

int view_look(const struct view *view, struct arena *arena, const char *path, bool whole, struct snapshot *ret,
              struct err *err)
{
    const char *real = view_real_path(view, arena, path);
    const struct trace *trace = restored_at(view, real);
    if (trace && trace->saved) {
        *ret = trace->before;
        return VIEW_RESTORED;
    }
    if (snapshot_at(arena, real, whole, ret, err) < 0)
        return -1;
    if (!trace)
        return VIEW_HOST;
    ret->mode = trace->before.mode;
    ret->uid = trace->before.uid;
    ret->gid = trace->before.gid;
    ret->flags = trace->before.flags;
    ret->xattrs = trace->before.xattrs;
    return VIEW_ATTRIBUTES;
}

bool view_is_empty(const struct view *view, struct arena *arena, const char *folder)
{
    FS_PLACE(place);
    struct err unreadable = { .arena = arena };
    struct value *names = NULL;
    if (fs_locate(arena, view_real_path(view, arena, folder), FS_LITERAL, &place, &unreadable) < 0 ||
        (fs_is_folder(&place) && fs_list_place(arena, &place, &names, &unreadable) < 0))
        return false;
    LIST_EACH (name, names) {
        struct snapshot entry;
        if (view_look(view, arena, path_join(arena, folder, name->text), false, &entry, &unreadable) < 0 || entry.mode)
            return false;
    }
    return true;
}

void view_restore(struct view *view, const struct trace *trace)
{
    const char *real = view_real_path(view, view->arena, trace->path);
    const struct trace *later = restored_at(view, real);
    if (trace->saved || !later || !later->saved)
        dict_set(view->restored, real, value_object(view->arena, &trace_class, (void *)trace));
}

void view_rename_back(struct view *view, const struct rename *rename)
{
    struct view_rename *added = ARENA_NEW(view->arena, struct view_rename);
    *added = (struct view_rename){ view->renames, rename };
    view->renames = added;
}
