/* Indexing, searching, splitting and recasing strings by character. */
#include "states/tree/jinja/python/str.h"

#include <ctype.h>
#include <wctype.h>

#include "common/base/text.h"
#include "common/base/utf8.h"

#define ASCII_END 0x80
#define SHARP_S 0xDF

bool character_is_space(uint32_t character)
{
    if (character < ASCII_END)
        return character == ' ' || (character >= '\t' && character <= '\r') || (character >= 0x1C && character <= 0x1F);
    return character == 0x85 || character == 0xA0 || character == 0x1680 ||
           (character >= 0x2000 && character <= 0x200A) || character == 0x2028 || character == 0x2029 ||
           character == 0x202F || character == 0x205F || character == 0x3000;
}

bool character_is_letter(uint32_t character)
{
    if (character < ASCII_END)
        return isalpha((int)character);
    return iswalpha_l(character, utf8_locale());
}

bool character_is_digit(uint32_t character)
{
    return character >= '0' && character <= '9';
}

bool character_is_word(uint32_t character)
{
    return character == '_' || character_is_digit(character) || character_is_letter(character);
}

bool character_is_upper(uint32_t character)
{
    if (character < ASCII_END)
        return isupper((int)character);
    return iswupper_l(character, utf8_locale());
}

bool character_is_lower(uint32_t character)
{
    if (character < ASCII_END)
        return islower((int)character);
    return iswlower_l(character, utf8_locale());
}

/* The character that ends at the byte `*offset`, which moves to its start. */
static uint32_t previous_character(const char *text, size_t *offset)
{
    size_t end = *offset;
    size_t start = end - 1;
    while (start > 0 && end - start < 4 && ((unsigned char)text[start] & 0xC0) == 0x80)
        start--;
    size_t next = start;
    uint32_t character = utf8_next(text, end, &next);
    if (next != end) {
        start = next = end - 1;
        character = utf8_next(text, end, &next);
    }
    *offset = start;
    return character;
}

size_t str_leading_space(const char *text, size_t length)
{
    size_t end = 0;
    for (size_t next = 0; next < length && character_is_space(utf8_next(text, length, &next));)
        end = next;
    return end;
}

size_t str_trailing_space(const char *text, size_t length)
{
    size_t start = length;
    for (size_t previous = length; previous > 0 && character_is_space(previous_character(text, &previous));)
        start = previous;
    return length - start;
}

uint32_t str_next(const struct value *string, size_t *offset)
{
    unsigned char byte = (unsigned char)string->text[*offset];
    if (byte >= ASCII_END && string->type != V_BYTES)
        return utf8_next(string->text, string->length, offset);
    ++*offset;
    return byte;
}

size_t str_position(const struct value *string, size_t offset)
{
    size_t position = 0;
    for (size_t next = 0; next < offset; position++)
        str_next(string, &next);
    return position;
}

size_t str_length(const struct value *string)
{
    return str_position(string, string->length);
}

size_t str_offset(const struct value *string, size_t position)
{
    size_t offset = 0;
    for (; position > 0 && offset < string->length; position--)
        str_next(string, &offset);
    return offset;
}

static struct value *of_same_kind(const struct value *model, struct value *string)
{
    string->type = model->type;
    string->flavor = model->flavor;
    return string;
}

struct value *str_like(const struct value *model, const struct buf *out)
{
    return of_same_kind(model, buf_value(out));
}

struct value *str_part(struct arena *arena, const struct value *string, size_t start, size_t end)
{
    return of_same_kind(string, value_string_n(arena, string->text + start, end - start));
}

struct value *str_with_flavor(struct arena *arena, const struct value *string, enum value_flavor flavor)
{
    struct value *copy = value_string_n(arena, string->text, string->length);
    copy->flavor = flavor;
    return copy;
}

struct value *str_characters(struct arena *arena, const struct value *string)
{
    struct value *characters = list_new(arena);
    for (size_t start = 0, end = 0; end < string->length; start = end) {
        uint32_t character = str_next(string, &end);
        list_add(characters, string->type == V_BYTES ? value_int(arena, character)
                                                     : value_string_n(arena, string->text + start, end - start));
    }
    return characters;
}

int64_t str_find(const struct value *string, const struct value *wanted, size_t start, size_t end, enum str_side from)
{
    if (start > end || end - start < wanted->length)
        return -1;
    if (from == SIDE_LEFT) {
        const char *found = memmem(string->text + start, end - start, wanted->text, wanted->length);
        return found ? found - string->text : -1;
    }
    for (size_t place = end - wanted->length + 1; place-- > start;) {
        if (memcmp(string->text + place, wanted->text, wanted->length) == 0)
            return (int64_t)place;
    }
    return -1;
}

size_t str_count(const struct value *string, const struct value *wanted, size_t start, size_t end)
{
    if (wanted->length == 0) {
        if (start > end)
            return 0;
        return str_position(string, end) - str_position(string, start) + 1;
    }
    size_t count = 0;
    for (int64_t found; (found = str_find(string, wanted, start, end, SIDE_LEFT)) >= 0; count++)
        start = (size_t)found + wanted->length;
    return count;
}

static bool is_stripped(uint32_t character, const struct value *characters)
{
    if (value_is_none(characters))
        return character_is_space(character);
    for (size_t offset = 0; offset < characters->length;) {
        if (utf8_next(characters->text, characters->length, &offset) == character)
            return true;
    }
    return false;
}

struct value *str_strip(struct arena *arena, const struct value *string, const struct value *characters,
                        enum str_side side)
{
    size_t start = 0;
    size_t end = string->length;
    for (size_t next = 0; (side & SIDE_LEFT) && next < end; start = next) {
        if (!is_stripped(utf8_next(string->text, end, &next), characters))
            break;
    }
    for (size_t previous = end; (side & SIDE_RIGHT) && previous > start; end = previous) {
        if (!is_stripped(previous_character(string->text, &previous), characters))
            break;
    }
    return str_part(arena, string, start, end);
}

/* The length in bytes of the word at one side of a stretch that neither starts nor ends there with whitespace. */
static size_t word_length(const char *text, size_t length, enum str_side side)
{
    size_t edge = side == SIDE_LEFT ? 0 : length;
    size_t taken = 0;
    while (taken < length) {
        if (character_is_space(side == SIDE_LEFT ? utf8_next(text, length, &edge) : previous_character(text, &edge)))
            break;
        taken = side == SIDE_LEFT ? edge : length - edge;
    }
    return taken;
}

static void split_words(struct value *parts, const struct value *string, int64_t limit, enum str_side from)
{
    for (size_t start = 0, end = string->length;; limit--) {
        if (from == SIDE_LEFT)
            start += str_leading_space(string->text + start, end - start);
        else
            end -= str_trailing_space(string->text, end);
        if (start == end)
            return;
        size_t length = limit == 0 ? end - start : word_length(string->text + start, end - start, from);
        size_t word = from == SIDE_LEFT ? start : end - length;
        list_add(parts, str_part(parts->arena, string, word, word + length));
        if (from == SIDE_LEFT)
            start += length;
        else
            end -= length;
    }
}

static void split_at(struct value *parts, const struct value *string, const struct value *separator, int64_t limit,
                     enum str_side from)
{
    size_t start = 0;
    size_t end = string->length;
    for (int64_t found; limit != 0 && (found = str_find(string, separator, start, end, from)) >= 0; limit--) {
        size_t after = (size_t)found + separator->length;
        if (from == SIDE_LEFT) {
            list_add(parts, str_part(parts->arena, string, start, (size_t)found));
            start = after;
        } else {
            list_add(parts, str_part(parts->arena, string, after, end));
            end = (size_t)found;
        }
    }
    list_add(parts, str_part(parts->arena, string, start, end));
}

struct value *str_split(struct arena *arena, const struct value *string, const struct value *separator, int64_t limit,
                        enum str_side from)
{
    struct value *parts = list_new(arena);
    if (value_is_none(separator))
        split_words(parts, string, limit < 0 ? -1 : limit, from);
    else
        split_at(parts, string, separator, limit < 0 ? -1 : limit, from);
    if (from == SIDE_RIGHT)
        list_reverse(parts);
    return parts;
}

static bool ends_line(uint32_t character)
{
    return (character >= '\n' && character <= '\r') || (character >= 0x1C && character <= 0x1E) || character == 0x85 ||
           character == 0x2028 || character == 0x2029;
}

struct value *str_lines(struct arena *arena, const struct value *string, bool keep_ends)
{
    struct value *lines = list_new(arena);
    size_t start = 0;
    for (size_t next = 0; next < string->length;) {
        size_t end = next;
        uint32_t character = str_next(string, &next);
        if (!ends_line(character))
            continue;
        next += character == '\r' && string->text[next] == '\n';
        list_add(lines, str_part(arena, string, start, keep_ends ? next : end));
        start = next;
    }
    if (start < string->length)
        list_add(lines, str_part(arena, string, start, string->length));
    return lines;
}

struct value *str_replace(struct arena *arena, const struct value *string, const struct value *old,
                          const struct value *replacement, int64_t limit)
{
    struct buf out = { .arena = arena };
    size_t copied = 0;
    size_t from = 0;
    limit = limit < 0 ? -1 : limit;
    for (int64_t found; limit != 0 && (found = str_find(string, old, from, string->length, SIDE_LEFT)) >= 0; limit--) {
        buf_add(&out, string->text + copied, (size_t)found - copied);
        buf_add(&out, replacement->text, replacement->length);
        from = copied = (size_t)found + old->length;
        if (old->length == 0)
            str_next(string, &from);
    }
    buf_add(&out, string->text + copied, string->length - copied);
    return str_like(string, &out);
}

struct value *str_pad(struct arena *arena, const struct value *string, int64_t width, const char *fill,
                      enum str_side side)
{
    int64_t length = (int64_t)str_length(string);
    int64_t missing = width > length ? width - length : 0;
    int64_t before;
    if (side == SIDE_LEFT)
        before = missing;
    else if (side == SIDE_RIGHT)
        before = 0;
    else
        before = missing / 2 + (missing & width & 1);
    struct buf out = { .arena = arena };
    for (int64_t done = 0; done < before; done++)
        buf_add_text(&out, fill);
    buf_add(&out, string->text, string->length);
    for (int64_t done = before; done < missing; done++)
        buf_add_text(&out, fill);
    return str_like(string, &out);
}

static bool wants_capital(enum str_case wanted, uint32_t character, uint32_t previous, bool is_first)
{
    switch (wanted) {
    case CASE_UPPER:
        return true;
    case CASE_SWAPPED:
        return !character_is_upper(character);
    case CASE_CAPITALIZED:
        return is_first;
    case CASE_TITLE:
        return !character_is_upper(previous) && !character_is_lower(previous);
    case CASE_HEADLINE:
        return character_is_space(previous) || (previous && previous < ASCII_END && strchr("-({[<", (int)previous));
    default:
        return false;
    }
}

struct value *str_recase(struct arena *arena, const struct value *string, enum str_case wanted)
{
    struct buf out = { .arena = arena };
    uint32_t previous = ' ';
    for (size_t offset = 0; offset < string->length;) {
        bool is_first = offset == 0;
        uint32_t character = str_next(string, &offset);
        bool capital = wants_capital(wanted, character, previous, is_first);
        if (character < ASCII_END || string->type == V_BYTES)
            buf_add_char(&out, (char)(capital ? toupper((int)character) : tolower((int)character)));
        else if (character == SHARP_S && capital)
            buf_add_text(&out, wanted == CASE_CAPITALIZED || wanted == CASE_TITLE ? "Ss" : "SS");
        else if (character == SHARP_S && wanted == CASE_FOLDED)
            buf_add_text(&out, "ss");
        else
            utf8_add(&out, capital ? towupper_l(character, utf8_locale()) : towlower_l(character, utf8_locale()));
        previous = character;
    }
    return str_like(string, &out);
}

bool str_has_case(const struct value *string, enum str_case wanted)
{
    bool has_letter = false;
    bool after_letter = false;
    for (size_t offset = 0; offset < string->length;) {
        uint32_t character = str_next(string, &offset);
        bool is_upper = character_is_upper(character);
        bool is_cased = is_upper || character_is_lower(character);
        if (is_cased && is_upper != (wanted == CASE_UPPER || (wanted == CASE_TITLE && !after_letter)))
            return false;
        has_letter |= is_cased;
        after_letter = is_cased;
    }
    return has_letter;
}

struct value *str_escape(struct arena *arena, const struct value *string)
{
    static const char special[] = "&<>'\"";
    static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&#39;", "&#34;" };
    struct buf out = { .arena = arena };
    for (size_t index = 0; index < string->length; index++) {
        const char *found = memchr(special, string->text[index], ARRAY_LENGTH(entities));
        if (found)
            buf_add_text(&out, entities[found - special]);
        else
            buf_add_char(&out, string->text[index]);
    }
    struct value *markup = buf_value(&out);
    markup->flavor = FLAVOR_MARKUP;
    return markup;
}

/* Without outer whitespace and the underscores between digits. NULL when another underscore or a NUL is left. */
static const char *number_text(struct arena *arena, const struct value *string, int (*is_digit)(int))
{
    const struct value *stripped = str_strip(arena, string, NULL, SIDE_BOTH);
    const char *text = stripped->text;
    for (const char *mark = strchr(text, '_'); mark; mark = strchr(mark + 1, '_')) {
        if (mark == text || !is_digit((unsigned char)mark[-1]) || !is_digit((unsigned char)mark[1]))
            return NULL;
    }
    if (strlen(text) != stripped->length)
        return NULL;
    return text_replace(arena, text, "_", "");
}

enum number_reading str_to_int(struct arena *arena, const struct value *string, int base, int64_t *ret)
{
    const char *text = number_text(arena, string, isalnum);
    if (!text)
        return NUMBER_MALFORMED;
    const char *digits = text + (*text == '-' || *text == '+');
    int letter = *digits == '0' ? tolower((unsigned char)digits[1]) : 0;
    int prefixed = 0;
    if (letter == 'x')
        prefixed = 16;
    else if (letter == 'o')
        prefixed = 8;
    else if (letter == 'b')
        prefixed = 2;
    if (prefixed && (base == 0 || base == prefixed)) {
        base = prefixed;
        digits += 2;
    } else if (base == 0) {
        base = 10;
        if (*digits == '0' && digits[strspn(digits, "0")])
            return NUMBER_MALFORMED;
    }
    for (const char *digit = digits; *digit; digit++) {
        int character = tolower((unsigned char)*digit);
        if (!isalnum(character) || (isdigit(character) ? character - '0' : character - 'a' + 10) >= base)
            return NUMBER_MALFORMED;
    }
    if (!*digits)
        return NUMBER_MALFORMED;
    text = *text == '-' ? arena_printf(arena, "-%s", digits) : digits;
    if (text_to_int(text, base, ret))
        return NUMBER_READ;
    return NUMBER_TOO_LARGE;
}

bool str_to_float(struct arena *arena, const struct value *string, double *ret)
{
    const char *text = number_text(arena, string, isdigit);
    return text && !strchr(text, '(') && text_to_float(text, ret);
}
