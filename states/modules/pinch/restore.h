/* Putting one path back as its trace says that it was. `now` is the snapshot of what is there. */
#pragma once

#include "states/host/host.h"
#include "states/modules/pinch/trace.h"

/* Whether what is there must go before the old thing can come back. */
bool restore_needs_removal(const struct trace *trace, const struct snapshot *now);

/* Fails if the journal's copy of a file is missing or damaged. */
int restore_check_copy(struct arena *arena, const struct history *history, const struct trace *trace, struct err *err);

int restore_name(struct host *host, const struct rename *rename, struct err *err);

/* The three phases. A folder's entries are restored between the last two. */
int restore_clear(struct host *host, const struct trace *trace, const struct snapshot *now, struct err *err);
/* `twin` is a restored name of the same file, or NULL. */
int restore_entry(struct host *host, const struct history *history, const struct trace *trace, const char *twin,
                  struct err *err);
int restore_attributes(struct host *host, const struct trace *trace, bool with_times, struct err *err);
