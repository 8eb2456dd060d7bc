/*
 * msgpack-c writes. Its reader stops at 32 levels and allocates whatever a header claims, so reading is done here.
 */
#include "common/codec/msgpack.h"

#include <errno.h>
#include <inttypes.h>
#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/length_prefix.h"
#include "common/base/repr.h"
#include "common/base/stand_in.h"
#include "common/base/utf8.h"

/* Holds a time as 20240131T12:00:00.000000. */
#define EXTENSION_DATETIME 78
#define DATETIME_LENGTH 24

struct reader {
    struct arena *arena;
    struct err *err;
    const unsigned char *at, *end;
    size_t values_left;
};

static int read_value(struct reader *reader, unsigned depth, struct value **ret);

static int take(struct reader *reader, uint64_t length, const char **ret)
{
    if (length > (uint64_t)(reader->end - reader->at))
        return err_set(reader->err, "the MessagePack data is cut short");
    *ret = (const char *)reader->at;
    reader->at += length;
    return 0;
}

static int read_unsigned(struct reader *reader, unsigned width, uint64_t *ret)
{
    const char *bytes;
    if (take(reader, width, &bytes) < 0)
        return -1;
    *ret = 0;
    for (unsigned index = 0; index < width; index++)
        *ret = *ret << 8 | (unsigned char)bytes[index];
    return 0;
}

static int read_text(struct reader *reader, uint64_t length, bool binary, struct value **ret)
{
    const char *text;
    if (take(reader, length, &text) < 0)
        return -1;
    if (binary || !utf8_valid(text, length))
        *ret = value_bytes(reader->arena, text, length);
    else
        *ret = value_string_n(reader->arena, text, length);
    return 0;
}

static int read_extension(struct reader *reader, uint64_t length, struct value **ret)
{
    uint64_t type;
    if (read_unsigned(reader, 1, &type) < 0 || read_text(reader, length, type != EXTENSION_DATETIME, ret) < 0)
        return -1;
    const char *text = (*ret)->text;
    if (value_is(*ret, V_STRING) && strlen(text) == DATETIME_LENGTH) {
        const char *fraction = strcmp(text + 17, ".000000") == 0 ? "" : text + 17;
        *ret = value_printf(reader->arena, "%.4s-%.2s-%.2s %.8s%s", text, text + 4, text + 6, text + 9, fraction);
        if (text[strspn(text, "0123456789T:.")] == '\0' && text[11] == ':')
            *ret = value_with_spelling(reader->arena, *ret, text);
    }
    return 0;
}

static int read_list(struct reader *reader, uint64_t count, unsigned depth, struct value **ret)
{
    *ret = list_new(reader->arena);
    for (; count > 0; count--) {
        struct value *item;
        if (read_value(reader, depth + 1, &item) < 0)
            return -1;
        list_add(*ret, item);
    }
    return 0;
}

static int read_dict(struct reader *reader, uint64_t count, unsigned depth, struct value **ret)
{
    *ret = dict_new(reader->arena);
    for (; count > 0; count--) {
        struct value *key;
        struct value *value;
        if (read_value(reader, depth + 1, &key) < 0 || read_value(reader, depth + 1, &value) < 0)
            return -1;
        dict_put(*ret, key, value);
    }
    return 0;
}

/* Tags 0xca to 0xd3: floats of 4 and 8 bytes, then unsigned and signed integers of 1 to 8. */
static int read_number(struct reader *reader, unsigned tag, struct value **ret)
{
    unsigned width = 1U << (tag & 3);
    uint64_t bits;
    if (read_unsigned(reader, width, &bits) < 0)
        return -1;
    if (tag == 0xca) {
        uint32_t narrow = (uint32_t)bits;
        float real;
        memcpy(&real, &narrow, sizeof real);
        *ret = value_float(reader->arena, real);
    } else if (tag == 0xcb) {
        double real;
        memcpy(&real, &bits, sizeof real);
        *ret = value_float(reader->arena, real);
    } else if (tag >= 0xd0) {
        uint64_t sign = UINT64_C(1) << (8 * width - 1);
        *ret = value_int(reader->arena, (int64_t)((bits ^ sign) - sign));
    } else if (bits > INT64_MAX) {
        *ret = value_printf(reader->arena, "%" PRIu64, bits);
        *ret = value_with_spelling(reader->arena, *ret, (*ret)->text);
    } else {
        *ret = value_int(reader->arena, (int64_t)bits);
    }
    return 0;
}

/* The tags that a length follows. */
static int read_sized(struct reader *reader, unsigned tag, unsigned depth, struct value **ret)
{
    uint64_t size;
    if (tag <= 0xc6) {
        if (read_unsigned(reader, 1U << (tag - 0xc4), &size) < 0)
            return -1;
        return read_text(reader, size, true, ret);
    }
    if (tag <= 0xc9) {
        if (read_unsigned(reader, 1U << (tag - 0xc7), &size) < 0)
            return -1;
        return read_extension(reader, size, ret);
    }
    if (tag <= 0xdb) {
        if (read_unsigned(reader, 1U << (tag - 0xd9), &size) < 0)
            return -1;
        return read_text(reader, size, false, ret);
    }
    if (read_unsigned(reader, 2U << (tag & 1), &size) < 0)
        return -1;
    if (tag <= 0xdd)
        return read_list(reader, size, depth, ret);
    return read_dict(reader, size, depth, ret);
}

static int read_value(struct reader *reader, unsigned depth, struct value **ret)
{
    if (depth > VALUE_DEPTH_MAX)
        return err_set(reader->err, "the MessagePack data nests more than %d deep", VALUE_DEPTH_MAX);
    if (reader->values_left-- == 0)
        return err_set(reader->err, "the MessagePack data holds too many values");
    uint64_t tag;
    if (read_unsigned(reader, 1, &tag) < 0)
        return -1;
    if (tag <= 0x7f || tag >= 0xe0) {
        *ret = value_int(reader->arena, tag <= 0x7f ? (int64_t)tag : (int64_t)tag - 256);
        return 0;
    }
    if (tag <= 0x8f)
        return read_dict(reader, tag & 0x0f, depth, ret);
    if (tag <= 0x9f)
        return read_list(reader, tag & 0x0f, depth, ret);
    if (tag <= 0xbf)
        return read_text(reader, tag & 0x1f, false, ret);
    if (tag == 0xc1)
        return err_set(reader->err, "the data is not MessagePack");
    if (tag <= 0xc3) {
        *ret = tag == 0xc0 ? value_null() : value_bool(tag == 0xc3);
        return 0;
    }
    if (tag >= 0xca && tag <= 0xd3)
        return read_number(reader, (unsigned)tag, ret);
    if (tag >= 0xd4 && tag <= 0xd8)
        return read_extension(reader, 1U << (tag - 0xd4), ret);
    return read_sized(reader, (unsigned)tag, depth, ret);
}

int msgpack_decode_limited(struct arena *arena, const void *bytes, size_t length, size_t values_max, struct value **ret,
                           struct err *err)
{
    struct reader reader = { .arena = arena, .err = err, .at = bytes, .values_left = values_max };
    reader.end = reader.at + length;
    struct value *value;
    if (read_value(&reader, 0, &value) < 0)
        return -1;
    if (reader.at != reader.end)
        return err_set(err, "bytes are left over after the MessagePack data");
    *ret = value;
    return 0;
}

int msgpack_decode(struct arena *arena, const void *bytes, size_t length, struct value **ret, struct err *err)
{
    return msgpack_decode_limited(arena, bytes, length, MSGPACK_VALUES_MAX, ret, err);
}

static int write_to_buf(void *out, const char *bytes, size_t length)
{
    buf_add(out, bytes, length);
    return 0;
}

static void pack_text(msgpack_packer *packer, const char *text, size_t length, bool binary)
{
    if (binary || !utf8_valid(text, length))
        msgpack_pack_bin(packer, length);
    else
        msgpack_pack_str(packer, length);
    buf_add(packer->data, text, length);
}

/* As in Salt, one that needs more than 64 bits travels as text. */
static void pack_big_integer(msgpack_packer *packer, const struct value *value)
{
    errno = 0;
    uint64_t number = strtoull(value->text, NULL, 10);
    if (errno == 0 && *value->text != '-')
        msgpack_pack_uint64(packer, number);
    else
        pack_text(packer, value->text, value->length, false);
}

static void pack(msgpack_packer *packer, const struct value *value, unsigned depth)
{
    if (value_is_none(value)) {
        msgpack_pack_nil(packer);
    } else if (value->type == V_BOOL) {
        if (value->boolean)
            msgpack_pack_true(packer);
        else
            msgpack_pack_false(packer);
    } else if (value->type == V_INT) {
        msgpack_pack_int64(packer, value->integer);
    } else if (value->type == V_FLOAT) {
        msgpack_pack_double(packer, value->real);
    } else if (value_is_time(value)) {
        msgpack_pack_ext(packer, DATETIME_LENGTH, EXTENSION_DATETIME);
        buf_add(packer->data, value_spelling(value), DATETIME_LENGTH);
    } else if (value_is_big_integer(value)) {
        pack_big_integer(packer, value);
    } else if (value_text(value)) {
        pack_text(packer, value->text, value->length, value->type == V_BYTES);
    } else if (value->type == V_OBJECT || depth >= VALUE_DEPTH_MAX) {
        const char *text = "...";
        if (value->type == V_OBJECT)
            text = value_repr(((struct buf *)packer->data)->arena, value);
        pack_text(packer, text, strlen(text), false);
    } else if (value->type == V_LIST) {
        msgpack_pack_array(packer, value->length);
        LIST_EACH (item, value)
            pack(packer, item, depth + 1);
    } else {
        msgpack_pack_map(packer, value->length);
        DICT_EACH (pair, value) {
            pack(packer, pair->key, depth + 1);
            pack(packer, pair->value, depth + 1);
        }
    }
}

void msgpack_encode(struct buf *out, const struct value *value)
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, out, write_to_buf);
    pack(&packer, value, 0);
}

void msgpack_encode_prefixed(struct buf *out, const struct value *value)
{
    size_t start = out->length;
    buf_add_repeated(out, 0, LENGTH_PREFIX_SIZE);
    msgpack_encode(out, value);
    length_prefix_write(out->data + start, out->length - start - LENGTH_PREFIX_SIZE);
}

struct value *msgpack_bytes(struct arena *arena, const struct value *value)
{
    struct buf out = { .arena = arena };
    msgpack_encode(&out, value);
    struct value *bytes = buf_value(&out);
    bytes->type = V_BYTES;
    return bytes;
}
