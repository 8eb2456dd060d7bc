/* Encrypting and authenticating messages under a shared key. */
#include "common/crypto/seal.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <sodium.h>

#define BLOCK ((size_t)16)
#define MAC_SIZE crypto_auth_hmacsha256_BYTES

DEFINE_CLEANUP(EVP_CIPHER_CTX *, EVP_CIPHER_CTX_free);

int seal_key_parse(const struct value *text, struct seal_key *ret, struct err *err)
{
    size_t length = 0;
    if (sodium_base642bin((unsigned char *)ret, sizeof *ret, text->text, text->length, "\r\n", &length, NULL,
                          sodium_base64_VARIANT_ORIGINAL) != 0 ||
        length != sizeof *ret)
        return err_set(err, "the AES key is not %zu bytes in base64", sizeof *ret);
    return 0;
}

/* `output` has room for one block more than `length`. Returns the bytes written, or -1. */
static int run_cipher(const struct seal_key *key, bool encrypt, const unsigned char *iv, const unsigned char *input,
                      size_t length, unsigned char *output)
{
    AUTO(EVP_CIPHER_CTX_free) EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int most = 0;
    int rest = 0;
    if (!context || length > INT_MAX - BLOCK ||
        !EVP_CipherInit_ex(context, EVP_aes_192_cbc(), NULL, key->cipher, iv, encrypt) ||
        !EVP_CipherUpdate(context, output, &most, input, (int)length) ||
        !EVP_CipherFinal_ex(context, output + most, &rest)) {
        ERR_clear_error();
        return -1;
    }
    return most + rest;
}

static struct value *borrowed_bytes(struct arena *arena, unsigned char *bytes, size_t length)
{
    bytes[length] = '\0';
    struct value *value = value_string_borrowed(arena, (char *)bytes, length);
    value->type = V_BYTES;
    return value;
}

int seal(struct arena *arena, const struct seal_key *key, const void *bytes, size_t length, struct value **ret,
         struct err *err)
{
    unsigned char *sealed = arena_zero(arena, BLOCK + length + BLOCK + MAC_SIZE + 1);
    randombytes_buf(sealed, BLOCK);
    int written = run_cipher(key, true, sealed, bytes, length, sealed + BLOCK);
    if (written < 0)
        return err_set(err, "encrypting with AES-192-CBC failed");
    size_t covered = BLOCK + (size_t)written;
    crypto_auth_hmacsha256(sealed + covered, sealed, covered, key->mac);
    *ret = borrowed_bytes(arena, sealed, covered + MAC_SIZE);
    return 0;
}

int seal_open(struct arena *arena, const struct seal_key *key, const struct value *sealed, struct value **ret,
              struct err *err)
{
    const unsigned char *bytes = (const unsigned char *)value_text(sealed);
    if (!bytes || sealed->length < 2 * BLOCK + MAC_SIZE)
        return err_set(err, "the sealed data is missing or cut short");
    size_t covered = sealed->length - MAC_SIZE;
    if (crypto_auth_hmacsha256_verify(bytes + covered, bytes, covered, key->mac) != 0)
        return err_set_kind(err, ERR_DENIED, "the HMAC does not match");
    unsigned char *plain = arena_zero(arena, covered + 1);
    int written = run_cipher(key, false, bytes, bytes + BLOCK, covered - BLOCK, plain);
    if (written < 0)
        return err_set(err, "the sealed data has bad padding");
    *ret = borrowed_bytes(arena, plain, (size_t)written);
    return 0;
}
