/* Services as systemd's units, and what only systemd has: unit names and masks. */
#pragma once

#include "states/modules/service/service.h"

extern const struct service_provider systemd_provider;
/* For a systemd that is installed but not running, as while an image is built. */
extern const struct service_provider offline_systemd_provider;

/* The name that users know a unit by, or NULL for a file that is no unit. */
const char *service_of_unit(struct arena *arena, const char *unit);
/* A dict whose keys are those names, for all unit files. It is empty without systemctl. */
struct value *systemd_unit_names(struct arena *arena);

/* Whether systemd must read its units again before this one, which has been inspected, is started or reloaded. */
bool unit_is_outdated(const struct service *service);
/* Whether it is inactive, and has neither failed nor is known to have ended by itself. False without systemd. */
bool unit_was_stopped(const struct service *service);
/* Clears the failed state and the count of starts. It needs a declared effect, and does nothing without systemd. */
int unit_forget_failures(const struct service *service, struct host *host);

/* A runtime mask lasts until the next boot, and is independent of the other. */
bool unit_is_masked(const struct service *service, bool runtime);
/* The `where` of a mask. */
struct value *unit_mask_place(struct arena *arena, bool runtime);
/* The effect of a change, which unit_set_masked needs declared. */
struct effect *unit_mask_effect(const struct service *service, bool masked, bool runtime);
int unit_set_masked(const struct service *service, struct host *host, bool masked, bool runtime);
