/*
 * Unified diffs with three lines of context. Lines are paired by the Ratcliff-Obershelp rule (the longest common run
 * first), which gives the same hunks as Python's difflib. As there, a last line without an end gets no marker.
 */
#pragma once

#include "common/base/value.h"

/* Past this many comparisons, what is still unpaired shows as replaced: a longer diff, and still a true one. */
#define DIFF_WORK_MAX 100000000

/* The lines of a text, each with its LF. */
struct value *diff_split_lines(struct arena *arena, const char *text, size_t length);

/* The diff's lines; none when the lists are equal. The names go after "--- " and "+++ ", and may be empty. */
struct value *diff_lines(struct arena *arena, const struct value *old_lines, const struct value *new_lines,
                         const char *old_name, const char *new_name);

/* The diff of two strings as one string, with U+FFFD for bytes that are not UTF-8. */
struct value *diff_texts(struct arena *arena, const struct value *old_text, const struct value *new_text,
                         const char *old_name, const char *new_name);
