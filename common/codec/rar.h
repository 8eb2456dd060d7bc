/* The checksums of a rar that libarchive passes over: those of members without compression. */
#pragma once

#include "common/base/err.h"

int rar_verify_stored(struct arena *arena, int fd, struct err *err);
