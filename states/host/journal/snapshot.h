/* What is at a path, as a dict that can be stored: null for nothing. docs/undo.md lists the keys. */
#pragma once

#include "common/fs/attributes.h"

/* A larger file is known by its size and time, without a digest. */
#define SNAPSHOT_DIGEST_SIZE_MAX ((int64_t)64 << 20)

/* Leaves out what cannot be read. Without `whole`, a file's content is not looked at. */
struct value *snapshot_take(struct arena *arena, const struct fs_place *place, bool whole);
/* Of a path without links in it. What has come to lie behind a link counts as absent. */
int snapshot_at(struct arena *arena, const char *real, bool whole, struct value **ret, struct err *err);

/* Compares type, owner, mode, xattrs, flags and a link's target, and with `whole` the content. */
bool snapshot_equal(const struct value *a, const struct value *b, bool whole);
bool snapshot_same_time(const struct value *a, const struct value *b);

/* S_IFREG and so on; 0 for nothing. */
mode_t snapshot_type(const struct value *snapshot);
struct fs_attributes snapshot_attributes(const struct value *snapshot);
void snapshot_times(const struct value *snapshot, struct timespec ret[2]);
/* As fs_set_xattrs takes them. */
struct value *snapshot_xattrs(struct arena *arena, const struct value *snapshot);
