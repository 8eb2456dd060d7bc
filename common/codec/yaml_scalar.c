/* Telling the type of a plain YAML scalar from its spelling, and converting it. */
#include "common/codec/yaml_scalar.h"

#include <math.h>
#include <strings.h>

#include "common/base/text.h"

#define DIGITS "0123456789"
#define SEXAGESIMAL_BASE 60

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* `word` as it is, capitalised, or in capitals. */
static bool is_spelling_of(const char *text, const char *word)
{
    if (strcasecmp(text, word) != 0)
        return false;
    bool rest_lower = true;
    bool all_upper = true;
    for (size_t index = 0; text[index]; index++) {
        rest_lower = rest_lower && (index == 0 || text[index] == word[index]);
        all_upper = all_upper && text[index] != word[index];
    }
    return rest_lower || all_upper;
}

static bool is_true(const char *text)
{
    return is_spelling_of(text, "true") || is_spelling_of(text, "yes") || is_spelling_of(text, "on");
}

static bool is_false(const char *text)
{
    return is_spelling_of(text, "false") || is_spelling_of(text, "no") || is_spelling_of(text, "off");
}

static bool consists_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static const char *skip_sign(const char *text)
{
    return *text == '-' || *text == '+' ? text + 1 : text;
}

static const char *skip_sexagesimal_parts(const char *text)
{
    while (text[0] == ':' && is_digit(text[1]))
        text += text[1] <= '5' && is_digit(text[2]) ? 3 : 2;
    return text;
}

static bool is_fraction(const char *text, bool exponent_allowed)
{
    text += strspn(text, DIGITS "_");
    if (exponent_allowed && (*text == 'e' || *text == 'E'))
        return skip_sign(text + 1) == text + 2 && consists_of(text + 2, DIGITS);
    return !*text;
}

/* In `shape`, 9 is a digit and 0 is a digit that may be absent. NULL when the text does not start that way. */
static const char *skip_shape(const char *text, const char *shape)
{
    for (; *shape; shape++) {
        if (is_digit(*shape) ? is_digit(*text) : *text == *shape)
            text++;
        else if (*shape != '0')
            return NULL;
    }
    return text;
}

static bool is_timestamp(const char *text)
{
    if (text_equal(skip_shape(text, "9999-99-99"), ""))
        return true;
    text = skip_shape(text, "9999-90-90");
    if (!text)
        return false;
    size_t gap = *text == 'T' || *text == 't' ? 1 : strspn(text, " \t");
    text = gap ? skip_shape(text + gap, "90:99:99") : NULL;
    if (!text)
        return false;
    if (*text == '.')
        text += 1 + strspn(text + 1, DIGITS);
    if (!*text)
        return true;
    text += strspn(text, " \t");
    if (skip_sign(text) == text)
        return text_equal(text, "Z");
    return text_equal(skip_shape(text + 1, "90"), "") || text_equal(skip_shape(text + 1, "90:99"), "");
}

static enum scalar_kind number_kind(const char *text)
{
    const char *start = skip_sign(text);
    if (*start == '.') {
        bool is_unsigned = start == text;
        if (is_spelling_of(start + 1, "inf"))
            return SCALAR_FLOAT;
        bool is_nan = text_equal(start, ".nan") || text_equal(start, ".NaN") || text_equal(start, ".NAN");
        if (is_unsigned && (is_nan || (is_digit(start[1]) && is_fraction(start + 1, true))))
            return SCALAR_FLOAT;
        return SCALAR_STRING;
    }
    if (!is_digit(*start))
        return SCALAR_STRING;
    if (start[0] == '0' && (start[1] == 'b' || start[1] == 'x')) {
        if (consists_of(start + 2, start[1] == 'b' ? "01_" : DIGITS "abcdefABCDEF_"))
            return SCALAR_INT;
        return SCALAR_STRING;
    }

    const char *whole_end = start + strspn(start, DIGITS "_");
    const char *end = skip_sexagesimal_parts(whole_end);
    if (*end == '.') {
        if (is_fraction(end + 1, end == whole_end))
            return SCALAR_FLOAT;
        return SCALAR_STRING;
    }
    if (*end)
        return is_timestamp(text) ? SCALAR_RESERVED : SCALAR_STRING;
    if (*start != '0' || consists_of(start, "01234567_"))
        return SCALAR_INT;
    return SCALAR_STRING;
}

enum scalar_kind yaml_scalar_kind(const char *text, size_t length)
{
    if (length == 0)
        return SCALAR_NULL;
    if (memchr(text, '\0', length))
        return SCALAR_STRING;
    if (strchr(DIGITS "+-.", *text))
        return number_kind(text);
    if (length > strlen("false"))
        return SCALAR_STRING;
    if (text_equal(text, "~") || is_spelling_of(text, "null"))
        return SCALAR_NULL;
    if (is_true(text) || is_false(text))
        return SCALAR_BOOL;
    if (text_equal(text, "<<") || text_equal(text, "="))
        return SCALAR_RESERVED;
    return SCALAR_STRING;
}

static struct value *sexagesimal_int(struct arena *arena, const char *digits, bool negative)
{
    int64_t total = 0;
    struct value *parts = text_split(arena, digits, ":");
    LIST_EACH (part, parts) {
        int64_t number;
        if (!text_to_int(part->text, 10, &number) || number < 0 ||
            __builtin_mul_overflow(total, SEXAGESIMAL_BASE, &total) || __builtin_add_overflow(total, number, &total))
            return NULL;
    }
    return value_int(arena, negative ? -total : total);
}

static struct value *int_value(struct arena *arena, const char *text)
{
    if (strchr(text, '_'))
        text = text_replace(arena, text, "_", "");
    const char *digits = skip_sign(text);
    bool negative = *text == '-';
    if (strchr(digits, ':'))
        return sexagesimal_int(arena, digits, negative);

    int base = 10;
    if (digits[0] == '0' && (digits[1] == 'b' || digits[1] == 'x')) {
        base = digits[1] == 'b' ? 2 : 16;
        text = arena_printf(arena, "%s%s", negative ? "-" : "", digits + 2);
    } else if (digits[0] == '0' && digits != text) {
        base = 8; /* only a mode without a sign loses its leading zeros */
    }
    int64_t integer;
    if (text_to_int(text, base, &integer))
        return value_int(arena, integer);
    if (base != 10 || !consists_of(digits, DIGITS))
        return NULL;
    return value_printf(arena, "%s%s", negative ? "-" : "", digits + strspn(digits, "0"));
}

static struct value *float_value(struct arena *arena, const char *text)
{
    const char *digits = skip_sign(text_replace(arena, text, "_", ""));
    double total = 0;
    if (strcasecmp(digits, ".nan") == 0)
        return value_float(arena, NAN);
    if (strcasecmp(digits, ".inf") == 0)
        digits = "inf";
    struct value *parts = text_split(arena, digits, ":");
    LIST_EACH (part, parts) {
        char *end;
        total = total * SEXAGESIMAL_BASE + strtod(part->text, &end);
        if (*end || end == part->text)
            return NULL;
    }
    return value_float(arena, *text == '-' ? -total : total);
}

struct value *yaml_scalar_value(struct arena *arena, enum scalar_kind kind, const char *text, size_t length)
{
    switch (kind) {
    case SCALAR_NULL:
        return value_null();
    case SCALAR_BOOL:
        if (is_true(text) || is_false(text))
            return value_bool(is_true(text));
        return NULL;
    case SCALAR_INT:
        return int_value(arena, text);
    case SCALAR_FLOAT:
        return float_value(arena, text);
    default:
        return value_string_n(arena, text, length);
    }
}
