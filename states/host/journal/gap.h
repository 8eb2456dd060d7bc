/* Remembering that a job changed the host without a record, in ways that need no free room. */
#pragma once

#include "states/job/job.h"

/* The latest job that wrote no journal. */
struct gap {
    double time;     /* 0 when there is none */
    const char *jid; /* NULL when there was no room for it */
};

/* Makes the mark while that is possible, so that setting its time is enough later. */
void gap_prepare(const struct job *job, struct arena *arena);
/* `folder` is that of the job's journal if it has written a part, and else NULL. */
void gap_record(const struct job *job, struct arena *arena, const char *folder);

struct gap gap_latest(const struct job *job, struct arena *arena);
/* Whether the journal in this folder lacks some of its job's changes. */
bool gap_is_in(const struct job *job, struct arena *arena, const char *folder, const char *jid);
