/*
 * A file for each job that was taken and has not returned. Its process holds the lock, so a record that nobody holds
 * is of a job that died or never started. Jobs run without one when the cache cannot be written.
 */
#pragma once

#include <sys/types.h>

#include "common/base/value.h"

struct record {
    const char *jid, *master;
    struct value *request;
    pid_t pid; /* 0 until the job starts */
    bool alive;
};

/* Returns the descriptor that holds the lock, or -1. `master` is NULL when nobody waits for the return. */
int record_save(const struct value *opts, struct value *request, const char *master, pid_t pid);
void record_remove(const struct value *opts, const char *jid);

/* Garbled records that nobody holds are removed. */
struct record *records_read(struct arena *arena, const struct value *opts, size_t *ret_count);

/* A job as saltutil.running shows it. */
struct value *record_describe(struct arena *arena, const struct value *request, pid_t pid);
