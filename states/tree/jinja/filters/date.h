/* What a template can ask of a time in the master's pillar, as of Python's datetime. */
#pragma once

#include "states/tree/jinja/python/object.h"

extern const struct builtin time_methods[];

/* The year, month, day, hour, minute, second or microsecond; NULL for any other name. */
struct value *time_field(struct arena *arena, const struct value *time, const char *name);
