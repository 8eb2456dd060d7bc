/* Escaping text for a URL. */
#include "common/codec/percent.h"

#include <ctype.h>
#include <string.h>

#include "common/base/buf.h"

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
