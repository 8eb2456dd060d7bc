/*
 * Names for what a job makes only for a while. Each holds the job's random mark, and its folder goes into the job's
 * ledger first. A job locks its ledger, and removes it when it ends. So an unlocked ledger is that of a killed job, and
 * says where to look for which names.
 */
#pragma once

#include "common/base/arena.h"

/* A ledger is named by the mark. It holds pairs of texts, each ended by a NUL: first these two, then the records. */
#define FS_LEDGER_TITLE "pinch scratch"
#define FS_LEDGER_VERSION "1"
/* After an optional dot, and before the mark. */
#define FS_SCRATCH_PREFIX "pinch-"
#define FS_SCRATCH_MARK_LENGTH 12

/* From now on this process keeps a ledger in that folder. It does without one where it cannot write there. */
void fs_scratch_begin(const char *ledgers);
/* All scratch is gone, or is meant to stay. In a fork of the job, this only stops the keeping of a ledger. */
void fs_scratch_end(void);

/* A hidden name, for the folder that holds `neighbour`; and the same as a path. */
const char *fs_scratch_name(struct arena *arena, const char *neighbour);
const char *fs_scratch_beside(struct arena *arena, const char *neighbour);
/*
 * Such a path for the user's own `original` to wait at. After a kill it goes back. If its place is taken, by what may
 * be half made, it stays beside that as ".NAME.kept-MARK".
 */
const char *fs_scratch_aside(struct arena *arena, const char *original);
/* The replacement is whole, so what waits at `aside` is mere scratch. */
void fs_scratch_give_up(struct arena *arena, const char *aside);
/* For mkostemp: a hidden name in this folder. */
char *fs_scratch_hidden_template(struct arena *arena, const char *folder);
/* For mkostemps or mkdtemp. A NULL `folder` stands for $TMPDIR or /tmp. */
char *fs_scratch_template(struct arena *arena, const char *folder, const char *suffix);

/* Clears what killed jobs have left. Call it before the job has threads. */
void fs_scratch_sweep(const char *ledgers);
