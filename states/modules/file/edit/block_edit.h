/* The edit of file.blockreplace: the lines between two markers. */
#pragma once

#include "states/core/params.h"
#include "states/kit/edit/document.h"

struct block_edit {
    const char *marker_start;
    const char *marker_end;
    const char *content;
    /* Whether the end marker gets a line of its own. Unset: unless the content ends in a newline. */
    struct optional_bool append_newline;
    /* Where the block goes when the file has none. */
    bool append_if_not_found;
    bool prepend_if_not_found;
    const char *insert_before_match;
    const char *insert_after_match;
};

int block_edit_apply(struct document *document, const struct block_edit *edit, struct err *err);
