/* Reading and changing a file's chattr flags. */
#include "states/host/flags.h"

#include <linux/fs.h>

#include "common/base/buf.h"

static const struct {
    char letter;
    int flag;
} named_flags[] = {
    { 's', FS_SECRM_FL },     { 'u', FS_UNRM_FL },         { 'S', FS_SYNC_FL },        { 'D', FS_DIRSYNC_FL },
    { 'i', FS_IMMUTABLE_FL }, { 'a', FS_APPEND_FL },       { 'd', FS_NODUMP_FL },      { 'A', FS_NOATIME_FL },
    { 'c', FS_COMPR_FL },     { 'j', FS_JOURNAL_DATA_FL }, { 't', FS_NOTAIL_FL },      { 'T', FS_TOPDIR_FL },
    { 'e', FS_EXTENT_FL },    { 'C', FS_NOCOW_FL },        { 'P', FS_PROJINHERIT_FL },
};

int flags_from_letters(const char *letters, int *ret, struct err *err)
{
    *ret = 0;
    for (; *letters; letters++) {
        size_t row = 0;
        while (row < ARRAY_LENGTH(named_flags) && named_flags[row].letter != *letters)
            row++;
        if (row == ARRAY_LENGTH(named_flags))
            return err_set_kind(err, ERR_USAGE, "Invalid attribute '%c': the attributes are %s", *letters,
                                flags_to_letters(err->arena, ~0));
        *ret |= named_flags[row].flag;
    }
    return 0;
}

const char *flags_to_letters(struct arena *arena, int flags)
{
    struct buf letters = { .arena = arena };
    for (size_t row = 0; row < ARRAY_LENGTH(named_flags); row++) {
        if (flags & named_flags[row].flag)
            buf_add_char(&letters, named_flags[row].letter);
    }
    return buf_text(&letters);
}

int flags_replace(int present, int wanted)
{
    int chosen = 0;
    for (size_t row = 0; row < ARRAY_LENGTH(named_flags); row++)
        chosen |= named_flags[row].flag;
    /* The filesystem decides on extents. */
    chosen &= ~FS_EXTENT_FL;
    return (present & ~chosen) | (wanted & chosen);
}
