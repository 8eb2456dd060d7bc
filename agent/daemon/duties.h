/* What a minion does unasked: its start events and startup_states. */
#pragma once

#include "agent/daemon/peer.h"

void duties_turn(struct supervisor *supervisor);
