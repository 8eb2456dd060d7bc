/*
 * Changing a file that other programs may write too, without losing what they write. docs/filesystems.md describes
 * the methods.
 */
#pragma once

#include "common/fs/attributes.h"

struct fs_edit {
    const struct value *old; /* what was read; a missing file counts as empty */
    const struct value *new;
    struct fs_attributes wanted;
    bool may_grow; /* lines that were added after `old` stay after `new`, and are no reason to give up */
};

/* What the functions here return, besides -1. */
enum {
    FS_EDIT_OK,
    FS_EDIT_OUTDATED, /* the file does not hold `old`, and stays as it is */
    FS_EDIT_REFUSED,  /* between the methods only: this one is not possible here, and nothing has changed */
};

/* Whether the edit still fits the file. */
int fs_edit_check(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit, struct err *err);

/* As fs_replace, but it checks once more as the content changes. */
int fs_edit(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit, struct err *err);

/* The method that keeps the inode. fs_edit chooses it when it must. */
int fs_edit_in_place(struct arena *arena, const struct fs_place *place, const struct fs_edit *edit, struct err *err);

/* For the methods: fs_edit_check on an open file, from its position. `*length` is how much the file holds. */
int fs_edit_check_fd(struct arena *arena, int fd, const char *path, const struct fs_edit *edit, size_t *length,
                     struct err *err);
bool fs_edit_only_appends(const struct fs_edit *edit);
