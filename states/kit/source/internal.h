/* What the files of this folder share. */
#pragma once

#include "states/kit/source/source.h"

/* Fetches what another source's checks refer to: a list of digests or a signature. */
int source_fetch_companion(struct job *job, struct arena *arena, const struct source_checks *checks, const char *url,
                           const char *saltenv, struct source_file *ret, struct err *err);

/* Sets file->path to a copy in the cache that has the expected hash, if there is one to expect. */
int source_download(struct job *job, struct arena *arena, const struct source *source, struct source_file *file,
                    struct err *err);

/* Whether there is a file at `path` with the hash that `file` must have. */
bool source_hash_matches(struct arena *arena, const struct source_file *file, const char *path);

/*
 * Does nothing unless `signature` asks for it. An embedded signature may cover only a part of the file: that goes to
 * `signed_text`, unless it is NULL.
 */
int source_verify_signature(struct job *job, struct arena *arena, const struct source_checks *checks,
                            const struct value *signature, const struct source_file *file, struct value **signed_text,
                            struct err *err);
