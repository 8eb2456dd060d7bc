/* The master as a job's upstream. */
#pragma once

#include "agent/session/channel.h"
#include "states/job/upstream.h"

/* For `pinch call` without --local. It connects and signs in when it is first asked for something. */
struct upstream *master_upstream(struct arena *arena, struct value *opts);

/* Frees the files that it holds in memory. Any other upstream is left alone. */
void master_drop_files(struct upstream *upstream);

/* Does that, ends its link and wipes its keys. Any other upstream is left alone. */
void master_close(struct upstream *upstream);
DEFINE_CLEANUP(struct upstream *, master_close);

/* For a job of the daemon, which is signed in already. */
struct upstream *master_upstream_in_session(struct arena *arena, struct value *opts, struct session *session);

/* NULL when the upstream is not a master. */
struct channel *master_channel(struct upstream *upstream);

/* Has the file's hash asked for ahead of its use, unless this job knows it. */
void master_expect_file(struct upstream *upstream, const char *saltenv, const char *path);

/* The load of a _minion_event request. */
struct value *master_event_load(struct arena *arena, const char *tag, struct value *data);
