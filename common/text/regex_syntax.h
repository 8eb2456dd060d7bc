/* Rewriting a pattern of Python's `re` so that PCRE2 reads it the same way. */
#pragma once

#include "common/text/regex.h"

/* Adds the flags that the pattern sets for itself to `*flags`. */
int regex_translate(struct buf *out, const char *pattern, unsigned *flags, struct err *err);

/* Only an ASCII letter after a backslash must have a meaning. */
bool regex_is_escape_letter(char character);
