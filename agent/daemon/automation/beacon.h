/* Beacons look at the host now and then, and send events. All run in one worker, which exists only while any is set. */
#pragma once

#include "states/job/job.h"

struct supervisor;

/* One look of one beacon. */
struct look {
    struct job *job;
    struct arena *arena;        /* freed after the look */
    const struct value *config; /* the beacon's list, joined into one dict, without the options that all have */
    struct arena *lasting;
    void **memory;        /* the beacon's own, from one look to the next; NULL at first */
    struct value *events; /* a list to add dicts to; their `tag` ends the event's tag */
};

struct beacon {
    const char *name;
    int (*check)(const struct value *config, struct err *err);
    int (*look)(const struct look *look, struct err *err);
};

extern const struct beacon inotify_beacon, service_beacon, load_beacon, diskusage_beacon, memusage_beacon,
    status_beacon;

struct value *beacon_builtin_names(struct arena *arena);
/* A beacon's list as one dict. */
struct value *beacon_options(struct arena *arena, const struct value *entry);
/* Fails for an entry of a built-in beacon that could not run. */
int beacon_check(struct arena *arena, const char *name, const struct value *entry, struct err *err);
bool beacons_any_enabled(struct arena *arena, const struct value *beacons);

/* The beacon worker. Returns its exit status when the supervisor is gone. */
int beacons_work(struct supervisor *supervisor);
