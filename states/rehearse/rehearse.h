/*
 * Really running states in a throwaway copy of the host. docs/rehearse.md describes it.
 *
 *   the job, outside: fetches for the worker, watches its system calls, and compares the files afterwards
 *     stage: holds the overlays
 *       init: process 1 of the copy
 *         worker: runs the states, with `job->rehearsal` set
 */
#pragma once

#include "states/engine/rehearser.h"

/* The entry that follows the states' own results. Its changes are the files, by path. */
#define REHEARSAL_RESULT_KEY "rehearsal_|-rehearsal_|-files_|-changed"

#define REHEARSAL_SIZE_DEFAULT "2G"
