/* YAML, with the scalar rules that state trees rely on: 0644 is 644, yes is true, a repeated key is an error. */
#pragma once

#include "common/buf.h"
#include "common/err.h"
#include "common/value.h"

/* An empty document is null. `origin` names the text in errors. */
int yaml_decode(struct arena *arena, const char *text, size_t length, const char *origin, struct value **ret,
                struct err *err);

enum yaml_style {
    YAML_STYLE_BLOCK,
    YAML_STYLE_FLOW,
    YAML_STYLE_MIXED, /* flow for collections of scalars only */
};

struct yaml_format {
    enum yaml_style style;
    bool sort_keys;
    int indent; /* 0 for the usual 2 */
};

int yaml_encode(struct buf *out, const struct value *value, const struct yaml_format *format, struct err *err);
