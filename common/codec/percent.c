/* Escaping text for a URL, and reading it back. */
#include "common/codec/percent.h"

#include <ctype.h>
#include <string.h>

#include "common/base/buf.h"
#include "common/base/text.h"

const char *percent_encode(struct arena *arena, const char *text)
{
    struct buf encoded = { .arena = arena };
    for (const char *at = text; *at; at++) {
        if (isalnum((unsigned char)*at) || strchr("_.-~", *at))
            buf_add_char(&encoded, *at);
        else
            buf_printf(&encoded, "%%%02X", (unsigned char)*at);
    }
    return buf_text(&encoded);
}

const char *percent_decode(struct arena *arena, const char *text, size_t length)
{
    struct buf out = { .arena = arena };
    for (size_t at = 0; at < length; at++) {
        int64_t byte;
        if (text[at] == '%' && at + 2 < length && isxdigit((unsigned char)text[at + 1]) &&
            text_to_int(arena_copy(arena, text + at + 1, 2), 16, &byte)) {
            buf_add_char(&out, (char)byte);
            at += 2;
        } else {
            buf_add_char(&out, text[at]);
        }
    }
    return buf_text(&out);
}
