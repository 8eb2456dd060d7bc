/* Telling from a master's listings which folders it could not read. */
#include "states/tree/fileserver/unread.h"

#include "common/fs/path.h"

/* A master lists a folder that it cannot read, but nothing in it, and does not count it among the empty ones. */
int upstream_unread_folders(struct upstream *upstream, struct arena *arena, const char *saltenv, const char *top,
                            struct value **ret, struct err *err)
{
    *ret = list_new(arena);
    if (!upstream->ask)
        return 0;
    struct value *files, *folders, *empty, *known = dict_new(arena);
    const char *prefix = *top ? arena_printf(arena, "%s/", top) : "";
    if (upstream->list(upstream, arena, LISTING_FILES, saltenv, prefix, &files, err) < 0 ||
        upstream->list(upstream, arena, LISTING_FOLDERS, saltenv, top, &folders, err) < 0 ||
        upstream->list(upstream, arena, LISTING_EMPTY_FOLDERS, saltenv, top, &empty, err) < 0)
        return -1;
    list_extend(files, folders);
    LIST_EACH (path, files)
        dict_set_bool(known, path_dirname(arena, path->text), true);
    LIST_EACH (folder, empty)
        dict_set_bool(known, folder->text, true);
    LIST_EACH (folder, folders) {
        const char *relative = *top ? path_below(folder->text, top) : folder->text;
        /* gitfs lists the top itself as ".". */
        if (relative && !dict_lookup(known, folder) && !value_is_text(folder, "."))
            list_add_string(*ret, relative);
    }
    return 0;
}
