/* The percent-encoding of URLs. */
#pragma once

#include "common/base/arena.h"

/* Escapes all but letters, digits and "_.-~", so the result fits in any part of a URL. */
const char *percent_encode(struct arena *arena, const char *text);
/* A % that no two hex digits follow stays as it is. */
const char *percent_decode(struct arena *arena, const char *text, size_t length);
