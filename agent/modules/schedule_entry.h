/* An entry of the schedule, as schedule.add and schedule.present take it and schedule.list shows it. */
#pragma once

#include "states/core/params.h"

struct entry_args {
    const char *name;
    struct value *options;
};

/* What these calls take besides the entry. */
static inline bool entry_flag(const struct entry_args *args, const char *name, bool fallback)
{
    return dict_flag(args->options, name, fallback);
}

extern const struct param entry_params[2];

int schedule_entry_build(struct arena *arena, const struct entry_args *args, struct value **ret, struct err *err);
/* Without nulls and keys that are not options, and with the defaults. */
struct value *schedule_entry_shown(struct arena *arena, const char *name, const struct value *entry);
/* {old, new} */
struct value *schedule_entry_change(struct arena *arena, struct value *old, struct value *new);
