/*
 * The right to change this machine. Every write and spawn primitive in this folder takes one, and the host's policy
 * and the undo journal attach there. Only a step of a real run and an execution function are handed one, and the
 * gate stays shut while a state is being planned, also to a function that the planner calls.
 */
#pragma once

#include "states/job/job.h"

struct host {
    struct job *job;
    struct arena *arena; /* the caller's scratch arena */
    bool syncs_later;    /* new files are not synced, because host_sync_filesystem follows */
};
