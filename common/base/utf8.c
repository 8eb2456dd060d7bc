/* Decoding, encoding, checking and repairing UTF-8. */
#include "common/base/utf8.h"

#include <string.h>

#define STRAY_BYTE_BASE 0xDC00U

static size_t sequence_length(unsigned char lead)
{
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    if (lead < 0xE0)
        return 2;
    return lead < 0xF0 ? 3 : 4;
}

uint32_t utf8_next(const char *text, size_t length, size_t *offset)
{
    static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
    const unsigned char *bytes = (const unsigned char *)text + *offset;
    size_t available = length - *offset;
    *offset += 1;
    if (bytes[0] < 0x80)
        return bytes[0];

    uint32_t stray = STRAY_BYTE_BASE + bytes[0];
    size_t count = sequence_length(bytes[0]);
    if (count == 0 || count > available)
        return stray;
    uint32_t character = bytes[0] & (0x7FU >> count);
    for (size_t index = 1; index < count; index++) {
        if ((bytes[index] & 0xC0) != 0x80)
            return stray;
        character = character << 6 | (bytes[index] & 0x3FU);
    }
    if (character < smallest[count] || character > 0x10FFFF || (character >= 0xD800 && character <= 0xDFFF))
        return stray;
    *offset += count - 1;
    return character;
}

void utf8_add(struct buf *out, uint32_t character)
{
    static const unsigned char leads[] = { 0, 0xC0, 0xE0, 0xF0 };
    if (character < 0x80 || utf8_is_stray_byte(character)) {
        buf_add_char(out, (char)(character & 0xFF));
        return;
    }
    unsigned following = 1 + (character >= 0x800) + (character >= 0x10000);
    buf_add_char(out, (char)(leads[following] | character >> (6 * following)));
    while (following-- > 0)
        buf_add_char(out, (char)(0x80 | ((character >> (6 * following)) & 0x3F)));
}

/* Where the first stray byte lies, or `length`. */
static size_t valid_length(const char *text, size_t length)
{
    size_t valid = 0;
    while (valid < length) {
        size_t next = valid;
        if ((unsigned char)text[valid] < 0x80)
            next++;
        else if (utf8_is_stray_byte(utf8_next(text, length, &next)))
            break;
        valid = next;
    }
    return valid;
}

bool utf8_valid(const char *text, size_t length)
{
    return valid_length(text, length) == length;
}

size_t utf8_count(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t offset = 0; offset < length; count++)
        utf8_next(text, length, &offset);
    return count;
}

void utf8_add_repaired(struct buf *out, const char *text, size_t length)
{
    for (size_t offset = 0; offset < length; offset++) {
        size_t valid = valid_length(text + offset, length - offset);
        buf_add(out, text + offset, valid);
        offset += valid;
        if (offset < length)
            utf8_add(out, UTF8_REPLACEMENT);
    }
}

size_t utf8_bom_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

locale_t utf8_locale(void)
{
    static locale_t locale;
    if (!locale)
        locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!locale)
        locale = newlocale(LC_CTYPE_MASK, "C", (locale_t)0);
    return locale;
}
