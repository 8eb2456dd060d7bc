/*
 * Finding a path once, safely. A place holds its folder open, so nothing that happens to the path afterwards can
 * redirect the work. A link that another user owns is followed only to where that user could write anyway.
 */
#pragma once

#include <sys/stat.h>

#include "common/base/err.h"
#include "common/base/value.h"
#include "common/fs/content.h"

#define FS_LINKS_MAX 40
#define FS_DEPTH_MAX 256

enum fs_locate_flags {
    FS_FOLLOW = 0,
    FS_NO_FOLLOW = 1 << 0,  /* a link at the end of the path is itself the place */
    FS_FOR_SOURCE = 1 << 1, /* only to be read: it is enough that a link's owner could read it too */
    FS_LITERAL = 1 << 2,    /* no link is followed: one on the way blocks it, as a file would */
};

struct fs_place {
    int folder;       /* O_PATH */
    const char *name; /* in `folder` */
    const char *path; /* as it was asked for, for messages */
    const char *real; /* absolute and normal, without links */
    bool exists;
    struct stat status;
    /* ENOENT or ENOTDIR when a folder on the way is lacking; `folder` and `name` then stand for that one. */
    int blocked;
    /* Reached through another user's link, and not that user's own: its owner and mode must stay. */
    bool borrowed;
};

void fs_place_close(struct fs_place *place);
#define FS_PLACE(variable) __attribute__((cleanup(fs_place_close))) struct fs_place variable = { .folder = -1 }

/* Absence is an answer, not an error. */
int fs_locate(struct arena *arena, const char *path, unsigned flags, struct fs_place *ret, struct err *err);
/* An entry of the folder at `parent`. Follows no link. */
int fs_locate_child(struct arena *arena, const struct fs_place *parent, const char *name, struct fs_place *ret,
                    struct err *err);
/* Looks again, after a change. */
int fs_refresh(struct fs_place *place, struct err *err);

/* For a look that changes nothing and reads no content, so any link may be followed. False when there is no answer. */
bool fs_peek(const char *path, unsigned flags, struct stat *ret);
bool fs_peek_type(const char *path, mode_t type);

/* Refuses a file of several names when this one lies in the folder of a user who may not write the file. */
int fs_check_hard_link(const struct fs_place *place, struct err *err);
/* Whether the kernel keeps users from making such names. */
bool fs_hard_links_are_protected(void);

static inline bool fs_is_file(const struct fs_place *place)
{
    return place->exists && S_ISREG(place->status.st_mode);
}

static inline bool fs_is_folder(const struct fs_place *place)
{
    return place->exists && S_ISDIR(place->status.st_mode);
}

static inline bool fs_is_link(const struct fs_place *place)
{
    return place->exists && S_ISLNK(place->status.st_mode);
}

static inline bool fs_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Each fails in the words of `op`: when the place's folder is lacking; when nothing is there. */
int fs_need_folder(const struct fs_place *place, const char *op, struct err *err);
int fs_need_existing(const struct fs_place *place, const char *op, struct err *err);

/* Opens a regular file and returns the descriptor. Anything else is refused, so a FIFO cannot hold up a run. */
int fs_open(const struct fs_place *place, int flags, struct err *err);
int fs_read_place(struct arena *arena, const struct fs_place *place, size_t limit, struct value **ret, struct err *err);
/* Whether the file has exactly this content. */
int fs_holds(const struct fs_place *place, const struct fs_content *content, bool *ret, struct err *err);
/* `type` is as digest_start takes it. */
int fs_digest(struct arena *arena, const struct fs_place *place, const char *type, const char **ret, struct err *err);
int fs_read_link(struct arena *arena, const struct fs_place *place, const char **ret, struct err *err);
int fs_list_place(struct arena *arena, const struct fs_place *place, struct value **ret, struct err *err);

/* Returned by `enter` to pass over what a folder holds. */
#define FS_SKIP 1

struct fs_visitor {
    /* Either may be NULL. `leave` comes after a folder's entries. `relative` is the path below the top. */
    int (*enter)(void *context, const struct fs_place *place, const char *relative, struct err *err);
    int (*leave)(void *context, const struct fs_place *place, const char *relative, struct err *err);
    void *context;
};

/* Visits all below a folder in sorted order, following no link. A place's text lasts only for its visit. */
int fs_walk(struct arena *arena, const struct fs_place *top, const struct fs_visitor *visitor, struct err *err);
