/* The daemon's schedule or beacons, as the functions and states that manage them see them. */
#pragma once

#include "states/core/plan.h"

/* An entry of the schedule, and one of the beacons. The name is the entry's, and the value is the entry itself. */
extern const struct kind schedule_kind;
extern const struct kind beacon_kind;

struct entry_set {
    struct job *job;
    struct arena *arena;
    const char *key; /* the setting that holds it: "schedule" or "beacons" */
    struct value *own, *from_pillar;
    bool offline; /* no daemon takes part: `own` is what the saved file holds */
};

/* Without a daemon it is offline in any case. */
int entry_set_open(struct job *job, struct arena *arena, const char *key, bool offline, struct entry_set *ret,
                   struct err *err);

/* NULL when there is no such entry. */
struct value *entry_set_get(const struct entry_set *set, const char *name);
/* The pillar's entries cannot be changed on the minion. */
bool entry_set_is_from_pillar(const struct entry_set *set, const char *name);

/* Where Salt saves it: minion.d/_schedule.conf or minion.d/beacons.conf. */
const char *entry_set_path(const struct entry_set *set);
int entry_set_read_saved(const struct entry_set *set, struct value **ret, struct err *err);
int entry_set_as_yaml(const struct entry_set *set, struct value *entries, struct value **ret, struct err *err);

/* A NULL entry removes it. Offline, a change is always saved. */
struct step *entry_set_plan_change(struct plan *plan, const struct entry_set *set, const char *name,
                                   struct value *entry, bool save);
struct step *entry_set_plan_save(struct plan *plan, const struct entry_set *set);
