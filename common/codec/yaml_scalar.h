/* What an unquoted YAML 1.1 scalar means. Shared by the decoder and the encoder. */
#pragma once

#include "common/base/value.h"

#define YAML_TAG_PREFIX "tag:yaml.org,2002:"

enum scalar_kind {
    SCALAR_STRING,
    SCALAR_NULL,
    SCALAR_BOOL,
    SCALAR_INT,
    SCALAR_FLOAT,
    SCALAR_RESERVED, /* dates, "<<" and "=": read as strings, but written in quotes */
};

/* `text` ends in a NUL. */
enum scalar_kind yaml_scalar_kind(const char *text, size_t length);

/* NULL when the text is not of that kind. A decimal integer beyond 64 bits stays a string. */
struct value *yaml_scalar_value(struct arena *arena, enum scalar_kind kind, const char *text, size_t length);
