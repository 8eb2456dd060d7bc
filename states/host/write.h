/* Changing files, under the host's policy. */
#pragma once

#include "states/host/host.h"

/* Gives the file this content and keeps all else about it. A new file gets the umask's mode. */
int host_write_file(struct host *host, const char *path, const void *bytes, size_t length, struct err *err);

/* Makes the folder and its missing parents. */
int host_make_folders(struct host *host, const char *path, struct err *err);
