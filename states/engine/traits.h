/*
 * What the row of a chunk's state says of it. A state that has no row, because only Python serves it, is taken to be
 * like the built-in states of its module: pkg.group_installed may bring Python modules, as pkg.installed may.
 */
#pragma once

#include "states/core/state.h"

bool chunk_has_trait(struct arena *arena, const struct value *low, enum state_trait trait);

/* As for a command line, which may hold a password. */
bool chunk_name_is_secret(struct arena *arena, const struct value *low);
