/* Results keep Salt's wording, which says little of a slip. These lines, on standard error, say what was likely meant.
 */
#pragma once

#include "agent/cli/local_job.h"

/* After a failed `pinch apply` of these SLS names, or with none of the top file. */
void hints_print(const struct local_job *local, const struct value *names);
