/* The outside's answers to the inside of a rehearsal. None of them changes more of the host than pinch's cache. */
#pragma once

#include "states/job/job.h"
#include "states/rehearse/witness.h"

struct broker {
    struct job *job;
    struct witness *witness;
    const char *token; /* known to the worker, and not to its commands */
};

/* Takes one connection and answers it. */
void broker_serve(const struct broker *broker, int listener);
