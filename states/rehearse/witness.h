/*
 * Noticing what the copy cannot give: the network, the host's services and processes, the kernel. The kernel refuses
 * those by itself. This only keeps a command that shrugs the refusal off from being reported as done.
 */
#pragma once

#include <sys/types.h>

#include "common/base/err.h"
#include "common/base/value.h"

#define WITNESS_ATTEMPTS_MAX 20

/* Inside: from now on, such calls wait for whoever holds the descriptor that this returns. */
int witness_install(struct err *err);

struct witness {
    int fd;
    ino_t mount_namespace;        /* of the copy; a sandbox within it has another, and answers for itself */
    const struct value *uncopied; /* mount points */
    const char *own_sockets;      /* the folder where the running minion listens */
    /* What was tried, in words. True where the outcome can be predicted, as for a service that would be restarted. */
    struct value *attempts;
};

/* Outside: looks at one waiting call and lets it go on. */
void witness_take_call(struct witness *witness);
