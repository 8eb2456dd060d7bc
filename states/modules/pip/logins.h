/* pip puts its index, proxy and repository URLs on the command lines of its children, so it gets none with a login. */
#pragma once

#include "common/proc/proc.h"
#include "states/kit/source/user_copy.h"

/* Moves the logins in the arguments, PIP_* variables and requirements files to a lent .netrc and the environment. */
int pip_hide_logins(struct user_copies *copies, struct proc_spec *spec, struct err *err);
