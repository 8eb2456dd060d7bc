/* Salt's lists that restrict something, such as disable_modules. One with a slip in it would guard nothing. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* For one file's `text` and the settings in it: finds an item that YAML has joined to the one above. */
int guards_check_layout(struct arena *arena, const char *text, const struct value *given, struct err *err);

/* For the entries of each list, and for keys that are nearly the name of one. `origins` maps a setting to its file. */
int guards_check(const struct value *opts, const struct value *origins, struct err *err);
