/* Reading the central directory of a zip, for modes and the checksums of links. */
#include "common/codec/zip.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/binary.h"
#include "common/codec/gzip.h"

/* The directory ends the file, but for a comment of up to 64 KiB. */
#define TAIL_SIZE (80 << 10)
#define SIGNATURE_SIZE 4
#define SYSTEM_UNIX 3
#define METHOD_STORED 0
#define FLAG_ENCRYPTED 1
#define FLAG_UTF8 (1 << 11)
/* Enough for a header with a name and a link target of the greatest length. */
#define HEADER_SEARCH_SIZE (3 * PATH_MAX)
#define ZIP64_LOCATOR_SIZE 20

/* Offsets in the end record, in an entry of the directory, and in the header before a member's content. */
enum {
    END_DIRECTORY_SIZE = 12,
    END_DIRECTORY_START = 16,
    END_SIZE = 22,

    ENTRY_SYSTEM = 5,
    ENTRY_FLAGS = 8,
    ENTRY_METHOD = 10,
    ENTRY_CRC = 16,
    ENTRY_STORED_SIZE = 20,
    ENTRY_NAME_LENGTH = 28,
    ENTRY_EXTRA_LENGTH = 30,
    ENTRY_COMMENT_LENGTH = 32,
    ENTRY_MODE = 40,
    ENTRY_HEADER_START = 42,
    ENTRY_SIZE = 46,

    HEADER_FLAGS = 6,
    HEADER_METHOD = 8,
    HEADER_NAME_LENGTH = 26,
    HEADER_EXTRA_LENGTH = 28,
    HEADER_SIZE = 30,
};

/* The last record in the tail that has this signature and size, or NULL. `*start` is its place in the file. */
static const unsigned char *find_last(struct arena *arena, int fd, off_t size, const char *signature, int record_size,
                                      off_t *start)
{
    off_t length = size < TAIL_SIZE ? size : TAIL_SIZE;
    const unsigned char *tail = binary_read_at(arena, fd, size - length, (size_t)length);
    for (off_t at = length - record_size; tail && at >= 0; at--) {
        if (memcmp(tail + at, signature, SIGNATURE_SIZE) == 0) {
            *start = size - length + at;
            return tail + at;
        }
    }
    return NULL;
}

bool zip_lacks_modes(struct arena *arena, int fd, off_t size)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    off_t start;
    const unsigned char *entry = find_last(scratch, fd, size, "PK\1\2", ENTRY_SIZE, &start);
    return !entry || entry[ENTRY_SYSTEM] != SYSTEM_UNIX || binary_u16(entry + ENTRY_MODE) == 0;
}

void zip_restore_spelling(struct arena *arena, int fd, off_t position, const char **name, const char **link)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    off_t length = position < HEADER_SEARCH_SIZE ? position : HEADER_SEARCH_SIZE;
    const unsigned char *bytes = binary_read_at(scratch, fd, position - length, (size_t)length);
    for (off_t at = length - HEADER_SIZE; bytes && at >= 0; at--) {
        const unsigned char *header = bytes + at;
        size_t name_length = binary_u16(header + HEADER_NAME_LENGTH);
        off_t end = at + HEADER_SIZE + (off_t)name_length + binary_u16(header + HEADER_EXTRA_LENGTH);
        /* libarchive reads the target of a link with its header. */
        if (memcmp(header, "PK\3\4", SIGNATURE_SIZE) != 0 || end > length || (end < length && !*link))
            continue;
        unsigned flags = binary_u16(header + HEADER_FLAGS);
        if (!(flags & FLAG_UTF8) || memchr(header + HEADER_SIZE, '\\', name_length))
            return;
        *name = arena_copy(arena, (const char *)header + HEADER_SIZE, name_length);
        if (end < length && binary_u16(header + HEADER_METHOD) == METHOD_STORED && !(flags & FLAG_ENCRYPTED))
            *link = arena_copy(arena, (const char *)bytes + end, (size_t)(length - end));
        return;
    }
}

static int verify_link(struct arena *arena, int fd, const unsigned char *entry, const char *name, off_t content,
                       struct err *err)
{
    uint32_t length = binary_u32(entry + ENTRY_STORED_SIZE);
    bool is_link = entry[ENTRY_SYSTEM] == SYSTEM_UNIX && S_ISLNK(binary_u16(entry + ENTRY_MODE));
    bool is_plain =
        binary_u16(entry + ENTRY_METHOD) == METHOD_STORED && !(binary_u16(entry + ENTRY_FLAGS) & FLAG_ENCRYPTED);
    if (!is_link || !is_plain || length > PATH_MAX)
        return 0;
    const unsigned char *target = binary_read_at(arena, fd, content, length);
    uint32_t crc = 0;
    if (target && gzip_crc(target, length, &crc, err) < 0)
        return -1;
    if (crc != binary_u32(entry + ENTRY_CRC))
        return err_set(err, "the link '%s' does not match its checksum", name);
    return 0;
}

/* Verifies the entry at `*at` and moves past it. Its offsets count from `base`. */
static int verify_entry(struct arena *outer, int fd, off_t base, off_t *at, struct err *err)
{
    AUTO_ARENA struct arena *arena = arena_scratch(outer);
    const unsigned char *entry = binary_read_at(arena, fd, *at, ENTRY_SIZE);
    if (!entry || memcmp(entry, "PK\1\2", SIGNATURE_SIZE) != 0)
        return err_set(err, "its directory is damaged");
    unsigned length = binary_u16(entry + ENTRY_NAME_LENGTH);
    const char *name = (const char *)binary_read_at(arena, fd, *at + ENTRY_SIZE, length);
    if (!name)
        return err_set(err, "its directory is damaged");
    *at += ENTRY_SIZE + length + binary_u16(entry + ENTRY_EXTRA_LENGTH) + binary_u16(entry + ENTRY_COMMENT_LENGTH);
    /* zip64 keeps this offset elsewhere. */
    if (binary_u32(entry + ENTRY_HEADER_START) == UINT32_MAX)
        return 0;

    off_t start = base + binary_u32(entry + ENTRY_HEADER_START);
    const unsigned char *header = binary_read_at(arena, fd, start, HEADER_SIZE + length);
    if (!header || binary_u16(header + HEADER_NAME_LENGTH) != length || memcmp(header + HEADER_SIZE, name, length) != 0)
        return err_set(err, "its directory and the header of '%s' do not agree", name);
    off_t content = start + HEADER_SIZE + length + binary_u16(header + HEADER_EXTRA_LENGTH);
    return verify_link(arena, fd, entry, name, content, err);
}

int zip_verify_directory(struct arena *arena, int fd, off_t size, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    off_t end;
    const unsigned char *record = find_last(scratch, fd, size, "PK\5\6", END_SIZE, &end);
    if (!record)
        return err_set(err, "it is cut short, for it lacks the end of its directory");
    /* The records of zip64 are left to libarchive. */
    const unsigned char *locator = binary_read_at(scratch, fd, end - ZIP64_LOCATOR_SIZE, SIGNATURE_SIZE);
    if (locator && memcmp(locator, "PK\6\7", SIGNATURE_SIZE) == 0)
        return 0;
    off_t at = end - binary_u32(record + END_DIRECTORY_SIZE);
    /* A program may stand before the archive. */
    off_t base = at - binary_u32(record + END_DIRECTORY_START);
    /* After other members, it is the end of a zip that a cut one holds. */
    const unsigned char *first = binary_read_at(scratch, fd, 0, SIGNATURE_SIZE);
    if (base > 0 && first && memcmp(first, "PK\3\4", SIGNATURE_SIZE) == 0)
        return err_set(err, "it is cut short, for its directory covers only a part of it");
    while (at < end) {
        if (verify_entry(scratch, fd, base, &at, err) < 0)
            return -1;
    }
    return 0;
}
