/* Text that file.accumulated gathers during a job, for the state that later writes the file. */
#pragma once

#include "states/job/job.h"

/* `users` are the IDs of the states that wait for it. Returns whether any of the texts was new. */
bool accumulator_add(struct job *job, const char *path, const char *name, const struct value *texts,
                     const struct value *users);

/* A template's `accumulator`: a dict of names to lists of texts. NULL when nothing was gathered for the file. */
struct value *accumulator_all(struct job *job, const char *path);

/* The texts of the accumulators that name the state `id`, or of all the file's when none does. */
struct value *accumulator_texts(struct job *job, struct arena *arena, const char *path, const char *id);
