/* Deciding whether a path or a rename can be taken back without harm. */
#pragma once

#include "states/modules/pinch/pass.h"

enum ruling {
    RULING_NOTHING, /* it is as it was */
    RULING_DUE,
    RULING_KEPT, /* it stays, and the undo is whole all the same */
    RULING_REFUSED,
};

struct judgement {
    enum ruling ruling;
    const char *reason; /* for the last two */
    struct snapshot now;
    bool with_times;
};

/* Fills the sizes in `undoing`. */
void judge_prepare(struct undoing *undoing);

/* A folder's entries are judged before it. */
struct judgement judge_trace(struct pass *pass, struct arena *arena, const struct trace *trace);
struct judgement judge_rename(struct pass *pass, struct arena *arena, const struct rename *rename);
/* For a path that is due, once the view has the whole stage: why it could not be written, or NULL. */
const char *judge_way(const struct pass *pass, struct arena *arena, const char *path, bool comes_back);
