/* The secrets that this process knows, and finding them in text. Searching never allocates, so the log can do it. */
#pragma once

#include "common/base/value.h"

#define MASK_TEXT "**********"
/* A shorter secret counts only as a whole word. */
#define MASK_DISTINCT_LENGTH 6

/*
 * The two halves of mask_add (common/codec/mask_forms.h). The first is false for an empty or known secret. The second
 * takes a text to search for, which must not be empty, and may be called only after the first.
 */
bool mask_remember(const char *secret, size_t length);
void mask_add_form(const char *text, size_t length);

/* What mask_add was given, for another process to add. NULL while there is nothing to mask. */
struct value *mask_secrets(void);

/* Whether the text, such as a key or a line, has a word for a password, secret, token or private key. */
bool mask_names_secret(const char *text, size_t length);
/* Whether the text is so short or common that it occurs anywhere by chance. */
bool mask_is_ordinary(const char *text, size_t length);

struct mask_search {
    const char *text;
    size_t length;
    bool is_cut;       /* the text may end within a secret */
    size_t start, end; /* of the latest find */
};

/* Finds the next secret. Those that overlap are one find. */
bool mask_next(struct mask_search *search);
