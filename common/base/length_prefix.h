/*
 * How pinch marks off messages in a stream or a file: each follows its length, which is four bytes, highest first.
 * Stored journals and the programs of other releases depend on this form.
 */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LENGTH_PREFIX_SIZE sizeof(uint32_t)

static inline void length_prefix_write(void *prefix, size_t length)
{
    uint32_t big_endian = htobe32((uint32_t)length);
    memcpy(prefix, &big_endian, sizeof big_endian);
}

/* The caller holds it against its own limit. */
static inline size_t length_prefix_read(const void *prefix)
{
    uint32_t big_endian;
    memcpy(&big_endian, prefix, sizeof big_endian);
    return be32toh(big_endian);
}
