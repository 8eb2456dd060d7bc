/* The settings and the pillar that hold during a run. */
#pragma once

#include "states/engine/run.h"

/* Puts the master's settings for state runs over the job's own. */
int run_take_master_settings(struct state_run *run, struct err *err);

/* Makes it the job's pillar, unless it did not render. */
int run_take_pillar(struct state_run *run, struct value *pillar, struct err *err);
/* Fetches pillar afresh, with the run's own on top. Leaves the job's as it was on failure. */
int run_reload_pillar(struct state_run *run, struct err *err);
