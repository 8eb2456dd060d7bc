/* Finding the chunks that a requisite means, by ID, name, SLS or glob, without looking at all of them. */
#pragma once

#include "common/base/value.h"

struct chunk_index;

struct chunk_set {
    size_t *positions; /* in the list of chunks, ascending */
    size_t count;
};

struct chunk_index *chunk_index_new(struct arena *arena, const struct value *chunks);

/* As a `module`: like "sls", without the states of the files that it includes. */
#define SLS_ALONE "sls alone"

/* `module` is a state module, "id" for any, or "sls". */
struct chunk_set chunk_index_find(struct chunk_index *index, const char *module, const char *target);
