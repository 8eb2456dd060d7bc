/*
 * What a state fetched and rendered, held for its second look. A template may give other text each time, or run a
 * command, and a download may be large.
 */
#pragma once

#include "states/job/job.h"

struct holding {
    struct arena *arena; /* the state's */
    struct value *items;
    bool is_reused;
};

/* Around one state. held_begin returns the holding of an outer state, for held_end to put back. */
struct holding held_begin(struct job *job, struct arena *arena);
void held_end(struct job *job, const struct holding *outer);

/* Each does nothing for another arena than the state's, such as that of a function that a template calls. */
void held_keep(struct job *job, struct arena *arena, const char *key, void *item);
void held_reuse(struct job *job, struct arena *arena);

/* NULL until held_reuse, and for what was not kept. */
void *held_find(struct job *job, const char *key);
