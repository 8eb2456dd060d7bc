/* Searching, splitting, joining and converting C strings. */
#include "common/base/text.h"

#include <ctype.h>

#include "common/base/repr.h"
#include "common/base/utf8.h"

/* Longer words are not names that someone misspelt. */
#define SPELLING_LENGTH_MAX 64

const char *text_after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *text_strip_end(struct arena *arena, const char *text)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(TEXT_WHITESPACE, text[length - 1]))
        length--;
    return arena_copy(arena, text, length);
}

char *text_strip(struct arena *arena, const char *text)
{
    return text_strip_end(arena, text + strspn(text, TEXT_WHITESPACE));
}

char *text_lower(struct arena *arena, const char *text)
{
    char *lower = arena_strdup(arena, text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

const char *text_replace(struct arena *arena, const char *text, const char *old, const char *replacement)
{
    return text_join(arena, text_split(arena, text, old), replacement);
}

struct value *text_split(struct arena *arena, const char *text, const char *separator)
{
    struct value *parts = list_new(arena);
    for (const char *end = strstr(text, separator); end; end = strstr(text, separator)) {
        list_add(parts, value_string_n(arena, text, (size_t)(end - text)));
        text = end + strlen(separator);
    }
    list_add_string(parts, text);
    return parts;
}

struct value *text_words(struct arena *arena, const char *text)
{
    struct value *words = list_new(arena);
    for (text += strspn(text, TEXT_WHITESPACE); *text; text += strspn(text, TEXT_WHITESPACE)) {
        size_t length = strcspn(text, TEXT_WHITESPACE);
        list_add(words, value_string_n(arena, text, length));
        text += length;
    }
    return words;
}

struct value *text_lines(struct arena *arena, const char *text, size_t length)
{
    struct value *lines = list_new(arena);
    for (size_t start = 0; start < length;) {
        const char *newline = memchr(text + start, '\n', length - start);
        size_t end = newline ? (size_t)(newline - text) : length;
        bool crlf = newline && end > start && text[end - 1] == '\r';
        list_add(lines, value_string_n(arena, text + start, end - start - crlf));
        start = end + 1;
    }
    return lines;
}

const char *text_join(struct arena *arena, const struct value *list, const char *separator)
{
    struct buf out = { .arena = arena };
    LIST_EACH (item, list) {
        buf_add_text(&out, item_index ? separator : "");
        if (value_spelling(item))
            buf_add_text(&out, value_as_written(arena, item));
        else
            buf_add_str(&out, item);
    }
    return buf_text(&out);
}

char *text_concat(struct arena *arena, ...)
{
    va_list texts;
    size_t length = 0;
    va_start(texts, arena);
    for (const char *text; (text = va_arg(texts, const char *));)
        length += strlen(text);
    va_end(texts);

    char *whole = arena_zero(arena, length + 1);
    char *end = whole;
    va_start(texts, arena);
    for (const char *text; (text = va_arg(texts, const char *));)
        end = stpcpy(end, text);
    va_end(texts);
    return whole;
}

bool text_to_int(const char *text, int base, int64_t *ret)
{
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, base);
    if (errno || end == text || *end)
        return false;
    *ret = number;
    return true;
}

bool text_to_float(const char *text, double *ret)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || strpbrk(text, "xX"))
        return false;
    *ret = number;
    return true;
}

const char *text_hex(struct arena *arena, const void *bytes, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = arena_array(arena, length + 1, 2);
    for (size_t index = 0; index < length; index++) {
        unsigned char byte = ((const unsigned char *)bytes)[index];
        hex[2 * index] = digits[byte >> 4];
        hex[2 * index + 1] = digits[byte & 0xF];
    }
    return hex;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Levenshtein's, one row at a time. */
static size_t edit_distance(const char *word, size_t length, const char *other)
{
    size_t rows[3][SPELLING_LENGTH_MAX + 1];
    size_t done = 0;
    for (size_t column = 0; column <= length; column++)
        rows[0][column] = column;
    for (; other[done]; done++) {
        size_t *row = rows[(done + 1) % 3];
        const size_t *above = rows[done % 3];
        const size_t *two_above = rows[(done + 2) % 3];
        row[0] = done + 1;
        for (size_t column = 1; column <= length; column++) {
            size_t substituted = above[column - 1] + (word[column - 1] != other[done]);
            row[column] = smaller(substituted, smaller(above[column], row[column - 1]) + 1);
            bool swapped =
                done > 0 && column > 1 && word[column - 1] == other[done - 1] && word[column - 2] == other[done];
            if (swapped)
                row[column] = smaller(row[column], two_above[column - 2] + 1);
        }
    }
    return rows[done % 3][length];
}

const char *text_nearest(const char *word, const struct value *candidates)
{
    size_t length = strlen(word);
    if (length > SPELLING_LENGTH_MAX)
        return NULL;
    const char *nearest = NULL;
    size_t to_beat = length < 4 ? 2 : 3 + length / 8;
    LIST_EACH (candidate, candidates) {
        size_t distance = edit_distance(word, length, candidate->text);
        if (distance < to_beat) {
            nearest = candidate->text;
            to_beat = distance;
        }
    }
    return nearest;
}

bool text_looks_binary(const char *text, size_t length)
{
    size_t sample = length < TEXT_SAMPLE_SIZE ? length : TEXT_SAMPLE_SIZE;
    if (memchr(text, '\0', sample))
        return true;
    size_t high = 0;
    size_t controls = 0;
    bool is_utf8 = true;
    for (size_t at = 0; at < sample;) {
        size_t start = at;
        uint32_t character = utf8_next(text, length, &at);
        high += character >= 0x80 ? at - start : 0;
        controls += character == 0x7F || (character < ' ' && !strchr("\n\r\t\f\b", (int)character));
        is_utf8 = is_utf8 && !utf8_is_stray_byte(character);
    }
    return (controls + (is_utf8 ? 0 : high)) * 10 > sample * 3;
}

struct value *text_fields(struct arena *arena, const struct value *lines, char separator)
{
    struct value *fields = dict_new(arena);
    LIST_EACH (line, lines) {
        const char *at = strchr(line->text, separator);
        if (at)
            dict_set_string(fields, text_strip(arena, arena_copy(arena, line->text, (size_t)(at - line->text))),
                            text_strip(arena, at + 1));
    }
    return fields;
}
