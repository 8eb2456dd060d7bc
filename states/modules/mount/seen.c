/* The notes on how mounts looked: for each mount point and part a file in the cache, which holds a digest. */
#include "states/modules/mount/seen.h"

#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"

static const char *note_path(struct job *job, struct arena *arena, const struct value *mount, enum seen_part part)
{
    const char *point = dict_text(mount, "point", "");
    const char *name = digest_sha256(arena, point, strlen(point));
    const char *folder = job_own_path(job, arena, "mounts");
    return arena_printf(arena, "%s/%s.%s", folder, name, part == SEEN_DEVICE ? "device" : "options");
}

static const char *note_text(struct arena *arena, const struct mount_args *args, const struct value *mount,
                             enum seen_part part)
{
    struct value *facts = list_of_strings(arena, args->device, dict_text(mount, "device", ""),
                                          dict_text(mount, "fstype", ""), args->fstype, NULL);
    if (part == SEEN_OPTIONS) {
        list_add(facts, comma_items(arena, args->opts));
        list_add(facts, dict_get(mount, "opts"));
        list_add(facts, dict_get(mount, "superopts"));
    }
    const char *text = value_repr(arena, facts);
    return digest_sha256(arena, text, strlen(text));
}

bool seen_before(struct job *job, struct arena *arena, const struct mount_args *args, const struct value *mount,
                 enum seen_part part)
{
    struct value *note;
    struct err unreadable = { .arena = arena };
    return fs_read_file(arena, note_path(job, arena, mount, part), FS_READ_MAX, &note, &unreadable) == 0 &&
           value_is_text(note, note_text(arena, args, mount, part));
}

void seen_note(struct job *job, struct arena *arena, const struct mount_args *args, const struct value *mount,
               enum seen_part part)
{
    const char *path = note_path(job, arena, mount, part);
    const char *text = note_text(arena, args, mount, part);
    struct err err = { .arena = arena };
    if (fs_make_folders(path_dirname(arena, path), 0700, &err) < 0 ||
        fs_save_private(path, text, strlen(text), 0600, false, &err) < 0)
        log_warning("Cannot note how %s is mounted: %s", args->name, err.text);
}
