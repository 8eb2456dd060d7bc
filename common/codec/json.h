/* JSON to values and back. */
#pragma once

#include "common/base/buf.h"
#include "common/base/err.h"
#include "common/base/value.h"

/* `origin` names the text in errors, which never quote it. */
int json_decode(struct arena *arena, const char *text, size_t length, const char *origin, struct value **ret,
                struct err *err);

/* All zero gives one line, as Python's json.dumps does with ensure_ascii off. */
struct json_format {
    bool multiline;
    int indent;
    const char *indent_text; /* for each level, in place of `indent` spaces, or NULL */
    bool sort_keys;
    bool ascii_only;
    const char *item_separator, *key_separator; /* NULL for Python's */
};

int json_encode(struct buf *out, const struct value *value, const struct json_format *format, struct err *err);
