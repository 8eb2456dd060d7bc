/* Keeping package files in <cachedir>/pinch/packages/NAME.d/. */
#include "states/modules/pkg/kept_files.h"

#include <stdio.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/host/journal/writer.h"
#include "states/kit/tool.h"
#include "states/modules/pkg/packages.h"

/* A package chooses its own name and version, so neither may lead out of the folder. */
static const char *kept_path(const struct packages *packages, const char *name, const char *version)
{
    struct arena *arena = packages->arena;
    const char *relative = arena_printf(arena, "packages/%s.d/%s%s", text_replace(arena, name, "/", "%2f"),
                                        text_replace(arena, version, "/", "%2f"), packages->provider->file_suffix);
    return job_own_path(packages->job, arena, relative);
}

static int keep(struct packages *packages, const char *name, const char *version, const char *path, struct err *err)
{
    struct arena *arena = packages->arena;
    const char *copy = kept_path(packages, name, version);
    const char *installed = kept_path(packages, name, packages_version(packages, name));
    const char *folder = path_dirname(arena, copy);
    struct value *entries;
    if (fs_make_folders(folder, 0700, err) < 0 || fs_list_folder(arena, folder, &entries, err) < 0)
        return -1;
    LIST_EACH (entry, entries) {
        if (!text_equal(entry->text, path_basename(installed)))
            unlink(path_join(arena, folder, entry->text));
    }
    const char *partial = path_join(arena, folder, "partial");
    if (tool_ask(packages->job, arena, WORDS(arena, "cp", "--", path, partial), NULL, err) < 0) {
        unlink(partial);
        return -1;
    }
    if (rename(partial, copy) < 0)
        return err_sys(err, errno, "rename", partial);
    return 0;
}

void kept_file_add(struct packages *packages, const char *name, const char *version, const char *path)
{
    struct err err = { .arena = packages->arena };
    if (journal_is_wanted(packages->job) && keep(packages, name, version, path, &err) < 0)
        log_warning("Cannot keep %s %s for a later undo: %s", name, version, err.text);
}

const char *kept_file_find(const struct packages *packages, const char *name, const char *version)
{
    const char *path = kept_path(packages, name, version);
    return access(path, R_OK) == 0 ? path : NULL;
}
