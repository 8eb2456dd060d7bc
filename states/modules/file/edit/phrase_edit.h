/* Whether a file already holds the lines that file.append or file.prepend would add. */
#pragma once

#include "common/base/value.h"

struct phrase_index {
    struct arena *arena;
    const struct value *text;
    struct value *starts; /* by a line without its whitespace, the offsets of such lines */
};

struct phrase_index phrase_index(struct arena *arena, const struct value *text);

/* True when whole lines of the text consist of the words of `phrase`, whatever whitespace stands between the words. */
bool phrase_is_present(const struct phrase_index *index, const struct value *phrase);

/* True when whole lines of `text` are the phrase or, since Salt reads it as a pattern, something that it matches. */
bool phrase_is_present_exactly(struct arena *arena, const struct value *text, const struct value *phrase);
