/* Whether an entry of a guarding list names the functions or the module that its writer meant. */
#pragma once

#include "states/host/policy/entries.h"

/* A glob over the names of functions and states. `opts` says where the tree's own modules are. */
int entry_check_functions(const struct value *opts, const struct value *entry, enum entry_effect effect,
                          struct err *err);
/* The name of a module. `known` lists the usual ones, and NULL stands for those of functions and states. */
int entry_check_module(const struct value *opts, const struct value *entry, const struct value *known,
                       enum entry_effect effect, struct err *err);
