/* The patterns of `include_pat` and `exclude_pat`. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* 1 when one of the patterns matches, else 0. A pattern is a glob, or a regular expression after "E@". */
int patterns_match(const struct value *patterns, const char *path, struct err *err);
