/* Asking the kernel to deny memory that is both writable and executable. */
#include "common/sandbox/mdwe.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

/* Newer than the headers that we build with. */
enum {
    SET_MDWE = 65,
    GET_MDWE = 66
};
enum {
    REFUSE_EXEC_GAIN = 1,
    NO_INHERIT = 2
};

bool memory_forbid_exec(void)
{
    /* Valgrind runs us as code that it generates. */
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "/vgpreload_"))
        return false;
    return prctl(SET_MDWE, REFUSE_EXEC_GAIN | NO_INHERIT, 0L, 0L, 0L) == 0 || memory_rule_is_inherited();
}

bool memory_rule_is_inherited(void)
{
    return prctl(GET_MDWE, 0L, 0L, 0L, 0L) == REFUSE_EXEC_GAIN;
}
