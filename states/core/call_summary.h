/* A call's arguments as the history shows them. */
#pragma once

#include "states/core/function.h"

/*
 * A list of words, such as "nginx" and "test=False". Contents, passwords and what has no known meaning are left out.
 * The job's secrets are still to be masked.
 */
struct value *call_summary(struct arena *arena, const struct invocation *invocation);
