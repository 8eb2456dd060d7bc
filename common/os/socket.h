/* Handing descriptors to another process, along with a message of a fixed size. System calls only. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SOCKET_FDS_MAX 3

bool socket_send_fds(int socket, const void *bytes, size_t length, const int *fds, size_t count);

/* False unless the message and all `count` descriptors came. They close on exec. */
bool socket_receive_fds(int socket, void *bytes, size_t length, int *fds, size_t count);
