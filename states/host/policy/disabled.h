/* Salt's other lists of files that are not to be loaded: disable_grains, disable_renders and their kin. */
#pragma once

#include <stdbool.h>

bool policy_disables(const char *setting, const char *file);
