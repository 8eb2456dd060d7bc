/* What is at a path, and the form in which a journal stores that. docs/undo.md describes the form. */
#pragma once

#include "common/fs/attributes.h"

/* A larger file is known by its size and time, without a digest. */
#define SNAPSHOT_DIGEST_SIZE_MAX ((int64_t)64 << 20)

/* All zero for nothing. */
struct snapshot {
    mode_t mode;
    uid_t uid;
    gid_t gid;
    int flags;
    struct timespec times[2];               /* access, then modification */
    int64_t size, inode, filesystem, links; /* of a regular file */
    int64_t device;
    const char *sha256, *target; /* these three may be NULL */
    struct value *xattrs;
};

/* Leaves out what cannot be read. Without `whole`, a file's content is not looked at. */
struct snapshot snapshot_take(struct arena *arena, const struct fs_place *place, bool whole);
/* Of a path without links in it. What has come to lie behind a link counts as absent. */
int snapshot_at(struct arena *arena, const char *real, bool whole, struct snapshot *ret, struct err *err);
struct snapshot snapshot_copy(struct arena *arena, const struct snapshot *snapshot);

struct value *snapshot_encode(struct arena *arena, const struct snapshot *snapshot);
/* Reads the form of any version, and borrows from `stored`. */
struct snapshot snapshot_decode(const struct value *stored);

/* Compares type, owner, mode, xattrs, flags and a link's target, and with `whole` the content. */
bool snapshot_equal(const struct snapshot *a, const struct snapshot *b, bool whole);
/* False unless both are regular files. */
bool snapshot_same_content(const struct snapshot *a, const struct snapshot *b);
bool snapshot_same_time(const struct snapshot *a, const struct snapshot *b);

/* S_IFREG and so on; 0 for nothing. */
mode_t snapshot_type(const struct snapshot *snapshot);
struct fs_attributes snapshot_attributes(const struct snapshot *snapshot);
/* As fs_set_xattrs takes them. */
struct value *snapshot_xattrs(struct arena *arena, const struct snapshot *snapshot);
