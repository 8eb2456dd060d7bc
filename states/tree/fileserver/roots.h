/* Files and pillar from this host's own folders, for runs without a master. */
#pragma once

#include "states/job/upstream.h"

/* Each of the two maps an environment to a list of folders. */
struct upstream *roots_upstream(struct arena *arena, const struct value *file_roots, const struct value *pillar_roots);

/* The same from a job's settings, with file_ignore_glob and file_ignore_regex. */
struct upstream *local_upstream(struct arena *arena, const struct value *opts);
