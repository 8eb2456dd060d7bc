/* Comparing the copy with the host, once nothing runs in it any more. */
#pragma once

#include "common/base/err.h"
#include "states/rehearse/groups.h"

/* Past these, a change is listed without its diff. */
#define CHANGES_DIFF_FILE_MAX ((size_t)512 << 10)
#define CHANGES_DIFF_TOTAL_MAX ((size_t)16 << 20)

struct changes {
    struct arena *arena;
    const char *cache_folder;           /* the minion's */
    const struct value *named, *secret; /* dicts of paths: never folded, and never shown */
    struct survey *survey;              /* when set, it is filled in place of `files` */
    const struct value *grouped;        /* a dict of the paths to leave out */

    struct value *files;  /* path to what happened to it */
    struct value *folded; /* paths of locks, logs and caches */
    size_t diff_total;
};

/* Adds the changes on one mount, whose number on the `stage` is `number`. */
int changes_find(struct changes *changes, int stage, const char *point, size_t number, struct err *err);
