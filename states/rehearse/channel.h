/* Messages between the inside of a rehearsal and the outside: a length, then a dict in MessagePack. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

#define CHANNEL_MESSAGE_MAX ((size_t)256 << 20)
/* An abstract socket, so it exists in the copy's network namespace alone. */
#define CHANNEL_ADDRESS "pinch-rehearsal"

int channel_send(int fd, const struct value *message, struct err *err);
void channel_send_error(int fd, const struct err *err);
/* A message that holds an error becomes that error. The other side's end is EPIPE. */
int channel_receive(struct arena *arena, int fd, struct value **ret, struct err *err);

/* Sends `message`, with the size of the open file, and then that file from its start. */
int channel_send_file(int fd, struct value *message, int file, struct err *err);

/* Returns the socket at CHANNEL_ADDRESS. */
int channel_listen(struct err *err);

/*
 * One request on a connection of its own. A file that comes with the reply goes to `file`, which the caller opens
 * beforehand: the outside rules on each open, and cannot while it sends.
 */
int channel_ask(struct arena *arena, const struct value *request, int file, const char *path, struct value **ret,
                struct err *err);
