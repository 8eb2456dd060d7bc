/* Salt's outputters, byte for byte. */
#pragma once

#include "common/base/buf.h"
#include "common/base/err.h"
#include "common/base/value.h"

struct output {
    const struct value *opts;
    bool colour;
    bool colour_diffs; /* added and removed lines apart, which Salt does not do */
    bool failed;       /* turns the structure of nested output red */
};

/* ERR_USAGE for a format that does not exist. */
int output_check_format(struct arena *arena, const char *format, struct err *err);

/* `data` as the return of the minion "local". The text is empty or ends in one newline. */
int output_format(struct buf *out, const struct output *output, const char *format, struct value *data,
                  struct err *err);
