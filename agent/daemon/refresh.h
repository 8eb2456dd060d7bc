/* The daemon's grains and pillar. A worker computes them, since either may take long or crash. */
#pragma once

#include "agent/daemon/peer.h"

/* A worker that takes longer is killed, and another one tries. */
#define REFRESH_SECONDS_MAX 300

/* Returns the number of the refresh that will answer this wish. */
unsigned refresh_want(struct supervisor *supervisor, bool grains, bool pillar);

void refresh_turn(struct supervisor *supervisor);
void refresh_take(struct supervisor *supervisor, const struct value *message);
void refresh_ended(struct supervisor *supervisor, bool succeeded);

/* In the worker. Returns its exit status. */
int refresh_work(struct supervisor *supervisor);
