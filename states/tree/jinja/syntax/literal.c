/* Numbers and strings as a template spells them. */
#include <ctype.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "states/tree/jinja/syntax/lexer.h"

#define DECIMAL "0123456789"
#define HEXADECIMAL "0123456789abcdefABCDEF"
#define CHARACTER_MAX 0x10FFFF

static bool is_among(char character, const char *digits)
{
    return character && strchr(digits, character);
}

/* One underscore may stand before any digit. */
static const char *skip_digits(const char *text, const char *digits)
{
    while (is_among(text[*text == '_'], digits))
        text += 1 + (*text == '_');
    return text;
}

static const char *skip_fraction_and_exponent(const char *text)
{
    if (*text == '.' && is_among(text[1], DECIMAL))
        text = skip_digits(text + 1, DECIMAL);
    if (!is_among(*text, "eE"))
        return text;
    const char *exponent = text + 1 + is_among(text[1], "+-");
    if (is_among(*exponent, DECIMAL))
        return skip_digits(exponent, DECIMAL);
    return text;
}

static const char *without_underscores(struct arena *arena, const char *start, const char *end)
{
    return text_replace(arena, arena_copy(arena, start, (size_t)(end - start)), "_", "");
}

struct value *literal_number(struct arena *arena, const char **text, bool after_dot, const char **problem)
{
    static const struct {
        const char *letters, *digits;
        int base;
    } prefixes[] = { { "bB", "01", 2 }, { "oO", "01234567", 8 }, { "xX", HEXADECIMAL, 16 } };
    const char *start = *text;
    const char *whole_end = skip_digits(start, DECIMAL);
    /* In "rows.0.1" the numbers are two indexes. */
    if (after_dot)
        *text = whole_end;
    else
        *text = skip_fraction_and_exponent(whole_end);
    if (*text != whole_end)
        return value_float(arena, strtod(without_underscores(arena, start, *text), NULL));

    int base = 10;
    if (*start == '0')
        *text = skip_digits(start, "0");
    for (size_t index = 0; index < ARRAY_LENGTH(prefixes) && base == 10; index++) {
        if (*start != '0' || !is_among(start[1], prefixes[index].letters))
            continue;
        const char *end = skip_digits(start + 2, prefixes[index].digits);
        if (end > start + 2) {
            base = prefixes[index].base;
            start += 2;
            *text = end;
        }
    }
    int64_t integer;
    if (text_to_int(without_underscores(arena, start, *text), base, &integer))
        return value_int(arena, integer);
    *problem = "the integer needs more than 64 bits";
    return NULL;
}

/* `text` follows a backslash. Gives what follows the escape, or NULL for a malformed one. */
static const char *add_escape(struct buf *out, const char *text)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    size_t digits = 0;
    if (*text == 'x')
        digits = 2;
    else if (*text == 'u')
        digits = 4;
    else if (*text == 'U')
        digits = 8;
    uint32_t code = 0;
    if (digits) {
        for (size_t index = 1; index <= digits; index++) {
            if (!is_among(text[index], HEXADECIMAL))
                return NULL;
            code = code * 16 + (uint32_t)(strchr(HEXADECIMAL, tolower(text[index])) - HEXADECIMAL);
        }
        if (code > CHARACTER_MAX)
            return NULL;
        utf8_add(out, code);
        return text + 1 + digits;
    }
    for (; digits < 3 && is_among(text[digits], "01234567"); digits++)
        code = code * 8 + (uint32_t)(text[digits] - '0');
    if (digits) {
        utf8_add(out, code);
        return text + digits;
    }
    if (*text == 'N')
        return NULL;
    if (is_among(*text, letters)) {
        buf_add_char(out, meanings[strchr(letters, *text) - letters]);
    } else if (*text != '\n') {
        buf_add_char(out, '\\');
        return text;
    }
    return text + 1;
}

struct value *literal_string(struct arena *arena, const char **text, const char *end, const char *newline,
                             const char **problem)
{
    struct buf out = { .arena = arena };
    char quote = **text;
    const char *at = *text + 1;
    while (at && at < end && *at != quote) {
        if (*at == '\\') {
            at = add_escape(&out, at + 1);
        } else if (*at == '\n') {
            buf_add_text(&out, newline);
            at++;
        } else {
            buf_add_char(&out, *at++);
        }
    }
    if (!at || at >= end) {
        *problem = at ? "the string has no closing quote" : "the string has a malformed \\x, \\u or \\N escape";
        return NULL;
    }
    *text = at + 1;
    return buf_value(&out);
}
