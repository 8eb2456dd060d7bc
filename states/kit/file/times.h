/* The `atime` and `mtime` arguments. */
#pragma once

#include <sys/stat.h>

#include "states/core/params.h"

struct times_args {
    struct value *atime;
    struct value *mtime;
};

extern const struct param times_params[2];

/* As utimensat takes them. One that is not given is now. */
int times_parse(const struct times_args *args, struct timespec ret[2], struct err *err);
/* Whether at least one was given, and the file has those that were. */
bool times_are_met(const struct timespec times[2], const struct stat *status);
