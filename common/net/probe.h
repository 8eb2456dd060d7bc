/* Whether a TCP port answers. */
#pragma once

#include "common/base/err.h"

/* Opens a TCP connection to a numeric address, and closes it. ETIMEDOUT when nothing answers in time. */
int net_probe(const char *address, unsigned port, double seconds, struct err *err);
