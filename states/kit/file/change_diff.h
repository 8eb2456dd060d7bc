/* How a change of content is shown. */
#pragma once

#include "common/base/value.h"
#include "common/fs/content.h"

/* Of each side. Larger files are replaced without a diff. */
#define CHANGE_DIFF_SIZE_MAX ((size_t)4 << 20)

/* A unified diff, or a sentence where a side is binary or large. The names head the diff, and may be empty. */
int change_diff(struct arena *arena, const struct fs_content *old, const struct fs_content *new, const char *old_name,
                const char *new_name, struct value **ret, struct err *err);

struct diff_tolerance {
    bool ordering;
    bool whitespace;
    struct value *comment_characters; /* a list, or NULL */
};

/* Whether the diff only moves lines, or changes what `tolerance` passes over. False when it passes over nothing. */
bool change_is_cosmetic(struct arena *arena, const struct value *diff, const struct diff_tolerance *tolerance);
