/* A growing run of bytes in an arena: `struct buf out = { .arena = arena };`. `data` moves as it grows. */
#pragma once

#include "common/base/arena.h"

struct value;

struct buf {
    struct arena *arena;
    char *data; /* NULL until the first addition; from then on followed by a NUL */
    size_t length, capacity;
};

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char character);
void buf_add_repeated(struct buf *buf, char character, size_t count);
PRINTF_LIKE(2, 3) void buf_printf(struct buf *buf, const char *format, ...);

/* Room for `length` more bytes, to be filled by the caller and then counted with buf_set_length. */
char *buf_reserve(struct buf *buf, size_t length);
void buf_set_length(struct buf *buf, size_t length);

/* The content without a copy, never NULL. Add nothing afterwards while the result is in use. */
const char *buf_text(const struct buf *buf);
struct value *buf_value(const struct buf *buf);
