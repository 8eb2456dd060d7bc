/* Giving a file new content, on any filesystem. docs/filesystems.md describes the methods. */
#pragma once

#include "common/fs/attributes.h"
#include "common/fs/content.h"

/* Old content up to this size waits in memory during a write in place; more waits in an unnamed file. */
#define FS_KEPT_IN_MEMORY_MAX ((size_t)4 << 20)

/*
 * Keeps owner, mode, ACL, xattrs and hard links, except as `wanted` says. A new file gets the umask's mode. After a
 * failure the old content is there and no other file is. A link at `place` is itself replaced.
 */
int fs_replace(struct arena *arena, const struct fs_place *place, const struct fs_content *content,
               const struct fs_attributes *wanted, struct err *err);

/* The method of last resort, for an existing regular file. fs_replace chooses it when it must. */
int fs_overwrite(struct arena *arena, const struct fs_place *place, const struct fs_content *content,
                 const struct fs_attributes *wanted, struct err *err);

/* The first half of fs_replace: makes the complete new file under `name`, beside the place. */
int fs_stage(struct arena *arena, const struct fs_place *place, const char *name, const struct fs_content *content,
             const struct fs_attributes *wanted, bool *refused, struct err *err);

/* In procfs and its kin, a write is a request to the kernel, which shows the outcome in words of its own. */
bool fs_is_kernel_setting(const struct fs_place *place);
/* For after a write in place, which clears set-id bits and file capabilities. */
int fs_dress_again(struct arena *arena, const struct fs_place *place, const struct fs_attributes *attributes,
                   const struct value *xattrs, struct err *err);

/* A hidden name that nothing else has. */
const char *fs_temporary_name(struct arena *arena);
/* An open file without a name, outside memory, for the length of an operation. */
int fs_open_spool(struct err *err);

/* Whether an errno says that the filesystem does not do this, rather than that it tried and failed. */
bool fs_is_refusal(int errnum);
