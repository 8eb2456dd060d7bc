/* Shell-style patterns as Python's fnmatch reads them: * crosses slashes, and there is no escape character. */
#pragma once

#include <stdbool.h>

bool glob_match(const char *pattern, const char *text);

/* Whether the text holds any of * ? [ */
bool glob_has_wildcards(const char *text);
