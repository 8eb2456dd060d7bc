/* Packages and holds as things that steps change. */
#pragma once

#include "states/core/state.h"
#include "states/modules/pkg/packages.h"

#define PKG_STATE_TRAITS (STATE_RELOADS_PYTHON | STATE_VERIFIES_ITS_FILES)

/*
 * Its value is {state, version, automatic}. The state is "installed", alone "config-files", or with `unfinished`
 * dpkg's word for how far an installation got. Versions that are installed side by side are joined by commas.
 */
extern const struct kind pkg_kind;
/* Its value is whether the package is held. */
extern const struct kind pkg_hold_kind;

#define PKG_STATE_INSTALLED "installed"
#define PKG_STATE_LEFTOVER "config-files"

/* The values of all packages, by name. Without a journal they lack `automatic`. */
int package_values(struct packages *packages, struct value **ret);

/* `version` is NULL where the tool chooses. */
struct effect *package_install_effect(const struct packages *packages, const char *name, const char *version);
struct effect *package_removal_effect(const struct packages *packages, const char *name, bool purge);
/* `before` is NULL where nobody has asked for the holds yet. */
struct effect *package_hold_effect(const struct packages *packages, const char *name, struct value *before, bool hold);

/* Says that the state manages each of `targets`, which are as from packages_targets. */
void plan_manages_packages(struct plan *plan, const struct value *targets);

/* Each declares what the running step or function has not declared already. */
int declare_transaction(struct packages *packages, struct host *host, const struct pkg_transaction *transaction,
                        const struct value *foreseen);
/* `before` is from package_values. */
int declare_outcome(struct packages *packages, struct host *host, const struct value *before);
int declare_hold(struct packages *packages, struct host *host, const char *name, bool hold);
