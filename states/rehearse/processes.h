/* Starting the processes of a rehearsal, which rehearse.h draws. */
#pragma once

#include "states/rehearse/rehearse.h"

/* The descriptors that init sends along with its first message. */
enum {
    HANDED_STAGE,
    HANDED_LISTENER,
    HANDED_WITNESS,
    HANDED_COUNT
};

struct copy_spec {
    struct job *job;
    struct arena *arena;
    rehearsal_work *work;
    void *context;
    const struct value *points;
    uint64_t size;
    const char *token;
    int control; /* for messages: from init once the copy stands, from the worker, from the stage once all has ended */
    int log;     /* standard error */
};

/* Returns the stage's pid. It holds the copy until it is killed, or until the caller ends. */
pid_t processes_start(const struct copy_spec *spec, struct err *err);

/* Init's first message, or why there is no copy. */
int processes_await(struct arena *arena, int control, int handed[static HANDED_COUNT], struct value **ret,
                    struct err *err);
