/* Taking back the effects that are no files, each through its kind. */
#pragma once

#include "states/modules/pinch/pass.h"

/* What the whole run did to each thing. */
struct things;

struct things *things_survey(const struct undoing *undoing);
/* Those of one stage. Returns the label of one that is refused, or NULL. */
const char *things_restore(struct pass *pass, const struct things *things, const struct stage *stage);
/* After all stages: what waits for the rest, and the reactions. */
void things_resume(struct pass *pass, const struct things *things);
