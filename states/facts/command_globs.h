/* Salt's cmd_blacklist_glob and cmd_whitelist_glob, which the settings, the grains or the pillar may give. */
#pragma once

#include "states/job/job.h"

/* A refusal is ERR_DENIED, and is logged here. */
int command_globs_check(struct job *job, const char *line, struct err *err);
