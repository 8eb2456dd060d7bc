/* The daemon's schedule or beacons, as the functions and states that manage them see them. */
#pragma once

#include "states/core/plan.h"

struct roster {
    struct job *job;
    struct arena *arena;
    const char *kind; /* "schedule" or "beacons" */
    struct value *own, *from_pillar;
    bool offline; /* no daemon takes part: `own` is what the saved file holds */
};

/* Without a daemon it is offline in any case. */
int roster_open(struct job *job, struct arena *arena, const char *kind, bool offline, struct roster *ret,
                struct err *err);

/* NULL when there is no such entry. */
struct value *roster_entry(const struct roster *roster, const char *name);
/* The pillar's entries cannot be changed on the minion. */
bool roster_is_pillars(const struct roster *roster, const char *name);

/* A NULL entry removes it. Offline, a change is always saved. */
int roster_change(struct host *host, struct roster *roster, const char *name, struct value *entry, bool save,
                  struct err *err);

/* Where Salt saves it: minion.d/_schedule.conf or minion.d/beacons.conf. */
const char *roster_path(const struct roster *roster);
int roster_read_saved(const struct roster *roster, struct value **ret, struct err *err);
int roster_save(struct host *host, const struct roster *roster, struct err *err);
int roster_as_yaml(const struct roster *roster, struct value *entries, struct value **ret, struct err *err);

/* The same change as a step of a state. */
struct step *roster_plan_change(struct plan *plan, const struct roster *roster, const char *name, struct value *entry,
                                bool save);

/* {result, comment}, as these functions answer. Sets *ret and returns 0. */
PRINTF_LIKE(4, 5) int roster_reply(struct arena *arena, struct value **ret, bool result, const char *format, ...);
