/* The parts of Apache's configuration that Debian switches on and off by links: modules, sites and snippets. */
#pragma once

#include "states/core/plan.h"

enum part_sort {
    PART_MODULE,
    PART_SITE,
    PART_CONF,
};

struct part {
    enum part_sort sort;
    const char *name; /* without its suffix */
};

/* By sort. */
extern const struct kind part_kinds[3];

/* "module", "site" or "conf". */
const char *part_noun(enum part_sort sort);

/* The part that a user's name stands for. ERR_UNAVAILABLE on a system that has another layout than Debian's. */
int part_named(struct job *job, struct arena *arena, enum part_sort sort, const char *name, struct part *ret,
               struct err *err);

/* Each returns 1, 0 or -1. */
int part_is_enabled(struct arena *arena, struct part part, struct err *err);
int part_is_available(struct arena *arena, struct part part, struct err *err);

/* Enabling a module first enables those that it needs. The plan's last step is that of the part itself. */
int plan_part(struct plan *plan, struct part part, bool enabled, struct err *err);
