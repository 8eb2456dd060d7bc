/* How one value is laid out, by either of Python's two ways of formatting. */
#pragma once

#include "states/tree/jinja/python/object.h"

struct format_spec {
    char fill[5];   /* one character; "" for a space */
    char align;     /* one of <>^= or 0 */
    char sign;      /* '+', ' ' or 0 */
    char grouping;  /* ',', '_' or 0 */
    char type;      /* or 0 */
    bool alternate; /* the # flag */
    int64_t width;
    int64_t precision; /* negative for none; for an integer, the least number of digits */
};

/* Reads a run of digits, and stops growing at a number that no limit admits. */
int64_t format_read_number(const char **text);

/* Each adds to `out`. */
bool format_text(struct jinja *jinja, struct buf *out, const struct value *text, const struct format_spec *spec);
bool format_integer(struct jinja *jinja, struct buf *out, int64_t integer, const struct format_spec *spec);
bool format_real(struct jinja *jinja, struct buf *out, double real, const struct format_spec *spec);

/* repr(), or with `ascii_only` ascii(). */
struct value *format_repr(struct jinja *jinja, const struct value *value, bool ascii_only);
