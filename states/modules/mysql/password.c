/* The password hashes of MariaDB and MySQL. */
#include "states/modules/mysql/password.h"

#include <strings.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"

#define SHA1_SIZE 20
#define SHA256_SIZE 32

/* "$A$", the thousands of rounds in three hex digits, "$", the salt and the hash. */
#define SHA2_SALT_OFFSET 7
#define SHA2_SALT_SIZE 20
#define SHA2_HASH_LENGTH 43
#define SHA2_PASSWORD_MAX 256

const char *mysql_unhex(struct arena *arena, const char *hex)
{
    struct buf bytes = { .arena = arena };
    for (; hex[0] && hex[1]; hex += 2)
        buf_add_char(&bytes, (char)strtol((const char[]){ hex[0], hex[1], '\0' }, NULL, 16));
    return buf_text(&bytes);
}

static enum mysql_match check_native(struct arena *arena, const char *stored, const char *password)
{
    struct err err = { .arena = arena };
    const char *once, *twice;
    if (digest_bytes(arena, "sha1", password, strlen(password), &once, &err) < 0 ||
        digest_bytes(arena, "sha1", mysql_unhex(arena, once), SHA1_SIZE, &twice, &err) < 0)
        return MYSQL_CANNOT_TELL;
    return stored[0] == '*' && strcasecmp(stored + 1, twice) == 0 ? MYSQL_MATCHES : MYSQL_DIFFERS;
}

/* Hashes the buffer and empties it. */
static const char *take_sha256(struct buf *input)
{
    const char *hex = digest_sha256(input->arena, input->data, input->length);
    buf_set_length(input, 0);
    return mysql_unhex(input->arena, hex);
}

static void add_cycled(struct buf *input, const char *digest, size_t length)
{
    for (size_t index = 0; index < length; index++)
        buf_add_char(input, digest[index % SHA256_SIZE]);
}

static const char *sha256_of_repeats(struct buf *input, const char *bytes, size_t length, size_t count)
{
    for (size_t index = 0; index < count; index++)
        buf_add(input, bytes, length);
    return take_sha256(input);
}

/* SHA-crypt with SHA-256. crypt(3) cannot do this one, because it cuts a salt off at 16 bytes. */
static const char *sha_crypt(struct arena *arena, const char *password, const char *salt, int64_t rounds)
{
    size_t length = strlen(password);
    struct buf input = { .arena = arena };
    buf_printf(&input, "%s%s%s", password, salt, password);
    const char *alternate = take_sha256(&input);

    buf_printf(&input, "%s%s", password, salt);
    add_cycled(&input, alternate, length);
    for (size_t bits = length; bits > 0; bits >>= 1) {
        if (bits & 1)
            buf_add(&input, alternate, SHA256_SIZE);
        else
            buf_add_text(&input, password);
    }
    const char *digest = take_sha256(&input);
    const char *of_password = sha256_of_repeats(&input, password, length, length);
    const char *of_salt = sha256_of_repeats(&input, salt, SHA2_SALT_SIZE, 16 + (size_t)(unsigned char)digest[0]);

    for (int64_t round = 0; round < rounds; round++) {
        bool is_odd = round % 2 == 1;
        add_cycled(&input, is_odd ? of_password : digest, is_odd ? length : SHA256_SIZE);
        if (round % 3 != 0)
            add_cycled(&input, of_salt, SHA2_SALT_SIZE);
        if (round % 7 != 0)
            add_cycled(&input, of_password, length);
        add_cycled(&input, is_odd ? digest : of_password, is_odd ? SHA256_SIZE : length);
        digest = take_sha256(&input);
    }
    return digest;
}

/* SHA-crypt's base 64, which takes the bytes in this order and the lowest bits first. */
static const char *crypt_encoding(struct arena *arena, const char *digest)
{
    static const char alphabet[] = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    static const uint8_t order[SHA256_SIZE] = { 20, 10, 0,  11, 1, 21, 2, 22, 12, 23, 13, 3,  14, 4, 24, 5,
                                                25, 15, 26, 16, 6, 17, 7, 27, 8,  28, 18, 29, 19, 9, 30, 31 };
    struct buf text = { .arena = arena };
    unsigned pending = 0, bits = 0;
    for (size_t index = 0; index < SHA256_SIZE; index++) {
        pending |= (unsigned)(unsigned char)digest[order[index]] << bits;
        for (bits += 8; bits >= 6; bits -= 6) {
            buf_add_char(&text, alphabet[pending % 64]);
            pending /= 64;
        }
    }
    buf_add_char(&text, alphabet[pending % 64]);
    return buf_text(&text);
}

static enum mysql_match check_sha2(struct arena *arena, const char *stored, const char *password)
{
    int64_t thousands;
    if (strlen(stored) != SHA2_SALT_OFFSET + SHA2_SALT_SIZE + SHA2_HASH_LENGTH || !text_starts_with(stored, "$A$") ||
        !text_to_int(arena_copy(arena, stored + strlen("$A$"), 3), 16, &thousands) ||
        strlen(password) > SHA2_PASSWORD_MAX)
        return MYSQL_DIFFERS;
    const char *salt = arena_copy(arena, stored + SHA2_SALT_OFFSET, SHA2_SALT_SIZE);
    const char *hash = crypt_encoding(arena, sha_crypt(arena, password, salt, thousands * 1000));
    return text_equal(hash, stored + SHA2_SALT_OFFSET + SHA2_SALT_SIZE) ? MYSQL_MATCHES : MYSQL_DIFFERS;
}

enum mysql_match mysql_password_check(struct arena *arena, const char *plugin, const char *stored, const char *password)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    if (!*stored)
        return MYSQL_DIFFERS;
    if (text_equal(plugin, MYSQL_NATIVE_PLUGIN))
        return check_native(scratch, stored, password);
    if (text_equal(plugin, MYSQL_SHA2_PLUGIN))
        return check_sha2(scratch, stored, password);
    return MYSQL_CANNOT_TELL;
}
