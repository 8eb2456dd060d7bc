/* Values such as sdb://vault/secret in the settings. They stand for what a database holds, and are never used as text.
 */
#pragma once

#include "states/job/job.h"

/* The first such value, at any depth, or NULL. */
const char *sdb_address_within(const struct value *value);

enum sdb_scope {
    SDB_KNOWN_PROFILES, /* leaves a value whose profile the pillar may yet bring */
    SDB_ALL,
};

/* Replaces each in the job's settings, through sdb.get. An error names the setting. */
int sdb_resolve_settings(struct job *job, enum sdb_scope scope, struct err *err);
