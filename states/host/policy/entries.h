/* Whether an entry of a list that guards something can be what its writer meant. Errors name the entry and the cause.
 */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* It must be text, without the characters that web pages and word processors put in. The others check this too. */
int entry_check_text(const struct value *entry, struct err *err);

/* For a file that did not parse as it should: adds to the error where it holds such a character. Returns -1. */
int entries_explain_failure(const struct value *file, struct err *err);

/* Whether one character was added, lost, changed or swapped with the next. */
bool entry_is_slip_of(const char *typed, const char *meant);

/* A misspelt name lets through what a list should deny, while a list that allows fails by itself and safely. */
enum entry_effect {
    ENTRY_ALLOWS,
    ENTRY_DENIES,
};

/* Judges a glob over the names of functions and states, which the policy itself does not know. */
typedef int function_glob_check(const struct value *opts, const struct value *entry, enum entry_effect effect,
                                struct err *err);

/* An absolute path or glob. */
int entry_check_path(const struct value *entry, struct err *err);
/* A glob over free text, such as command lines. */
int entry_check_glob(const struct value *entry, struct err *err);
