/* A thing that has no value of its own to store or to bring back. */
#include "states/kit/derived.h"

int derived_thing_read(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                       struct err *err)
{
    *ret = value_bool(true);
    return 0;
}

int derived_thing_restore(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    return 0;
}
