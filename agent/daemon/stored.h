/* What the spool and the job records share: versioned MessagePack files whose lock says that a process has them. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

#define STORED_VERSION 1

/* Under <cachedir>/pinch. */
const char *stored_path(struct arena *arena, const struct value *opts, const char *name);
/* Sorted, without files that are still being written. A folder that cannot be read is empty. */
struct value *stored_names(struct arena *arena, const char *folder);

/* {version, KEY: content} */
struct value *stored_encode(struct arena *arena, const char *key, struct value *content);
/* The file is whole and locked from the moment that it has its name. `ret` holds the lock. */
int stored_save_locked(const char *path, const struct value *bytes, bool durable, int *ret, struct err *err);

int stored_open(const char *path);
/* False when another process holds the lock, or has removed the file. */
bool stored_lock(int fd);
/* NULL when the file is garbled or of an unknown version. */
struct value *stored_read(struct arena *arena, int fd, const char *path);
