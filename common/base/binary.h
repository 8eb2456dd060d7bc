/* Reading the records of binary files, whose numbers have their lowest byte first. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/base/arena.h"

static inline unsigned binary_u16(const unsigned char *at)
{
    return at[0] | (unsigned)at[1] << 8;
}

static inline uint32_t binary_u32(const unsigned char *at)
{
    return binary_u16(at) | (uint32_t)binary_u16(at + 2) << 16;
}

/* NULL unless the file has that many bytes there. A NUL follows them. */
const unsigned char *binary_read_at(struct arena *arena, int fd, off_t start, size_t length);
