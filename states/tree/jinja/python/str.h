/*
 * Python's str, on values. Positions count characters, or bytes in a V_BYTES. A result has the type and flavor of the
 * subject. Nothing here can fail.
 */
#pragma once

#include <string.h>

#include "common/base/buf.h"
#include "common/base/value.h"

bool character_is_space(uint32_t character);
bool character_is_letter(uint32_t character);
bool character_is_digit(uint32_t character);
/* A letter, a digit or an underscore. */
bool character_is_word(uint32_t character);
bool character_is_upper(uint32_t character);
bool character_is_lower(uint32_t character);

/* In bytes. */
size_t str_leading_space(const char *text, size_t length);
size_t str_trailing_space(const char *text, size_t length);

/* The character at the byte `*offset`, which moves past it. */
uint32_t str_next(const struct value *string, size_t *offset);
size_t str_length(const struct value *string);
/* The byte at which a character starts; the end for a position past it. */
size_t str_offset(const struct value *string, size_t position);
/* The number of characters before a byte. */
size_t str_position(const struct value *string, size_t offset);

/* The content of `out`, as the same kind of string as `model`. */
struct value *str_like(const struct value *model, const struct buf *out);
/* From one byte to another. */
struct value *str_part(struct arena *arena, const struct value *string, size_t start, size_t end);
struct value *str_characters(struct arena *arena, const struct value *string);

enum str_side {
    SIDE_LEFT = 1,
    SIDE_RIGHT = 2,
    SIDE_BOTH = SIDE_LEFT | SIDE_RIGHT,
};

/* The byte at which `wanted` is first found between two bytes, when looking from one side; -1 for nowhere. */
int64_t str_find(const struct value *string, const struct value *wanted, size_t start, size_t end, enum str_side from);

/* `characters` and `separator` are null for whitespace. A negative `limit` is none. */
struct value *str_strip(struct arena *arena, const struct value *string, const struct value *characters,
                        enum str_side side);
struct value *str_split(struct arena *arena, const struct value *string, const struct value *separator, int64_t limit,
                        enum str_side from);
struct value *str_lines(struct arena *arena, const struct value *string, bool keep_ends);
struct value *str_replace(struct arena *arena, const struct value *string, const struct value *old,
                          const struct value *replacement, int64_t limit);
/* How often `wanted` occurs between two bytes, without overlap. */
size_t str_count(const struct value *string, const struct value *wanted, size_t start, size_t end);
/* `side` says where the filling goes. */
struct value *str_pad(struct arena *arena, const struct value *string, int64_t width, const char *fill,
                      enum str_side side);

enum str_case {
    CASE_LOWER,
    CASE_UPPER,
    CASE_FOLDED,
    CASE_SWAPPED,
    CASE_CAPITALIZED,
    CASE_TITLE,    /* a word is a run of letters */
    CASE_HEADLINE, /* a word follows whitespace, a hyphen or an opening bracket */
};

struct value *str_recase(struct arena *arena, const struct value *string, enum str_case wanted);
/* For CASE_LOWER, CASE_UPPER and CASE_TITLE. It takes at least one letter. */
bool str_has_case(const struct value *string, enum str_case wanted);

/* The string as Markup, with HTML's special characters replaced. */
struct value *str_escape(struct arena *arena, const struct value *string);
struct value *str_with_flavor(struct arena *arena, const struct value *string, enum value_flavor flavor);

enum number_reading {
    NUMBER_READ,
    NUMBER_MALFORMED,
    NUMBER_TOO_LARGE,
};

/* As int() and float() read text. A `base` of 0 is taken from the prefix. */
enum number_reading str_to_int(struct arena *arena, const struct value *string, int base, int64_t *ret);
bool str_to_float(struct arena *arena, const struct value *string, double *ret);
