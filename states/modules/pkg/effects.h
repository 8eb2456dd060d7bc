/* Packages and holds as things that steps change. */
#pragma once

#include "states/core/state.h"
#include "states/modules/pkg/packages.h"

#define PKG_STATE_TRAITS (STATE_RELOADS_PYTHON | STATE_VERIFIES_ITS_FILES)

/* Its value is the installed version, or several joined by commas. */
extern const struct kind pkg_kind;
/* Its value is whether the package is held. */
extern const struct kind pkg_hold_kind;

/* Leads from what is installed to `after`: a version, null for a removal, or NULL where the tool chooses. */
struct effect *package_effect(const struct packages *packages, const char *name, struct value *after);
/* The same for a version that may be NULL, where the tool chooses. */
struct effect *package_install_effect(const struct packages *packages, const char *name, const char *version);
/* `before` is NULL where nobody has asked for the holds yet. */
struct effect *package_hold_effect(const struct packages *packages, const char *name, struct value *before, bool hold);

/* Says that the state manages each of `targets`, which are as from packages_targets. */
void plan_manages_packages(struct plan *plan, const struct value *targets);

/* Each declares what the running step or function has not declared already. */
int declare_transaction(struct packages *packages, struct host *host, const struct pkg_transaction *transaction);
int declare_hold(struct packages *packages, struct host *host, const char *name, bool hold);
