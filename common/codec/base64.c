/* Base64 through libsodium. */
#include "common/codec/base64.h"

#include <sodium.h>

#define BYTES_PER_LINE ((size_t)BASE64_MIME_WIDTH / 4 * 3)

void base64_encode(struct buf *out, const void *bytes, size_t length)
{
    size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);
    sodium_bin2base64(buf_reserve(out, size), size, bytes, length, sodium_base64_VARIANT_ORIGINAL);
    buf_set_length(out, out->length + size - 1);
}

void base64_encode_lines(struct buf *out, const void *bytes, size_t length)
{
    for (size_t offset = 0; offset < length; offset += BYTES_PER_LINE) {
        size_t left = length - offset;
        base64_encode(out, (const char *)bytes + offset, left < BYTES_PER_LINE ? left : BYTES_PER_LINE);
        buf_add_char(out, '\n');
    }
}

bool base64_decode(struct buf *out, const char *text, size_t length)
{
    size_t decoded = 0;
    unsigned char *room = (unsigned char *)buf_reserve(out, length + 1);
    bool valid = sodium_base642bin(room, length + 1, text, length, " \t\r\n=", &decoded, NULL,
                                   sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0;
    buf_set_length(out, out->length + (valid ? decoded : 0));
    return valid;
}
