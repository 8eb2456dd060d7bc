/* The folders that a master leaves out of its listings in silence, for callers that remove what a listing lacks. */
#pragma once

#include "states/job/upstream.h"

#define UNREAD_FOLDER_CAUSE                                                                                            \
    "the master lists nothing in the folder that it would come from, though that is not empty. The master cannot "     \
    "read it, or ignores all that it holds"

/* Those at or below `top`, which is "" for the whole tree, as paths relative to it. Local roots have none. */
int upstream_unread_folders(struct upstream *upstream, struct arena *arena, const char *saltenv, const char *top,
                            struct value **ret, struct err *err);
