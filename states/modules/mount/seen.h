/*
 * Filesystems and their helpers show devices and options in words of their own, which no table can list. So pinch notes
 * how a mount looked after it was made, and knows it again by that look. A lost note costs one more mount.
 */
#pragma once

#include "states/modules/mount/mount.h"

enum seen_part {
    SEEN_DEVICE,
    SEEN_OPTIONS,
};

/* Whether mounting with these arguments has given a mount whose part looked like this one's. */
bool seen_before(struct job *job, struct arena *arena, const struct mount_args *args, const struct value *mount,
                 enum seen_part part);
void seen_note(struct job *job, struct arena *arena, const struct mount_args *args, const struct value *mount,
               enum seen_part part);
