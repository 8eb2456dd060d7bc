/*
 * Writing back a file that was read and changed. Whatever computes a file from its own content saves it here, or
 * through a document. Then jobs take turns, and the state or function starts over if the file has changed meanwhile.
 */
#pragma once

#include "common/fs/attributes.h"
#include "states/host/host.h"

struct host_edit {
    const char *path;
    unsigned flags;          /* for fs_locate */
    const struct value *old; /* the bytes that were read; NULL for a file that was missing */
    const struct value *new;
    const struct fs_attributes *wanted; /* may be NULL */
};

/* Optional, before reading, for a caller that cannot start over. */
int host_edit_take_turn(struct host *host, const char *path, struct err *err);
/* Optional, before a backup: takes the turn, and fails early if the edit is outdated. */
int host_edit_begin(struct host *host, const struct host_edit *edit, struct err *err);
int host_edit_file(struct host *host, const struct host_edit *edit, struct err *err);

/* Removes a file of which an edit has left nothing. */
int host_edit_remove(struct host *host, const char *path, const struct value *old, struct err *err);

/* As host_write_content, except that a file which another process has open for writing keeps its inode. */
int host_rewrite_content(struct host *host, const char *path, unsigned flags, const struct fs_content *content,
                         const struct fs_attributes *wanted, struct err *err);
