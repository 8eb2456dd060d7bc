/* Checking the given settings against the table, and acting on those that pinch does not honour. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"
#include "states/job/settings.h"

/* The origin of a setting that a flag gave. */
#define ORIGIN_COMMAND_LINE "the command line"

/* The settings that were given, checked and typed, over the defaults. `origins` maps a setting to its file. */
int settings_resolve(struct arena *arena, const struct value *given, const struct value *origins, struct value **ret,
                     struct err *err);
/* NULL when it has none. */
struct value *setting_default(struct arena *arena, const struct setting *setting);

struct remarks {
    struct value *warnings;
    struct value *moot; /* names */
};

/* Acts on each setting that `origins` names and pinch does not honour. Work that must stop is noted in `opts`. */
int settings_check_support(struct value *opts, const struct value *origins, const struct remarks *remarks,
                           struct err *err);
