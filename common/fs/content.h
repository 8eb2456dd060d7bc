/* The content of a file, in memory or streamed from another file, so that size does not matter. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

#define FS_CHUNK_SIZE ((size_t)128 << 10)

struct fs_content {
    const void *bytes; /* NULL for a file */
    size_t length;
    int fd; /* borrowed; each use reads it from its start */
    const char *path;
};

static inline struct fs_content fs_content_bytes(const void *bytes, size_t length)
{
    return (struct fs_content){ .bytes = bytes ? bytes : "", .length = length, .fd = -1 };
}

static inline struct fs_content fs_content_file(int fd, const char *path)
{
    return (struct fs_content){ .fd = fd, .path = path };
}

/* Returns 0 to go on, more to stop, or -1. */
typedef int fs_chunk_handler(void *context, const void *bytes, size_t length, struct err *err);
/* Hands over all of the content in order. Returns the handler's last answer. */
int fs_content_each(const struct fs_content *content, fs_chunk_handler *handler, void *context, struct err *err);

/* Writes it at the descriptor's position. `length` may be NULL. */
int fs_content_write(const struct fs_content *content, int fd, const char *path, uint64_t *length, struct err *err);

/* Whether all that is left to read from `fd` is exactly the content. */
int fs_content_equal(const struct fs_content *content, int fd, const char *path, bool *ret, struct err *err);
