/* Breaking text into lines of a given width. */
#pragma once

#include "common/base/value.h"

struct wrapping {
    size_t width; /* in characters, above 0 */
    bool keeps_long_words;
    bool keeps_hyphenated_words;
};

/* The lines of Python's textwrap.wrap, with whitespace left as it is. */
struct value *text_wrap_as(struct arena *arena, const char *text, const struct wrapping *wrapping);

/* The same with its defaults, where all whitespace becomes spaces. */
struct value *text_wrap(struct arena *arena, const char *text, size_t width);
