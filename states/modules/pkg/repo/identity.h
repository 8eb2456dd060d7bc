/*
 * When two sources are the same to apt. An entry is one type, address, suite and component, for some architectures.
 * All entries of an address and suite share a Release file, and apt refuses to run unless they agree on its options.
 */
#pragma once

#include "states/modules/pkg/repo/sources.h"

/* New lists: the words that the other list lacks, and those that it has. */
struct value *words_without(const struct value *words, const struct value *others);
struct value *words_within(const struct value *words, const struct value *others);

/* As apt reads a yes or no. */
bool apt_boolean(const char *text, bool fallback);

/* The scheme and the login do not count. */
bool apt_same_release(const struct apt_source *a, const struct apt_source *b);
/*
 * Whether `source` has an entry that `named` has too. Where `named` has no components, it stands for all. A source that
 * lists no architectures stands for `named->native`, and without that for all.
 */
bool apt_overlaps(const struct apt_source *source, const struct apt_source *named);
/* For sources of one release: whether the scheme is that of `named`, and also the login, if `named` has one. */
bool apt_is_reached_as(const struct apt_source *source, const struct apt_source *named);

/* apt ignores any other. */
bool apt_is_option(const char *name);
bool apt_is_release_option(const char *name);
/* The items of an option, none if it is not there. */
struct value *apt_option_items(const struct apt_source *source, const char *name);
/* Whether the option means what `text` does. Empty text stands for an option that is not there. */
bool apt_option_is(const struct apt_source *source, const char *name, const char *text);
