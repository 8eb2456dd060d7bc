/* Salt's typing of a job's arguments, for the command line and for published jobs. */
#pragma once

#include "common/value.h"

/*
 * Splits `arg` into positional and keyword arguments. Keywords come as "key=value" strings or as a dict marked
 * __kwarg__. With `raw`, as for the few functions that want their text untouched, values are not read as YAML.
 */
void arguments_parse(struct arena *arena, const struct value *arg, bool raw, struct value **positional,
                     struct value **keywords);
