/* The keys that sign apt's repositories. pinch writes every keyring as a file, so undo brings it back. */
#pragma once

#include "states/modules/pkg/repo/repo.h"
#include "states/modules/pkg/repo/sources.h"

/* Nothing, if the arguments name no key or apt has it. `sources` are all that the host will have. */
int apt_plan_key(struct plan *plan, const struct repo_args *args, const struct apt_source *source, bool names_keyring,
                 const struct value *sources, struct err *err);
/* Takes `keyid` out of apt's own keyrings, and out of those that only the sources which go have used. */
int apt_plan_key_removal(struct plan *plan, const struct repo_args *args, const struct value *sources_before,
                         const struct value *sources_after, struct err *err);
