/* The services that a package's scripts may stop, disable or restart, as effects of the transaction. */
#pragma once

#include "states/modules/pkg/provider.h"

struct unit_watch;

/* Before the tool runs. `outcome` is {name: version, or null for a removal}. */
int units_declare(struct packages *packages, struct host *host, const struct value *outcome, struct unit_watch **ret);
/* Afterwards: a service that was restarted must be restarted again when the change is undone. */
int units_note_restarts(struct packages *packages, struct host *host, const struct unit_watch *watch);
/* Afterwards: the services that came with a new package did not run before. `before` is from package_values. */
int units_note_arrivals(struct packages *packages, struct host *host, const struct value *before);
