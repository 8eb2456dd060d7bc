/* Walking the headers of a rar, version 4 or 5, to check its stored members. */
#include "common/codec/rar.h"

#include <string.h>

#include "common/base/binary.h"
#include "common/codec/gzip.h"

#define PIECE_SIZE (64 << 10)

/* Version 4. */
#define SIGNATURE "Rar!\x1a\x07"
#define TYPE_MEMBER 0x74
#define TYPE_END 0x7B
#define METHOD_STORED 0x30
#define FLAGS_SPLIT_OR_ENCRYPTED 0x0007
#define FLAG_LARGE 0x0100
#define FLAG_HAS_DATA 0x8000

/* Offsets in a block's header. */
enum {
    HEADER_TYPE = 2,
    HEADER_FLAGS = 3,
    HEADER_LENGTH = 5,
    HEADER_DATA_SIZE = 7,
    HEADER_CRC = 16,
    HEADER_METHOD = 25,
    HEADER_DATA_SIZE_HIGH = 32,
    HEADER_SIZE_READ = 36,
};

/* Version 5. */
#define V5_SIGNATURE "Rar!\x1a\x07\x01"
#define V5_HEADER_SIZE_READ 128
#define V5_TYPE_MEMBER 2
#define V5_TYPE_ENCRYPTION 4
#define V5_TYPE_END 5
#define V5_FLAG_HAS_EXTRA 0x01
#define V5_FLAG_HAS_DATA 0x02
#define V5_FLAGS_SPLIT 0x18
#define V5_MEMBER_HAS_TIME 0x02
#define V5_MEMBER_HAS_CRC 0x04
#define V5_METHOD_BITS 0x0380
#define V5_NUMBER_BYTES_MAX 10
#define V5_NUMBER_BITS_KEPT 56

static int verify_content(struct arena *arena, int fd, off_t start, off_t size, uint32_t expected, struct err *err)
{
    uint32_t crc = 0;
    for (off_t done = 0; done < size; done += PIECE_SIZE) {
        AUTO_ARENA struct arena *scratch = arena_scratch(arena);
        unsigned length = PIECE_SIZE;
        if (size - done < PIECE_SIZE)
            length = (unsigned)(size - done);
        const unsigned char *piece = binary_read_at(scratch, fd, start + done, length);
        if (!piece)
            return err_set(err, "it is cut short");
        if (gzip_crc(piece, length, &crc, err) < 0)
            return -1;
    }
    if (crc != expected)
        return err_set(err, "a member does not match its checksum");
    return 0;
}

/* The size of the data that follows a header. One that no file has is cut down, to keep sums from overflowing. */
static off_t data_size(const unsigned char *header)
{
    unsigned flags = binary_u16(header + HEADER_FLAGS);
    if (!(flags & FLAG_HAS_DATA))
        return 0;
    off_t high = 0;
    if (flags & FLAG_LARGE)
        high = binary_u16(header + HEADER_DATA_SIZE_HIGH);
    return high << 32 | binary_u32(header + HEADER_DATA_SIZE);
}

static int verify_version_4(struct arena *arena, int fd, struct err *err)
{
    for (off_t at = sizeof SIGNATURE;;) {
        unsigned char header[HEADER_SIZE_READ] = { 0 };
        if (TEMP_FAILURE_RETRY(pread(fd, header, sizeof header, at)) < 0)
            return err_sys(err, errno, "read", NULL);
        unsigned length = binary_u16(header + HEADER_LENGTH);
        if (length == 0 || header[HEADER_TYPE] == TYPE_END)
            return 0;
        off_t size = data_size(header);
        bool is_stored = header[HEADER_TYPE] == TYPE_MEMBER && header[HEADER_METHOD] == METHOD_STORED &&
                         !(binary_u16(header + HEADER_FLAGS) & FLAGS_SPLIT_OR_ENCRYPTED);
        if (is_stored && size > 0 &&
            verify_content(arena, fd, at + length, size, binary_u32(header + HEADER_CRC), err) < 0)
            return -1;
        at += length + size;
    }
}

/* Seven bits a byte, while the eighth says that more follow. Moves `*at` past it. */
static off_t take_number(const unsigned char **at)
{
    off_t number = 0;
    for (int index = 0; index < V5_NUMBER_BYTES_MAX; index++) {
        unsigned char byte = *(*at)++;
        if (7 * index < V5_NUMBER_BITS_KEPT)
            number |= (off_t)(byte & 0x7F) << (7 * index);
        if (!(byte & 0x80))
            break;
    }
    return number;
}

/* From the fields of a member's header: whether it is without compression, and has a CRC. */
static bool take_stored_crc(const unsigned char *field, uint32_t *ret)
{
    off_t flags = take_number(&field);
    take_number(&field); /* the size */
    take_number(&field); /* the mode */
    if (flags & V5_MEMBER_HAS_TIME)
        field += sizeof(uint32_t);
    if (!(flags & V5_MEMBER_HAS_CRC))
        return false;
    *ret = binary_u32(field);
    field += sizeof(uint32_t);
    return !(take_number(&field) & V5_METHOD_BITS);
}

static int verify_version_5(struct arena *arena, int fd, struct err *err)
{
    for (off_t at = sizeof V5_SIGNATURE;;) {
        unsigned char header[V5_HEADER_SIZE_READ] = { 0 };
        if (TEMP_FAILURE_RETRY(pread(fd, header, sizeof header, at)) < 0)
            return err_sys(err, errno, "read", NULL);
        const unsigned char *field = header + sizeof(uint32_t);
        off_t length = take_number(&field);
        if (length == 0)
            return err_set(err, "it is cut short");
        at += (field - header) + length;
        off_t type = take_number(&field);
        off_t flags = take_number(&field);
        if (type == V5_TYPE_END || type == V5_TYPE_ENCRYPTION)
            return 0;
        if (flags & V5_FLAG_HAS_EXTRA)
            take_number(&field);
        off_t size = flags & V5_FLAG_HAS_DATA ? take_number(&field) : 0;
        uint32_t crc;
        bool is_stored = type == V5_TYPE_MEMBER && !(flags & V5_FLAGS_SPLIT) && take_stored_crc(field, &crc);
        if (is_stored && size > 0 && verify_content(arena, fd, at, size, crc, err) < 0)
            return -1;
        at += size;
    }
}

int rar_verify_stored(struct arena *arena, int fd, struct err *err)
{
    const unsigned char *start = binary_read_at(arena, fd, 0, sizeof V5_SIGNATURE);
    if (start && memcmp(start, V5_SIGNATURE, sizeof V5_SIGNATURE) == 0)
        return verify_version_5(arena, fd, err);
    if (start && memcmp(start, SIGNATURE, sizeof SIGNATURE) == 0)
        return verify_version_4(arena, fd, err);
    return 0;
}
