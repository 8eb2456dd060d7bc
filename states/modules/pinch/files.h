/* Taking back what one stage of a run did to files. */
#pragma once

#include "states/modules/pinch/pass.h"

void files_rename_back(struct pass *pass, const struct rename *rename);
/* With a `refusal`, none of them is touched. */
void files_restore(struct pass *pass, const struct stage *stage, const char *refusal);
