/* A line of words between blanks, as in fstab and hosts, that keeps its spacing when words change. */
#pragma once

#include "common/base/value.h"

struct columns {
    struct value *words;
    struct value *gaps; /* the blanks before each word */
    const char *rest;   /* the blanks after the last word, and a comment */
};

/* The words are those of the first `length` bytes. */
struct columns columns_split(struct arena *arena, const char *line, size_t length);
const char *columns_join(const struct columns *columns);

/* An index just past the end adds a word. */
void columns_set(struct columns *columns, size_t index, const char *word);
/* The next word moves into its place. */
void columns_remove(struct columns *columns, size_t index);
