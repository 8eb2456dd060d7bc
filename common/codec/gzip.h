/* gzip's checksum, through zlib, which is loaded at first use. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

/* Reads `fd` from its start, and fails unless each stream in it is whole and has its CRC and length. */
int gzip_verify(int fd, struct err *err);

/* Adds bytes to the CRC-32 that gzip, zip and rar share. It starts at 0. */
int gzip_crc(const void *bytes, unsigned length, uint32_t *crc, struct err *err);
