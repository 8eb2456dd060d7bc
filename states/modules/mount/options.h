/* What mount options mean, and how the kernel shows them. A `mount` is an entry of mounts_list. */
#pragma once

#include "common/base/value.h"

/* Of options that undo each other only the last, and with those that `user` and its kin imply. */
struct value *mount_options_in_effect(struct arena *arena, const struct value *options);
/* For two lists between commas. Their order counts only where it changes the meaning. */
bool mount_options_equal(struct arena *arena, const char *a, const char *b);

enum option_status {
    OPTION_IN_FORCE,
    OPTION_INVISIBLE,    /* the kernel never shows it */
    OPTION_NOT_SHOWN,    /* not in force, or else a default or shown in other words */
    OPTION_CONTRADICTED, /* surely not in force */
};

enum option_status mount_option_status(struct arena *arena, const struct value *mount, const char *option);
/* Whether it is what holds for any filesystem without being asked for, like `rw`. */
bool mount_option_is_default(const char *option);
/* What follows `key` and "=" in the last such option, or NULL. */
const char *mount_option_value(const struct value *options, const char *key);
