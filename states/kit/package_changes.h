/* Reporting what a package manager did, which is often more than it was asked to do. */
#pragma once

#include "states/host/declare.h"

/* Salt's {name: {old, new}}. */
void changes_add(struct value *changes, const char *name, const char *old, const char *new);

/* The effects of this kind that the running step or function has declared, as objects by name. */
struct value *declared_effects(struct host *host, const struct kind *kind);

/*
 * `before` and `after` are {name: value} of all packages around a tool's run. The declared effects of the kind learn
 * their real outcome, and each other package that changed is declared as having happened. `where` may be NULL.
 */
int declare_version_changes(struct host *host, const struct kind *kind, struct value *where, const struct value *before,
                            const struct value *after, struct err *err);
