/* Breaking text into lines where Python's textwrap does. */
#include "common/text/wrap.h"

#include <ctype.h>
#include <wctype.h>

#include "common/base/text.h"
#include "common/base/utf8.h"

#define CHARACTER_BYTES_MAX 4

struct wrapper {
    const struct wrapping *wrapping;
    const char *text;
    const char *at, *piece_end; /* what is left of the current piece */
};

/* What follows the letter at `at`, or NULL when there is none. */
static const char *past_letter(const char *at)
{
    size_t length = 0;
    uint32_t character = 0;
    if (*at)
        character = utf8_next(at, strnlen(at, CHARACTER_BYTES_MAX), &length);
    bool is_letter =
        character < 0x80 ? character == '_' || isalpha((int)character) : iswalpha_l(character, utf8_locale());
    return is_letter ? at + length : NULL;
}

/* The start of the letter that ends at `at`, or NULL when there is none. */
static const char *letter_before(const char *text, const char *at)
{
    for (ptrdiff_t length = 1; length <= CHARACTER_BYTES_MAX && length <= at - text; length++) {
        if (past_letter(at - length) == at)
            return at - length;
    }
    return NULL;
}

/* The length of a dash of several hyphens between two words, or 0. */
static size_t dash_length(const char *text, const char *at)
{
    if (*at != '-' || at == text || (!letter_before(text, at) && !strchr("0123456789!\"'&.,?", at[-1])))
        return 0;
    size_t length = strspn(at, "-");
    if (length > 1 && (past_letter(at + length) || isdigit((unsigned char)at[length])))
        return length;
    return 0;
}

/* A hyphen with two letters on each side, which may have a hyphen between them. */
static bool joins_words(const char *text, const char *at)
{
    if (*at != '-')
        return false;
    const char *before = letter_before(text, at);
    const char *after = past_letter(at + 1);
    return before && after && letter_before(text, before - (before > text && before[-1] == '-')) &&
           past_letter(after + (*after == '-'));
}

/* A piece is a run of whitespace, a dash, or a word up to a hyphen. */
static const char *end_of_piece(const struct wrapper *wrapper)
{
    const char *at = wrapper->at;
    if (!*at || isspace((unsigned char)*at))
        return at + strspn(at, TEXT_WHITESPACE);
    if (wrapper->wrapping->keeps_hyphenated_words)
        return at + strcspn(at, TEXT_WHITESPACE);
    if (dash_length(wrapper->text, at))
        return at + dash_length(wrapper->text, at);
    for (at++; *at && !isspace((unsigned char)*at) && !dash_length(wrapper->text, at); at++) {
        if (joins_words(wrapper->text, at))
            return at + 1;
    }
    return at;
}

static void move_to(struct wrapper *wrapper, const char *place)
{
    wrapper->at = place;
    if (place == wrapper->piece_end)
        wrapper->piece_end = end_of_piece(wrapper);
}

/* The end of the first `count` characters of the current piece, or of all of it. */
static const char *after_characters(const struct wrapper *wrapper, size_t count)
{
    size_t length = (size_t)(wrapper->piece_end - wrapper->at);
    size_t offset = 0;
    for (; count > 0 && offset < length; count--)
        utf8_next(wrapper->at, length, &offset);
    return wrapper->at + offset;
}

/* Where a word that is longer than any line is cut to fill `room`. */
static const char *cut_long_word(const struct wrapper *wrapper, size_t room)
{
    const char *end = after_characters(wrapper, room);
    const char *hyphen = memrchr(wrapper->at, '-', (size_t)(end - wrapper->at));
    bool has_hyphen = hyphen && hyphen > wrapper->at + strspn(wrapper->at, "-");
    if (has_hyphen && !wrapper->wrapping->keeps_hyphenated_words)
        return hyphen + 1;
    return end;
}

/* Moves past one line, and gives its end without a last piece that is blank. */
static const char *take_line(struct wrapper *wrapper)
{
    size_t width = wrapper->wrapping->width;
    size_t room = width;
    const char *start = wrapper->at;
    const char *last = start;
    while (*wrapper->at && after_characters(wrapper, room) == wrapper->piece_end) {
        room -= utf8_count(wrapper->at, (size_t)(wrapper->piece_end - wrapper->at));
        last = wrapper->at;
        move_to(wrapper, wrapper->piece_end);
    }
    bool keeps_long = wrapper->wrapping->keeps_long_words;
    if (after_characters(wrapper, width) != wrapper->piece_end && (!keeps_long || wrapper->at == start)) {
        last = wrapper->at;
        move_to(wrapper, keeps_long ? wrapper->piece_end : cut_long_word(wrapper, room));
    }
    return isspace((unsigned char)*last) ? last : wrapper->at;
}

struct value *text_wrap_as(struct arena *arena, const char *text, const struct wrapping *wrapping)
{
    struct wrapper wrapper = { wrapping, text, text, text };
    struct value *lines = list_new(arena);
    move_to(&wrapper, text);
    while (*wrapper.at) {
        if (lines->length > 0 && isspace((unsigned char)*wrapper.at))
            move_to(&wrapper, wrapper.piece_end);
        const char *start = wrapper.at;
        const char *end = take_line(&wrapper);
        if (end > start)
            list_add(lines, value_string_n(arena, start, (size_t)(end - start)));
    }
    return lines;
}

struct value *text_wrap(struct arena *arena, const char *text, size_t width)
{
    char *spaced = arena_strdup(arena, text);
    for (char *at = spaced; (at = strpbrk(at, "\t\n\r\v\f"));)
        *at = ' ';
    return text_wrap_as(arena, spaced, &(struct wrapping){ .width = width });
}
