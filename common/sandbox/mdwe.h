/* Memory that is never both written and executed. */
#pragma once

#include <stdbool.h>

/* For this process alone, so call it again after a fork. False on a kernel that cannot keep it from children. */
bool memory_forbid_exec(void);

/* Whether whoever started us set the same rule for all descendants. It cannot be lifted, and it ends JIT runtimes. */
bool memory_rule_is_inherited(void);
