/* Python's `re` on PCRE2. Subjects are any bytes: characters where they are valid UTF-8, otherwise single bytes. */
#pragma once

#include "common/base/buf.h"
#include "common/base/err.h"
#include "common/base/value.h"

#define REGEX_STEPS_MAX 50000000 /* of backtracking, from one starting point */
#define REGEX_HEAP_KIB_MAX (256 * 1024)

/* Python's numbers. */
enum regex_flag {
    REGEX_IGNORECASE = 2,
    REGEX_LOCALE = 4,
    REGEX_MULTILINE = 8,
    REGEX_DOTALL = 16,
    REGEX_UNICODE = 32,
    REGEX_VERBOSE = 64,
    REGEX_ASCII = 256,
    REGEX_BYTES = 1 << 16, /* as a bytes pattern in Python: one byte is one character */
};

/* Lives in the arena, and needs no freeing. */
struct regex;

struct regex_span {
    size_t start, end; /* in bytes */
    bool matched;
};

/* A scan in progress, and its latest match. The next match with the same regex overwrites `groups`. */
struct regex_match {
    struct regex *regex;
    const char *subject;
    size_t length;
    const struct regex_span *groups; /* 0 is the whole match; NULL before the first */
    size_t position;
    bool after_empty, as_bytes;
};

/* From a number, a name such as "MULTILINE" or "i", or a list of those. NULL gives 0. */
int regex_flags(const struct value *names, unsigned *ret, struct err *err);

int regex_compile(struct arena *arena, const char *pattern, unsigned flags, struct regex **ret, struct err *err);
size_t regex_group_count(const struct regex *regex);

enum regex_anchor {
    REGEX_SEARCH,
    REGEX_MATCH, /* at the start */
    REGEX_FULLMATCH,
};

/* 1 for a match, 0 for none, -1 for an error. `ret` may be NULL. */
int regex_find(struct regex *regex, enum regex_anchor anchor, const char *subject, size_t length,
               struct regex_match *ret, struct err *err);
/* The same for one use of a pattern on a C string. */
int regex_test(const char *pattern, unsigned flags, enum regex_anchor anchor, const char *subject, struct err *err);

/* finditer: `struct regex_match match = regex_scan(...); while ((found = regex_next(&match, err)) > 0) ...` */
struct regex_match regex_scan(struct regex *regex, const char *subject, size_t length);
int regex_next(struct regex_match *match, struct err *err);

/* A string, or null for a group that took no part. */
struct value *regex_group(struct arena *arena, const struct regex_match *match, size_t group);

/*
 * re.subn: adds the result to `out`. `replacement` may hold \1, \g<name> and escapes such as \n. A `count` of 0
 * replaces all. `replaced` may be NULL.
 */
int regex_replace(struct buf *out, struct regex *regex, const char *replacement, const char *subject, size_t length,
                  size_t count, size_t *replaced, struct err *err);

const char *regex_escape(struct arena *arena, const char *text);
