/* Returns that the master has not acknowledged, one private file each. Whoever delivers one holds its lock. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

#define SPOOL_FILES_MAX 10000
#define SPOOL_MEGABYTES_DEFAULT 128

struct spool_claim {
    int fd; /* -1 for none */
    const char *path;
};

/* Names, oldest first. */
struct value *spool_list(struct arena *arena, const struct value *opts);
bool spool_name_is_for(struct arena *arena, const char *name, const char *master);

/* Saves the load durably and claims it. Past the spool's limits, the oldest entries make room. */
int spool_add(struct arena *arena, const struct value *opts, const char *master, struct value *load,
              struct spool_claim *ret, struct err *err);

/* The load, or NULL when another process has it. A garbled entry is removed. */
struct value *spool_claim(struct arena *arena, const struct value *opts, const char *name, struct spool_claim *ret);

/* Gives up the claim, and tells the daemon, if one runs, that there is an entry to deliver. */
void spool_hand_over(struct arena *arena, const struct value *opts, struct spool_claim *claim);

/* Removes the claimed entry, if there is one. */
void spool_remove(struct spool_claim *claim);
