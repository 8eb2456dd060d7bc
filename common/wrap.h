#pragma once

#include "common/value.h"

/* The lines of Python's textwrap.wrap, of at most `width` characters. `width` is above 0. */
struct value *text_wrap(struct arena *arena, const char *text, size_t width);
