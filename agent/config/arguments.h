/* Salt's typing of a job's arguments, for the command line and for published jobs. */
#pragma once

#include "common/base/value.h"

/* One word as YAML, where that is clearly meant: 1, true, [a, b], {a: b}. Anything else stays text. */
struct value *argument_type(struct arena *arena, const char *word);

/*
 * The words of a command line as a job's `arg`: typed, with the keywords in a last dict marked __kwarg__. Keywords
 * named in `verbatim`, which may be NULL, stay text.
 */
struct value *arguments_from_words(struct arena *arena, const struct value *words, const struct value *verbatim);

/*
 * Splits a job's `arg` into positional and keyword arguments. Keywords come as a dict marked __kwarg__, and
 * with `words` also as "key=value" strings, whose values are typed. Positional arguments were typed by their sender.
 */
void arguments_parse(struct arena *arena, const struct value *arg, bool words, struct value **positional,
                     struct value **keywords);
