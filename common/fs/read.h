/* Reading files on any filesystem: to the end, without mmap, and without trusting the size that stat gives. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* For files that are read whole. */
#define FS_READ_MAX ((size_t)256 << 20)

/* The content as a string value. More than `limit` bytes is an error; a missing file is ERR_MISSING. */
int fs_read_file(struct arena *arena, const char *path, size_t limit, struct value **ret, struct err *err);
int fs_read_fd(struct arena *arena, int fd, const char *path, size_t limit, struct value **ret, struct err *err);

/* The hash of a file, in hex. `type` is a name that digest_start knows. */
int fs_digest_file(struct arena *arena, const char *type, const char *path, const char **ret, struct err *err);

/* The names in a folder, sorted, without "." and "..". */
int fs_list_folder(struct arena *arena, const char *path, struct value **ret, struct err *err);
/* The same for `name` in the open folder `at`. `path` is for errors. */
int fs_list_folder_at(struct arena *arena, int at, const char *name, const char *path, struct value **ret,
                      struct err *err);

/* Fills the buffer, through short reads and EINTR. A count below `size` means that the file has ended. */
ssize_t fs_read_full(int fd, void *buffer, size_t size, const char *path, struct err *err);
