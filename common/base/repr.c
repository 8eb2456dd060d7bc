/* Writing values as Python's repr() and str() do. */
#include "common/base/repr.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wctype.h>

#include "common/base/stand_in.h"
#include "common/base/utf8.h"

/* The containers being printed, to notice one that holds itself. */
struct ancestry {
    const struct value *container;
    const struct ancestry *parent;
    unsigned depth;
};

void buf_add_float(struct buf *out, double real)
{
    if (!isfinite(real)) {
        buf_add_text(out, real < 0 ? "-" : "");
        buf_add_text(out, isnan(real) ? "nan" : "inf");
        return;
    }
    char scientific[32];
    /* Most numbers are short, and for those one conversion finds the shortest text. */
    if (fabs(real) >= 1e-4 && fabs(real) < 1e15) {
        snprintf(scientific, sizeof scientific, "%.*g", DBL_DIG, real);
        if (strtod(scientific, NULL) == real) {
            buf_add_text(out, scientific);
            buf_add_text(out, strchr(scientific, '.') ? "" : ".0");
            return;
        }
    }
    int decimals = -1;
    do {
        decimals++;
        snprintf(scientific, sizeof scientific, "%.*e", decimals % DBL_DECIMAL_DIG, real);
    } while (decimals < DBL_DECIMAL_DIG - 1 && strtod(scientific, NULL) != real);

    int exponent = (int)strtol(strchr(scientific, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16)
        buf_add_text(out, scientific);
    else
        buf_printf(out, "%.*f", decimals > exponent ? decimals - exponent : 1, real);
}

/* Spaces and format characters that the C library calls printable and Python does not. */
static bool is_invisible(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        { 0xA0, 0xA0 },     { 0xAD, 0xAD },     { 0x600, 0x605 },   { 0x61C, 0x61C },     { 0x1680, 0x1680 },
        { 0x180E, 0x180E }, { 0x2000, 0x200F }, { 0x2028, 0x202F }, { 0x205F, 0x206F },   { 0x3000, 0x3000 },
        { 0xE000, 0xF8FF }, { 0xFEFF, 0xFEFF }, { 0xFFF9, 0xFFFB }, { 0xE0001, 0xE007F }, { 0xF0000, 0x10FFFF },
    };
    for (size_t index = 0; index < ARRAY_LENGTH(ranges); index++) {
        if (character >= ranges[index][0] && character <= ranges[index][1])
            return true;
    }
    return false;
}

static void add_character(struct buf *out, uint32_t character, char quote, bool in_bytes)
{
    bool printable = character >= ' ' && character < 0x7F;
    if (character > 0x7F && !in_bytes)
        printable = !is_invisible(character) && iswprint_l(character, utf8_locale());

    if (character == '\\' || character == (uint32_t)quote)
        buf_printf(out, "\\%c", (char)character);
    else if (printable)
        utf8_add(out, character);
    else if (character == '\n')
        buf_add_text(out, "\\n");
    else if (character == '\r')
        buf_add_text(out, "\\r");
    else if (character == '\t')
        buf_add_text(out, "\\t");
    else if (character <= 0xFF)
        buf_printf(out, "\\x%02" PRIx32, character);
    else if (character <= 0xFFFF)
        buf_printf(out, "\\u%04" PRIx32, character);
    else
        buf_printf(out, "\\U%08" PRIx32, character);
}

static void add_quoted(struct buf *out, const struct value *value)
{
    bool in_bytes = value->type == V_BYTES;
    bool prefer_double = memchr(value->text, '\'', value->length) && !memchr(value->text, '"', value->length);
    char quote = prefer_double ? '"' : '\'';
    if (in_bytes)
        buf_add_char(out, 'b');
    buf_add_char(out, quote);
    for (size_t offset = 0; offset < value->length;) {
        uint32_t character =
            in_bytes ? (unsigned char)value->text[offset++] : utf8_next(value->text, value->length, &offset);
        add_character(out, character, quote, in_bytes);
    }
    buf_add_char(out, quote);
}

static bool is_too_deep(const struct ancestry *here)
{
    for (const struct ancestry *above = here->parent; above; above = above->parent) {
        if (above->container == here->container)
            return true;
    }
    return here->depth > VALUE_DEPTH_MAX;
}

static void add_repr(struct buf *out, const struct value *value, const struct ancestry *parent);

static void add_members(struct buf *out, const struct ancestry *here)
{
    const struct value *container = here->container;
    LIST_EACH (item, container) {
        buf_add_text(out, item_index ? ", " : "");
        add_repr(out, item, here);
    }
    DICT_EACH (pair, container) {
        buf_add_text(out, pair_index ? ", " : "");
        add_repr(out, pair->key, here);
        buf_add_text(out, ": ");
        add_repr(out, pair->value, here);
    }
    if (container->flavor == FLAVOR_TUPLE && container->length == 1)
        buf_add_char(out, ',');
}

static void add_container(struct buf *out, const struct value *container, const struct ancestry *parent)
{
    if (container->flavor == FLAVOR_SET && container->length == 0) {
        buf_add_text(out, "set()");
        return;
    }
    const char *brackets = container->flavor == FLAVOR_TUPLE ? "()" : "[]";
    if (container->type == V_DICT || container->flavor == FLAVOR_SET)
        brackets = "{}";
    struct ancestry here = { container, parent, parent ? parent->depth + 1 : 0 };
    buf_add_char(out, brackets[0]);
    if (is_too_deep(&here))
        buf_add_text(out, "...");
    else
        add_members(out, &here);
    buf_add_char(out, brackets[1]);
}

static void add_repr(struct buf *out, const struct value *value, const struct ancestry *parent)
{
    if (value_is_none(value)) {
        buf_add_text(out, "None");
    } else if (value->type == V_BOOL) {
        buf_add_text(out, value->boolean ? "True" : "False");
    } else if (value->type == V_INT) {
        buf_printf(out, "%" PRId64, value->integer);
    } else if (value->type == V_FLOAT) {
        buf_add_float(out, value->real);
    } else if (value_is_big_integer(value)) {
        buf_add_text(out, value->text);
    } else if (value->flavor == FLAVOR_MARKUP) {
        buf_add_text(out, "Markup(");
        add_quoted(out, value);
        buf_add_char(out, ')');
    } else if (value_text(value)) {
        add_quoted(out, value);
    } else if (value->type != V_OBJECT) {
        add_container(out, value, parent);
    } else if (value->object_class->repr) {
        value->object_class->repr(value, out);
    } else {
        buf_printf(out, "<%s>", value->object_class->name);
    }
}

void buf_add_repr(struct buf *out, const struct value *value)
{
    add_repr(out, value, NULL);
}

const char *value_repr(struct arena *arena, const struct value *value)
{
    struct buf out = { .arena = arena };
    buf_add_repr(&out, value);
    return buf_text(&out);
}

void buf_add_str(struct buf *out, const struct value *value)
{
    if (value_is(value, V_STRING))
        buf_add(out, value->text, value->length);
    else
        buf_add_repr(out, value);
}

const char *value_str(struct arena *arena, const struct value *value)
{
    if (value_is(value, V_STRING))
        return value->text;
    return value_repr(arena, value);
}

const char *value_as_written(struct arena *arena, const struct value *value)
{
    const char *spelling = value_spelling(value);
    if (spelling && !value_is_time(value))
        return arena_printf(arena, "%s", spelling);
    return value_str(arena, value);
}
