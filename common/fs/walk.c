/* Visiting every entry below a folder, and collecting the failures. */
#include "common/fs/walk.h"

#include "common/fs/path.h"

struct walk {
    const struct fs_visitor *visitor;
    struct fs_failures *failures; /* NULL to stop at the first */
};

void fs_failures_add(struct fs_failures *failures, struct err *err)
{
    if (failures->count++ == 0)
        failures->first = *err;
    err_clear(err);
}

int fs_failures_report(const struct fs_failures *failures, struct err *err)
{
    if (failures->count == 0)
        return 0;
    struct arena *arena = err->arena;
    *err = failures->first;
    err->arena = arena;
    if (failures->count > 1)
        err->text = arena_printf(arena, "%s (and %zu more failed)", err->text, failures->count - 1);
    return -1;
}

bool fs_is_gone(int errnum)
{
    return errnum == ENOENT || errnum == ENOTDIR || errnum == ESTALE;
}

static int forgive(struct err *err)
{
    err_clear(err);
    return 0;
}

/* A visitor may miss some other file than the one that it visits, so this looks again. */
static bool has_vanished(const struct fs_place *place, const struct err *err)
{
    struct fs_place now = *place;
    struct err again = { .arena = err->arena };
    if (!fs_is_gone(err->errnum))
        return false;
    if (fs_refresh(&now, &again) < 0)
        return fs_is_gone(again.errnum);
    struct stat by_path;
    return !now.exists || !fs_peek(place->real, FS_NO_FOLLOW, &by_path) || !fs_same_file(&by_path, &place->status);
}

static size_t failure_count(const struct walk *walk)
{
    return walk->failures ? walk->failures->count : 0;
}

static int walk_folder(const struct walk *walk, struct arena *arena, const struct fs_place *folder,
                       const char *relative, unsigned depth, struct err *err);

static int visit(const struct walk *walk, struct arena *arena, const struct fs_place *place, const char *relative,
                 unsigned depth, struct err *err)
{
    const struct fs_visitor *visitor = walk->visitor;
    int verdict = 0;
    if (visitor->enter)
        verdict = visitor->enter(visitor->context, place, relative, err);
    if (verdict == FS_SKIP)
        return 0;
    if (verdict < 0)
        return has_vanished(place, err) ? forgive(err) : -1;
    size_t failed_before = failure_count(walk);
    if (fs_is_folder(place) && walk_folder(walk, arena, place, relative, depth + 1, err) < 0)
        return -1;
    if (!visitor->leave || failure_count(walk) > failed_before ||
        visitor->leave(visitor->context, place, relative, err) >= 0)
        return 0;
    if (!has_vanished(place, err))
        return -1;
    return forgive(err);
}

/* A folder below the top that vanishes counts as empty. */
static int walk_folder(const struct walk *walk, struct arena *arena, const struct fs_place *folder,
                       const char *relative, unsigned depth, struct err *err)
{
    if (depth >= FS_DEPTH_MAX)
        return err_set(err, "%s: folders are nested more than %d deep", folder->path, FS_DEPTH_MAX);
    struct value *names;
    if (fs_list_place(arena, folder, &names, err) < 0)
        return depth > 0 && fs_is_gone(err->errnum) ? forgive(err) : -1;
    LIST_EACH (name, names) {
        AUTO_ARENA struct arena *scratch = arena_scratch(arena);
        FS_PLACE(child);
        int status = fs_locate_child(scratch, folder, name->text, &child, err);
        bool lacks_folder = status < 0 && child.folder < 0;
        if (lacks_folder && depth == 0)
            return -1;
        if (status < 0 && fs_is_gone(err->errnum))
            status = forgive(err);
        else if (status == 0 && child.exists)
            status = visit(walk, scratch, &child, path_join(scratch, relative, name->text), depth, err);
        if (status < 0 && !walk->failures)
            return -1;
        if (status < 0)
            fs_failures_add(walk->failures, err);
    }
    return 0;
}

int fs_walk(struct arena *arena, const struct fs_place *top, const struct fs_visitor *visitor, struct err *err)
{
    return walk_folder(&(struct walk){ .visitor = visitor }, arena, top, "", 0, err);
}

void fs_walk_all(struct arena *arena, const struct fs_place *top, const struct fs_visitor *visitor,
                 struct fs_failures *failures, struct err *err)
{
    if (walk_folder(&(struct walk){ visitor, failures }, arena, top, "", 0, err) < 0)
        fs_failures_add(failures, err);
}
