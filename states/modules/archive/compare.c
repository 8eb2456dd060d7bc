/* Comparing the content of an archive's members with what the target folder holds. */
#include <fcntl.h>

#include "common/base/binary.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "states/modules/archive/unpack.h"

#define CHUNK_SIZE (64 << 10)

static int content_differs(struct arena *arena, struct archive_reader *reader, const struct fs_place *place,
                           struct err *err)
{
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    if (fd < 0)
        return -1;
    char chunk[CHUNK_SIZE];
    off_t offset = 0;
    ssize_t count;
    while ((count = archive_read(reader, chunk, sizeof chunk, err)) > 0) {
        AUTO_ARENA struct arena *scratch = arena_scratch(arena);
        const unsigned char *present = binary_read_at(scratch, fd, offset, (size_t)count);
        if (!present || memcmp(present, chunk, (size_t)count) != 0)
            return 1;
        offset += count;
    }
    if (count < 0)
        return -1;
    return offset != place->status.st_size;
}

static int member_differs(struct arena *outer, const struct unpacking *unpacking, struct archive_reader *reader,
                          const struct archive_member *member, struct err *err)
{
    AUTO_ARENA struct arena *arena = arena_scratch(outer);
    const char *relative;
    if (unpacking_path(arena, unpacking, member->name, &relative, err) < 0)
        return -1;
    if (!relative || member->hardlink || !(S_ISREG(member->status.st_mode) || member->symlink))
        return 0;
    FS_PLACE(place);
    if (fs_locate(arena, path_join(arena, unpacking->target, relative), FS_NO_FOLLOW, &place, err) < 0)
        return -1;
    if (S_ISREG(member->status.st_mode))
        return fs_is_file(&place) ? content_differs(arena, reader, &place, err) : 1;
    const char *wanted = member->symlink;
    const char *present;
    if (unpacking_transform(arena, unpacking, true, &wanted, err) < 0 || fs_read_link(arena, &place, &present, err) < 0)
        return -1;
    return !text_equal(wanted, present);
}

int unpacking_differs(struct arena *arena, const struct unpacking *unpacking, struct err *err)
{
    AUTO_CLOSE int fd = source_open(arena, &unpacking->source, err);
    AUTO(archive_close) struct archive_reader *reader = NULL;
    if (fd < 0 ||
        archive_open(arena, fd, unpacking->shown_source, unpacking->kind, unpacking->password, &reader, err) < 0)
        return -1;
    struct archive_member member;
    int found;
    while ((found = archive_next(reader, &member, err)) > 0) {
        int differs = member_differs(arena, unpacking, reader, &member, err);
        if (differs != 0)
            return differs;
    }
    return found;
}
