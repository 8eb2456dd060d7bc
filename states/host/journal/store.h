/* Where journals are kept: a folder for each, with a log of records and the larger contents. */
#pragma once

#include "common/base/buf.h"
#include "states/job/job.h"

#define STORE_VERSION 2
#define STORE_JOURNALS_MAX 200
#define STORE_DEFAULT_MEGABYTES 256

struct store_limits {
    int64_t content;  /* that one journal keeps */
    int64_t records;  /* the size of the rest of it */
    int64_t together; /* of all earlier journals */
};

struct store_limits store_limits(const struct job *job);

/* Whether any job has opened a journal here. */
bool store_exists(const struct job *job, struct arena *arena);
/* The folder of one journal. A job id that would be no plain name gets another. */
const char *store_folder(const struct job *job, struct arena *arena, const char *jid);
/* The folders of all journals, the newest first. */
int store_list(const struct job *job, struct arena *arena, struct value **ret, struct err *err);
/* Removes the oldest, but not `spared`, until the rest is within the limits. */
void store_prune(const struct job *job, struct arena *arena, const char *spared);
void store_remove(struct arena *arena, const char *folder);

/* Opens the log for adding to it, and returns the descriptor. While that is open the journal counts as in use. */
int store_open_log(struct arena *arena, const char *folder, struct err *err);
bool store_is_in_use(struct arena *arena, const char *folder);

/* The largest file that may be saved on the disk of this folder. */
int64_t store_room_on_disk(const char *folder);

/* Hands over the records, the header first. Each lasts only for its visit. They end where a write was cut short. */
typedef void store_visitor(void *context, const struct value *record);
int store_each_record(struct arena *arena, const char *folder, store_visitor *visit, void *context, struct err *err);

/*
 * The name of a path on the other side of a rename, in either direction. A journal treats a rename as an exchange
 * with nothing, since it records what was replaced as removed just before.
 */
const char *store_across_rename(struct arena *arena, const char *path, const char *from, const char *to);
