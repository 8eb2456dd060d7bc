/* Reading an exact number of bytes at an offset of a file. */
#include "common/base/binary.h"

#include <errno.h>
#include <unistd.h>

const unsigned char *binary_read_at(struct arena *arena, int fd, off_t start, size_t length)
{
    unsigned char *bytes = arena_zero(arena, length + 1);
    for (size_t filled = 0; filled < length;) {
        ssize_t count = TEMP_FAILURE_RETRY(pread(fd, bytes + filled, length - filled, start + (off_t)filled));
        if (count <= 0)
            return NULL;
        filled += (size_t)count;
    }
    return bytes;
}
