/* The latest jobs that this minion took, kept across restarts so that none runs twice. */
#pragma once

#include "common/base/value.h"

#define SEEN_JOBS_MAX 2048

struct seen_job {
    uint64_t number; /* counts from 1; 0 marks a free slot */
    uint64_t jid_hash, jid_time, key_tag, serial;
};

struct seen {
    const char *path;
    int fd;
    uint64_t count;
    struct seen_job *jobs; /* a ring */
};

/* Without a usable file, jobs are remembered until the daemon ends. */
void seen_open(struct seen *seen, struct arena *arena, const char *path);

/* Remembers the job and returns true, unless it came before. `serial` is the master's count under that key, or 0. */
bool seen_admit(struct seen *seen, const char *jid, uint64_t key_tag, int64_t serial);
