/* cp.*: what its files share. */
#pragma once

#include "states/core/function.h"
#include "states/job/upstream.h"
#include "states/kit/source/source.h"

/* The given environment, or else the job's, or base. */
const char *cp_saltenv(const struct call *call, const char *given);

/* 1 when the source is there, 0 when it is not, or -1. */
int cp_fetch(struct call *call, const char *url, const char *saltenv, struct source_file *ret, struct err *err);

/* The files or empty folders of the tree below a salt:// folder. Names that would lead elsewhere are left out. */
int cp_list_below(struct call *call, enum listing what, const char *url, const char *saltenv,
                  struct source_file *folder, struct value **ret, struct err *err);

/* Puts a copy where Salt caches it. */
int cp_cache(struct call *call, const struct source_file *file, struct value **ret, struct err *err);
