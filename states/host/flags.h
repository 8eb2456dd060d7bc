/* The flags of chattr(1), by their letters. */
#pragma once

#include "common/base/err.h"

int flags_from_letters(const char *letters, int *ret, struct err *err);
/* In lsattr's order. Flags that have no letter here are left out. */
const char *flags_to_letters(struct arena *arena, int flags);

/* `present` with exactly the `wanted` ones of the flags that a user may choose. */
int flags_replace(int present, int wanted);
