/* What the editing states and their functions have in common. */
#pragma once

#include "states/core/function.h"
#include "states/kit/edit/document.h"

/* document_read_encoded, with Salt's words for a file that is missing. */
int edit_open(struct plan *plan, const char *path, unsigned flags, const char *encoding, struct document **ret,
              struct err *err);

/* The diff, or Salt's stand-in when the file is not text. */
struct value *edit_shown_diff(struct document *document, struct value *(*make_diff)(struct document *));

/* How an edit ends. */
struct edit_ending {
    const char *backup_suffix;
    bool show_changes; /* without it, True or False stands for the diff */
    bool dry_run;      /* a function's argument of that name */
};

/* Plans to save the document if it changed, in the words of file.line, file.replace and file.blockreplace. */
int edit_plan_ending(struct plan *plan, struct document *document, const struct edit_ending *ending);
/* Saves it now if it changed, and gives the function's result. */
int edit_end_call(struct call *call, struct document *document, const struct edit_ending *ending, struct value **ret,
                  struct err *err);
