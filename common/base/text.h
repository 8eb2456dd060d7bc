/* Small jobs on C strings. Lists are values of strings. */
#pragma once

#include <string.h>

#include "common/base/value.h"

#define TEXT_WHITESPACE " \t\n\r\v\f"

/* Either may be NULL, which equals only NULL. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static inline bool text_is_empty(const char *text)
{
    return !text || !*text;
}

/* What follows `prefix`, or NULL when the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

char *text_strip(struct arena *arena, const char *text);
char *text_strip_end(struct arena *arena, const char *text);
/* ASCII letters only. */
char *text_lower(struct arena *arena, const char *text);
/* `old` is not empty. */
const char *text_replace(struct arena *arena, const char *text, const char *old, const char *replacement);

/* At each `separator`, which is not empty, keeping empty parts. */
struct value *text_split(struct arena *arena, const char *text, const char *separator);
/* At runs of whitespace. */
struct value *text_words(struct arena *arena, const char *text);
/* Without their LF or CRLF. A last line needs no end. */
struct value *text_lines(struct arena *arena, const char *text, size_t length);
/* Lines of "name<separator>value" as a dict, both parts stripped. The last of a name counts. */
struct value *text_fields(struct arena *arena, const struct value *lines, char separator);
/* Items that are not strings are printed as Python's str() does. */
const char *text_join(struct arena *arena, const struct value *list, const char *separator);
/* The texts up to a NULL, end to end. Several times faster than a format, for what every state does. */
__attribute__((sentinel)) char *text_concat(struct arena *arena, ...);

/* The whole text must be the number, and the number must fit. */
bool text_to_int(const char *text, int base, int64_t *ret);
bool text_to_float(const char *text, double *ret);

const char *text_hex(struct arena *arena, const void *bytes, size_t length);

/* The candidate that `word` is most likely a misspelling of, or NULL when none is close. */
const char *text_nearest(const char *word, const struct value *candidates);

/* Judged by its start: it holds a NUL, or much of it is neither printable ASCII nor UTF-8. */
#define TEXT_SAMPLE_SIZE 512
bool text_looks_binary(const char *text, size_t length);
