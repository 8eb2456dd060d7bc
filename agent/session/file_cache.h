/* Local copies of the master's files, checked by hash at each use. */
#pragma once

#include "agent/session/channel.h"
#include "common/fs/partial.h"

/* A file that keeps changing on the master is fetched this often. */
#define FILE_FETCH_TRIES 3

/* One job's use of the cache. Set `channel`. */
struct file_cache {
    struct channel *channel;
    bool swept;

    /* For files that are held in memory because the cache cannot be written. */
    unsigned descriptors;
    struct fs_partial overflow;
};

struct cached_file {
    const char *path;
    int64_t mode; /* on the master, or -1 where its backend gives none */
};

/* Asks for the file's hash, and fetches it unless the copy is current. Only a missing file is ERR_MISSING. */
int file_cache_get(struct file_cache *cache, struct arena *arena, const char *saltenv, const char *path,
                   struct cached_file *ret, struct err *err);

/* For the end of the job. */
void file_cache_close(struct file_cache *cache);

/* The request with which file_cache_get starts. */
struct value *file_hash_request(struct arena *arena, const char *saltenv, const char *path);
