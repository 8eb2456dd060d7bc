/* What a minion does unasked: its start events, startup_states, the schedule and the beacons. */
#pragma once

#include "common/base/value.h"

#define MINE_JOB "__mine_interval"

struct supervisor;
struct timer;

struct automation {
    /* Each holds `schedule` and `beacons`, in an arena of its own. Functions may change the first. */
    struct value *own, *from_pillar;
    bool changed, pillar_changed;
    bool started_up;

    struct arena *timer_arena;
    struct timer *timers;

    struct value *beacons; /* packed: what the beacon worker was started with */
    unsigned beacon_failures;
    int64_t beacons_due;
};

/* Forgets the changes that functions made and did not save. */
void automation_take_settings(struct supervisor *supervisor);
void automation_turn(struct supervisor *supervisor);
void automation_free(struct automation *automation);

/* `kind` is "schedule" or "beacons". The minion's own entries win over the pillar's. */
struct value *automation_merged(const struct automation *automation, struct arena *arena, const char *kind);
/* Makes the question's change, if it has one, and answers {own, pillar}. */
struct value *automation_answer(struct supervisor *supervisor, struct arena *arena, const struct value *question);

/* In startup.c. */
void startup_turn(struct supervisor *supervisor);
