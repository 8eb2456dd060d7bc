/* What the editing states have in common. */
#pragma once

#include "states/edit/document.h"

/* document_read, with Salt's words for a file that is missing. */
int edit_open(struct plan *plan, const char *path, unsigned flags, struct document **ret, struct err *err);

/* For a file about to be created: plans its folder with `makedirs`, and otherwise fails unless the folder is there. */
int edit_plan_parent(struct plan *plan, const char *path, bool makedirs, struct err *err);

/* The diff, or Salt's stand-in when the file is not text. */
struct value *edit_shown_diff(struct document *document, struct value *(*make_diff)(struct document *));
