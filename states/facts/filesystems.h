/* The mounted filesystems and their sizes, found without hanging on one that is dead. */
#pragma once

#include <limits.h>
#include <sys/statvfs.h>
#include <sys/types.h>

#include "common/base/err.h"
#include "common/base/value.h"

struct filesystem {
    char path[PATH_MAX];
    struct statvfs space;
    dev_t device;
    bool answered;
};

/* Mount point to [source, type]. A mount hides an earlier one at the same place. */
int filesystems_list(struct arena *arena, struct value **ret, struct err *err);

/* False when it cannot be measured. One that does not answer in time also gets a warning. */
bool filesystem_measure(const char *path, struct filesystem *ret);
