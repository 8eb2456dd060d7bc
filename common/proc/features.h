/* Which parts of the sandbox this host has, found by trying them. */
#pragma once

#include "common/base/arena.h"

#define SANDBOX_FEATURE_COUNT 6

struct sandbox_feature {
    const char *name;
    bool available;
    const char *detail; /* how it is provided, or why it is not and what follows from that */
    const char *remedy; /* NULL when it is available */
};

void sandbox_features(struct arena *arena, struct sandbox_feature ret[static SANDBOX_FEATURE_COUNT]);
