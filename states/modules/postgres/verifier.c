/* md5 verifiers, and those of SCRAM-SHA-256 (RFC 5802 and 7677). */
#include "states/modules/postgres/verifier.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/base64.h"
#include "common/crypto/digest.h"

#define MD5_HEX_LENGTH 32
#define SCRAM_PREFIX "SCRAM-SHA-256$"
#define SALT_SIZE 16
#define ITERATIONS 4096
/* A role may store a verifier of its own, and must not be able to keep a run busy for hours with it. */
#define ITERATIONS_MAX 1000000

struct scram_recipe {
    int64_t iterations;
    struct buf salt;
};

static bool is_key(struct arena *arena, const struct value *base64)
{
    struct buf key = { .arena = arena };
    return base64_decode(&key, base64->text, base64->length) && key.length == SHA256_DIGEST_LENGTH;
}

/* The form is SCRAM-SHA-256$ITERATIONS:SALT$STORED_KEY:SERVER_KEY. */
static bool parse_scram(struct arena *arena, const char *text, struct scram_recipe *ret)
{
    const char *rest = text_after(text, SCRAM_PREFIX);
    if (!rest)
        return false;
    const struct value *fields = text_split(arena, text_replace(arena, rest, "$", ":"), ":");
    *ret = (struct scram_recipe){ .salt = { .arena = arena } };
    return fields->length == 4 && text_to_int(fields->items[0]->text, 10, &ret->iterations) && ret->iterations > 0 &&
           base64_decode(&ret->salt, fields->items[1]->text, fields->items[1]->length) &&
           is_key(arena, fields->items[2]) && is_key(arena, fields->items[3]);
}

enum verifier_method verifier_method(struct arena *arena, const char *text)
{
    const char *hex = text_after(text, "md5");
    if (hex && strlen(hex) == MD5_HEX_LENGTH && strspn(hex, "0123456789abcdef") == MD5_HEX_LENGTH)
        return VERIFIER_MD5;
    struct scram_recipe recipe;
    return parse_scram(arena, text, &recipe) ? VERIFIER_SCRAM : VERIFIER_NONE;
}

/*
 * Clients normalise a password with SASLprep (RFC 4013) before they hash it. That takes Unicode's tables, so pinch
 * hashes only what it leaves as it is: ASCII, composed Latin, Greek and Cyrillic letters, CJK and emoji.
 */
static bool survives_saslprep(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        { 0x01, 0x7F },     { 0xA1, 0xA7 },     { 0xA9, 0xA9 },       { 0xAB, 0xAC },     { 0xAE, 0xAE },
        { 0xB0, 0xB1 },     { 0xB6, 0xB7 },     { 0xBB, 0xBB },       { 0xBF, 0x131 },    { 0x134, 0x13E },
        { 0x141, 0x148 },   { 0x14A, 0x17E },   { 0x218, 0x21B },     { 0x388, 0x3CE },   { 0x400, 0x481 },
        { 0x48A, 0x4FF },   { 0x1EA0, 0x1EF9 }, { 0x20AC, 0x20AC },   { 0x3041, 0x3096 }, { 0x30A1, 0x30FC },
        { 0x4E00, 0x9FA5 }, { 0xAC00, 0xD7A3 }, { 0x1F300, 0x1FAFF },
    };
    for (size_t index = 0; index < ARRAY_LENGTH(ranges); index++) {
        if (character >= ranges[index][0] && character <= ranges[index][1])
            return true;
    }
    return false;
}

static int check_characters(const char *password, struct err *err)
{
    size_t length = strlen(password);
    for (size_t offset = 0; offset < length;) {
        if (!survives_saslprep(utf8_next(password, length, &offset)))
            return err_set(err, "The password has a character that pinch cannot normalise for SCRAM. "
                                "Give its SCRAM-SHA-256 verifier in its place, or choose another password");
    }
    return 0;
}

static int make_scram(struct arena *arena, const struct scram_recipe *recipe, const char *password, const char **ret,
                      struct err *err)
{
    unsigned char salted[SHA256_DIGEST_LENGTH];
    if (check_characters(password, err) < 0)
        return -1;
    if (!PKCS5_PBKDF2_HMAC(password, -1, (const unsigned char *)buf_text(&recipe->salt), (int)recipe->salt.length,
                           (int)recipe->iterations, EVP_sha256(), sizeof salted, salted))
        return err_set(err, "OpenSSL cannot derive a key from the password");
    const struct value *key = value_bytes(arena, salted, sizeof salted);
    struct value *client_key;
    struct value *server_key;
    if (digest_hmac(arena, "sha256", key, value_string(arena, "Client Key"), &client_key, err) < 0 ||
        digest_hmac(arena, "sha256", key, value_string(arena, "Server Key"), &server_key, err) < 0)
        return -1;
    unsigned char stored_key[SHA256_DIGEST_LENGTH];
    if (!SHA256((const unsigned char *)client_key->text, client_key->length, stored_key))
        return err_set(err, "OpenSSL cannot hash the password's key");

    struct buf out = { .arena = arena };
    buf_printf(&out, SCRAM_PREFIX "%d:", (int)recipe->iterations);
    base64_encode(&out, buf_text(&recipe->salt), recipe->salt.length);
    buf_add_char(&out, '$');
    base64_encode(&out, stored_key, sizeof stored_key);
    buf_add_char(&out, ':');
    base64_encode(&out, server_key->text, server_key->length);
    *ret = buf_text(&out);
    return 0;
}

static int make_md5(struct arena *arena, const char *role, const char *password, const char **ret, struct err *err)
{
    const char *salted = text_concat(arena, password, role, NULL);
    const char *hex;
    if (digest_bytes(arena, "md5", salted, strlen(salted), &hex, err) < 0)
        return -1;
    *ret = text_concat(arena, "md5", hex, NULL);
    return 0;
}

int verifier_make(struct arena *arena, enum verifier_method method, const char *role, const char *password,
                  const char **ret, struct err *err)
{
    if (method == VERIFIER_MD5)
        return make_md5(arena, role, password, ret, err);
    unsigned char salt[SALT_SIZE];
    if (RAND_bytes(salt, sizeof salt) != 1)
        return err_set(err, "OpenSSL has no random bytes for the password's salt");
    struct scram_recipe recipe = { .iterations = ITERATIONS, .salt = { .arena = arena } };
    buf_add(&recipe.salt, salt, sizeof salt);
    return make_scram(arena, &recipe, password, ret, err);
}

int verifier_matches(struct arena *arena, const char *verifier, const char *role, const char *password, struct err *err)
{
    const char *expected = NULL;
    struct scram_recipe recipe;
    int status = 0;
    if (verifier_method(arena, verifier) == VERIFIER_MD5)
        status = make_md5(arena, role, password, &expected, err);
    else if (parse_scram(arena, verifier, &recipe) && recipe.iterations <= ITERATIONS_MAX)
        status = make_scram(arena, &recipe, password, &expected, err);
    return status < 0 ? -1 : text_equal(expected, verifier);
}
