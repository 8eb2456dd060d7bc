/* Growing a run of bytes in an arena. */
#include "common/base/buf.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "common/base/value.h"

#define FIRST_CAPACITY 64

char *buf_reserve(struct buf *buf, size_t length)
{
    if (length >= buf->capacity - buf->length) {
        /* A size that wraps becomes one that no arena grants. */
        size_t needed = SIZE_MAX;
        if (length < SIZE_MAX - 1 - buf->length)
            needed = buf->length + length + 1;
        size_t capacity = buf->capacity ? buf->capacity * 2 : FIRST_CAPACITY;
        if (capacity < needed)
            capacity = needed;
        buf->data = arena_grow(buf->arena, buf->data, buf->capacity, capacity);
        buf->capacity = capacity;
        buf->data[buf->length] = '\0';
    }
    return buf->data + buf->length;
}

void buf_set_length(struct buf *buf, size_t length)
{
    buf->length = length;
    if (buf->data)
        buf->data[length] = '\0';
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    char *end = buf_reserve(buf, length);
    if (length > 0)
        memcpy(end, bytes, length);
    buf_set_length(buf, buf->length + length);
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_add_char(struct buf *buf, char character)
{
    *buf_reserve(buf, 1) = character;
    buf_set_length(buf, buf->length + 1);
}

void buf_add_repeated(struct buf *buf, char character, size_t count)
{
    memset(buf_reserve(buf, count), character, count);
    buf_set_length(buf, buf->length + count);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    size_t size = 0;
    do {
        char *end = buf_reserve(buf, size);
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(end, buf->capacity - buf->length, format, arguments);
        va_end(arguments);
        size = length < 0 ? SIZE_MAX : (size_t)length;
    } while (size >= buf->capacity - buf->length);
    buf->length += size;
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

struct value *buf_value(const struct buf *buf)
{
    return value_string_borrowed(buf->arena, buf_text(buf), buf->length);
}
