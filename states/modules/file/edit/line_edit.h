/* The edits of file.line: one line placed, replaced or deleted. */
#pragma once

#include "states/kit/edit/document.h"

struct line_edit {
    const char *mode; /* insert, ensure, replace or delete */
    const char *content;
    const char *match, *before, *after; /* each a regular expression or a plain part of a line */
    const char *location;               /* start or end */
    bool indent;
};

/*
 * With `settle`, the result is one that the same edit leaves alone: a line that is there is not inserted again, and
 * all that repeated edits would replace or delete goes at once.
 */
int line_edit_apply(struct document *document, const struct line_edit *edit, bool settle, struct err *err);
