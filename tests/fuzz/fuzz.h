/* A target is tests/fuzz/NAME_fuzz.c, with seeds in corpus/NAME. It links with libFuzzer or with driver.c. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
