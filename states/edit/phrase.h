/* Whether a file already holds the lines that file.append or file.prepend would add. */
#pragma once

#include "common/value.h"

/* True when whole lines of `text` consist of the words of `phrase`, whatever whitespace stands between the words. */
bool phrase_is_present(struct arena *arena, const struct value *text, const struct value *phrase);

/* True when `text` holds the phrase byte for byte or, since Salt reads it as a pattern, something that it matches. */
bool phrase_is_present_exactly(struct arena *arena, const struct value *text, const struct value *phrase);
