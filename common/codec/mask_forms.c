/* Working out how a secret looks once it is quoted for a URL, JSON, YAML, Python, a shell or HTML. */
#include "common/codec/mask_forms.h"

#include <limits.h>
#include <string.h>

#include "common/base/buf.h"
#include "common/base/mask.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/base64.h"
#include "common/codec/json.h"
#include "common/codec/percent.h"

static void add_form(const char *text)
{
    if (*text)
        mask_add_form(text, strlen(text));
}

static const char *unquoted(struct arena *arena, const char *quoted)
{
    if (strlen(quoted) < 2)
        return "";
    return arena_copy(arena, quoted + 1, strlen(quoted) - 2);
}

static const char *as_json(struct arena *arena, const char *text, bool ascii_only)
{
    struct buf out = { .arena = arena };
    struct err ignored = { .arena = arena };
    json_encode(&out, value_string(arena, text), &(struct json_format){ .ascii_only = ascii_only }, &ignored);
    return unquoted(arena, buf_text(&out));
}

/* Between double quotes, YAML has escapes of its own for what is not ASCII. */
static const char *as_yaml(struct arena *arena, const char *text)
{
    const char *json = as_json(arena, text, false);
    struct buf out = { .arena = arena };
    for (size_t at = 0, length = strlen(json); at < length;) {
        uint32_t character = utf8_next(json, length, &at);
        if (character <= SCHAR_MAX)
            buf_add_char(&out, (char)character);
        else if (character <= UINT8_MAX)
            buf_printf(&out, "\\x%02X", character);
        else
            buf_printf(&out, character <= UINT16_MAX ? "\\u%04X" : "\\U%08X", character);
    }
    return buf_text(&out);
}

/* Writes each of the `special` bytes as the entry of `escapes` at its place. */
static const char *escaped(struct arena *arena, const char *text, const char *special, const char *const *escapes)
{
    struct buf out = { .arena = arena };
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            buf_add_text(&out, escapes[found - special]);
        else
            buf_add_char(&out, *text);
    }
    return buf_text(&out);
}

static void add_quoted_forms(struct arena *arena, const char *text)
{
    static const char *const in_html[] = { "&amp;", "&lt;", "&gt;", "&#39;", "&#34;" };
    static const char *const in_tojson[] = { "\\u0026", "\\u003c", "\\u003e", "\\u0027" };
    static const char *const in_shell[] = { "\\\\", "\\\"", "\\`", "\\$" };
    const char *in_url = percent_encode(arena, text);
    add_form(text);
    if (text_equal(in_url, text))
        return;
    add_form(in_url);
    add_form(text_replace(arena, in_url, "%2F", "/"));
    add_form(text_replace(arena, in_url, "%20", "+"));
    add_form(as_json(arena, text, false));
    add_form(as_json(arena, text, true));
    add_form(escaped(arena, as_json(arena, text, true), "&<>'", in_tojson));
    add_form(as_yaml(arena, text));
    add_form(unquoted(arena, value_repr(arena, value_string(arena, text))));
    add_form(text_replace(arena, text, "'", "''"));
    add_form(text_replace(arena, text, "'", "'\"'\"'"));
    add_form(escaped(arena, text, "\\\"`$", in_shell));
    add_form(escaped(arena, text, "&<>'\"", in_html));
}

void mask_add(const char *secret, size_t length)
{
    if (!mask_remember(secret, length))
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(mask_secrets()->arena);
    const struct value *lines = text_lines(scratch, secret, length);
    LIST_EACH (line, lines)
        add_quoted_forms(scratch, text_strip(scratch, line->text));
    if (lines->length > 1)
        add_form(as_json(scratch, text_strip(scratch, arena_copy(scratch, secret, length)), true));
    if (length >= MASK_DISTINCT_LENGTH) {
        struct buf encoded = { .arena = scratch };
        base64_encode(&encoded, secret, length);
        mask_add_form(encoded.data, encoded.length);
    }
}
