/* How far the undo of a run has come. It lies beside the run's journal, so that another undo can go on from there. */
#pragma once

#include "states/modules/pinch/trace.h"

/* Stored, one byte for each change. */
enum progress_mark {
    MARK_PENDING,
    MARK_REFUSED,
    MARK_BEGUN,
    MARK_TAKEN_BACK,
    MARK_NOT_NEEDED,
    MARK_LEFT_STOPPED,
};

struct progress {
    uint8_t *marks;
    size_t count;
    struct timespec saved_at; /* by an earlier undo; zero if there was none */
    size_t dirty_from, dirty_to;
    int fd;
};

int progress_load(struct arena *arena, const struct history *history, struct progress *ret, struct err *err);
enum progress_mark progress_of(const struct progress *progress, const struct origin *change);
bool progress_is_done(const struct progress *progress, const struct origin *change);

/* Where it cannot be written, as on a full disk, undo goes on without. */
void progress_open(struct arena *arena, const struct history *history, struct progress *progress);
void progress_set(struct progress *progress, const struct origin *change, enum progress_mark mark);
void progress_save(struct progress *progress);
void progress_close(struct progress *progress);

/* Marks the run as undone. */
int progress_finish(struct arena *arena, const struct history *history, struct err *err);
bool progress_has_begun(struct arena *arena, const char *folder);
bool progress_is_finished(struct arena *arena, const char *folder);
