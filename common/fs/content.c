/* Writing and comparing content a chunk at a time. */
#include "common/fs/content.h"

#include <string.h>

#include "common/fs/private.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"

/* Syncing as it goes keeps each wait on a slow disk short, so that none looks like a dead mount. */
#define SYNC_INTERVAL ((uint64_t)64 << 20)

static ssize_t read_chunk(const struct fs_content *content, char chunk[static FS_CHUNK_SIZE], struct err *err)
{
    FS_WORKING_ON(content->path);
    return fs_read_full(content->fd, chunk, FS_CHUNK_SIZE, content->path, err);
}

int fs_content_each(const struct fs_content *content, fs_chunk_handler *handler, void *context, struct err *err)
{
    if (content->bytes)
        return handler(context, content->bytes, content->length, err);
    if (lseek(content->fd, 0, SEEK_SET) < 0 && errno != ESPIPE)
        return err_sys(err, errno, "seek", content->path);
    char chunk[FS_CHUNK_SIZE];
    ssize_t count;
    int answer;
    do {
        count = read_chunk(content, chunk, err);
        answer = count < 0 ? -1 : handler(context, chunk, (size_t)count, err);
    } while (answer == 0 && (size_t)count == sizeof chunk);
    return answer;
}

struct stream {
    int fd;
    const char *path;
    uint64_t length;
};

static int write_chunk(void *context, const void *bytes, size_t length, struct err *err)
{
    struct stream *stream = context;
    if (fs_write_all(stream->fd, bytes, length, stream->path, err) < 0)
        return -1;
    bool due = (stream->length + length) / SYNC_INTERVAL > stream->length / SYNC_INTERVAL;
    stream->length += length;
    return due ? fs_sync_change(stream->fd, stream->path, err) : 0;
}

int fs_content_write(const struct fs_content *content, int fd, const char *path, uint64_t *length, struct err *err)
{
    struct stream stream = { .fd = fd, .path = path };
    if (fs_content_each(content, write_chunk, &stream, err) < 0)
        return -1;
    if (length)
        *length = stream.length;
    return 0;
}

/* Answers 1 at the first difference. */
static int compare_chunk(void *context, const void *bytes, size_t length, struct err *err)
{
    const struct stream *stream = context;
    char chunk[FS_CHUNK_SIZE];
    for (size_t done = 0; done < length;) {
        size_t wanted = length - done < sizeof chunk ? length - done : sizeof chunk;
        ssize_t count = fs_read_full(stream->fd, chunk, wanted, stream->path, err);
        if (count < 0)
            return -1;
        if ((size_t)count != wanted || memcmp(chunk, (const char *)bytes + done, wanted) != 0)
            return 1;
        done += wanted;
    }
    return 0;
}

int fs_content_equal(const struct fs_content *content, int fd, const char *path, bool *ret, struct err *err)
{
    struct stream stream = { .fd = fd, .path = path };
    ssize_t difference = fs_content_each(content, compare_chunk, &stream, err);
    char beyond;
    if (difference == 0)
        difference = fs_read_full(fd, &beyond, 1, path, err);
    if (difference < 0)
        return -1;
    *ret = difference == 0;
    return 0;
}
