/* Between UTF-8 and another character encoding, by iconv. Encodings are named as in Python. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* Each gives a string, and fails at the first byte that cannot be converted. */
int encoding_decode(struct arena *arena, const char *encoding, const struct value *bytes, struct value **ret,
                    struct err *err);
int encoding_encode(struct arena *arena, const char *encoding, const struct value *text, struct value **ret,
                    struct err *err);
