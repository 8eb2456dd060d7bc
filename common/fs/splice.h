/* Moving the bytes of an open file from an edit's old content to its new, and keeping what others append meanwhile. */
#pragma once

#include "common/fs/edit.h"

/*
 * The part of the file that has been changed. Putting `was` in its place takes the change back, at any stage. It lies
 * in shared memory, so that the job can do that if the process that writes is killed.
 */
struct fs_span {
    off_t start;
    size_t length, was_length, capacity;
    size_t appending; /* while bytes are on their way to the end: their number, and `was` has a copy */
    char was[];
};

struct fs_splicing {
    struct arena *arena;
    int fd;
    const char *path;
    struct fs_span *changed;
    bool alone; /* no other process has it open, or can open it */
};

/* An empty span with room for this edit, or NULL. */
struct fs_span *fs_span_new(const struct fs_edit *edit, const char *path, struct err *err);
void fs_span_free(struct fs_span *span);
DEFINE_CLEANUP(struct fs_span *, fs_span_free);

/* The file starts with the old content. It is open for reading and writing, with O_APPEND if the edit only appends. */
int fs_splice(struct fs_splicing *file, const struct fs_edit *edit, struct err *err);
/* Takes back all or a part of an earlier fs_splice. `file` is opened anew, with an empty span of its own. */
int fs_splice_back(struct fs_splicing *file, const struct fs_span *changed, struct err *err);
