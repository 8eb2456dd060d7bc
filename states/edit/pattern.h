/* Searching a file and replacing in it by regular expression. */
#pragma once

#include "states/edit/document.h"
#include "states/params.h"

/* The flags to read a file with, so that a pattern about carriage returns gets to see them. `text` may be NULL. */
unsigned pattern_document_flags(const char *text);

/* 1 when the pattern occurs, 0 when not, -1 for an error. `flags` are Python's, by number or by name. */
int pattern_search(struct document *document, const char *pattern, const struct value *flags, unsigned more_flags,
                   struct err *err);
