/* Local copies of the master's files, checked by hash at each use. */
#pragma once

#include "agent/session/channel.h"

/* A file that keeps changing on the master is fetched this often. */
#define FILE_FETCH_TRIES 3

/* Asks for the file's hash, and fetches it unless the copy has that hash. A missing file is ERR_MISSING. */
int file_cache_get(struct channel *channel, struct arena *arena, const char *saltenv, const char *path,
                   const char **ret, struct err *err);

/* A request about one file. */
struct value *file_request(struct arena *arena, const char *command, const char *saltenv, const char *path);
