/* Values as Python prints them. */
#pragma once

#include "common/base/buf.h"
#include "common/base/value.h"

/* repr(): strings are quoted. */
void buf_add_repr(struct buf *out, const struct value *value);
const char *value_repr(struct arena *arena, const struct value *value);

/* str(): a string is itself, all else is its repr. */
void buf_add_str(struct buf *out, const struct value *value);
const char *value_str(struct arena *arena, const struct value *value);

/*
 * For an argument that wants text. Like str(), except that what YAML took for a number, or for a boolean other than
 * true and false, stays as the user wrote it: 1.10, 010, yes.
 */
const char *value_as_written(struct arena *arena, const struct value *value);

/* The shortest text that reads back as the same number: 1.0, 0.1, 1e+16, inf, nan. */
void buf_add_float(struct buf *out, double real);
