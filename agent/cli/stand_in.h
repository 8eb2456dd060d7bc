/*
 * A process that is stuck on a dead mount cannot end, so whoever started it would wait for ever. The job therefore runs
 * in a child, and the process that the caller knows only stands in for it.
 */
#pragma once

#include <stdnoreturn.h>

/* Returns in the child. The parent ends as the child does; the child ends with the parent. */
void stand_in_start(void);

/* For the watchdog's thread: the caller sees this exit code, although the job's own thread lives on. */
noreturn void stand_in_exit(int code);
