/* YAML, with the scalar rules that state trees rely on: 0644 is 644, yes is true, a repeated key is an error. */
#pragma once

#include "common/base/buf.h"
#include "common/base/err.h"
#include "common/base/value.h"

/* How much data the aliases of one document may stand for, were each a copy. */
#define YAML_ALIASED_BYTES_MAX ((size_t)64 << 20)

/* An empty document is null. `origin` names the text in errors. An alias shares its anchor's value. */
int yaml_decode(struct arena *arena, const char *text, size_t length, const char *origin, struct value **ret,
                struct err *err);

/* The same by stock YAML's rules, for data that no renderer reads: 0644 is octal, and a repeated key's last value
 * counts. */
int yaml_decode_stock(struct arena *arena, const char *text, size_t length, const char *origin, struct value **ret,
                      struct err *err);

struct yaml_problem {
    const char *text;
    unsigned line, column; /* from 1 */
    const char *context;   /* such as "while parsing a block mapping", or NULL */
    unsigned context_line;
    bool quotes_text; /* `text` holds a key or a tag of the document */
};

struct yaml_reading {
    bool stock;
    bool ordered; /* marks the dicts, as Salt's yaml renderer makes OrderedDicts */
    /* What to store as the `line` of a value that starts on a line of generated text, or NULL. */
    unsigned (*source_line)(const void *map, unsigned line);
    const void *map;
};

/* For a caller that words the error itself. NULL on failure. */
struct value *yaml_try_decode(struct arena *arena, const char *text, size_t length, const struct yaml_reading *reading,
                              struct yaml_problem *problem);

enum yaml_style {
    YAML_STYLE_BLOCK,
    YAML_STYLE_FLOW,
    YAML_STYLE_MIXED, /* flow for collections of scalars only */
};

struct yaml_format {
    enum yaml_style style;
    bool sort_keys;
    bool keep_ordered; /* a dict that `is_ordered` is not sorted */
    int indent;        /* 0 for the usual 2 */
    int width;         /* 0 for the usual 80, negative for no folding */
    char quoting;      /* one of '"|> for all scalars, or 0 */
    bool ascii_only;
    bool canonical;
    bool explicit_start, explicit_end;
    bool aliases; /* a list or dict that occurs twice gets an anchor */
};

int yaml_encode(struct buf *out, const struct value *value, const struct yaml_format *format, struct err *err);
