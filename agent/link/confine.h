/* The confinement of the link process. */
#pragma once

/* Gives up all that relaying frames does not need, as far as the kernel allows. NULL, or the step that failed. */
const char *link_confine(void);
