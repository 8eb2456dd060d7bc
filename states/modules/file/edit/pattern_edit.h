/* Searching a file by regular expression. */
#pragma once

#include "common/text/regex.h"
#include "states/kit/edit/document.h"

/* The flags to read a file with, so that a pattern about carriage returns gets to see them. `text` may be NULL. */
unsigned pattern_document_flags(const char *text);

/* For the whole text: a pattern of bytes, unless the document has an encoding. `flags` are Python's, or NULL. */
int pattern_compile(struct document *document, const char *pattern, const struct value *flags, unsigned more_flags,
                    struct regex **ret, struct err *err);

/* Each gives 1 for a match, 0 for none and -1 for an error. */
int pattern_search(struct document *document, const char *pattern, const struct value *flags, unsigned more_flags,
                   struct err *err);
int pattern_matches_line(struct document *document, struct regex *regex, enum regex_anchor anchor, size_t index,
                         struct err *err);
