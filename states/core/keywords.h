/* The arguments that any state may have, which the compiler and the engine act on. */
#pragma once

#include "states/job/job.h"

/* In Salt's order, which decides whose `order` a state takes on when several wait for it. */
enum requisite {
    REQUISITE_ONFAIL,
    REQUISITE_ONFAIL_ANY,
    REQUISITE_ONFAIL_ALL,
    REQUISITE_REQUIRE,
    REQUISITE_REQUIRE_ANY,
    REQUISITE_ONCHANGES,
    REQUISITE_ONCHANGES_ANY,
    REQUISITE_WATCH,
    REQUISITE_WATCH_ANY,
    REQUISITE_PREREQ,
    REQUISITE_LISTEN,
    REQUISITE_COUNT,
};

extern const char *const requisite_names[REQUISITE_COUNT];

/* require, watch and the others above; not their _in forms. */
bool keyword_is_requisite(const char *keyword);
/* Any argument that is not the state function's own, unless that names it too. */
bool keyword_is_global(const char *keyword);
/* Those that users write, for suggesting one. */
struct value *keyword_names(struct arena *arena);

/* Whether the setting disabled_requisites names it. Logs a warning if so. */
bool keyword_is_disabled(const struct job *job, const char *keyword);
