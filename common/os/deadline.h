/* For calls that can block for minutes and take no timeout, such as a name look-up or statvfs on a dead mount. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Runs `work` in a thread, on a copy of `data` that holds no pointers, and copies it back. False when the time runs
 * out first or no thread can start; a late thread is left to finish alone.
 */
bool deadline_run(void (*work)(void *data), void *data, size_t size, unsigned seconds);

/* Whether a thread was ever left behind, which may keep this process from ending. */
bool deadline_was_missed(void);
