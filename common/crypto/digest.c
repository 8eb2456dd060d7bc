/* EVP takes milliseconds to start, as long as a whole small run. The direct calls reach the same assembly. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "common/crypto/digest.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <strings.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/stall.h"

enum algorithm {
    ALG_MD5,
    ALG_SHA1,
    ALG_SHA224,
    ALG_SHA256,
    ALG_SHA384,
    ALG_SHA512,
    ALG_OTHER
};

static const struct {
    const char *name;
    size_t size;
} direct[] = {
    [ALG_MD5] = { "md5", 16 },       [ALG_SHA1] = { "sha1", 20 },     [ALG_SHA224] = { "sha224", 28 },
    [ALG_SHA256] = { "sha256", 32 }, [ALG_SHA384] = { "sha384", 48 }, [ALG_SHA512] = { "sha512", 64 },
};

struct digest {
    struct arena *arena;
    enum algorithm algorithm;
    union {
        MD5_CTX md5;
        SHA_CTX sha1;
        SHA256_CTX sha256;
        SHA512_CTX sha512;
        /* An arena cannot release an EVP context, so these rare digests gather their input instead. */
        struct {
            const EVP_MD *type;
            struct buf input;
        } other;
    };
};

static void start(struct digest *digest)
{
    switch (digest->algorithm) {
    case ALG_MD5:
        MD5_Init(&digest->md5);
        break;
    case ALG_SHA1:
        SHA1_Init(&digest->sha1);
        break;
    case ALG_SHA224:
        SHA224_Init(&digest->sha256);
        break;
    case ALG_SHA256:
        SHA256_Init(&digest->sha256);
        break;
    case ALG_SHA384:
        SHA384_Init(&digest->sha512);
        break;
    case ALG_SHA512:
        SHA512_Init(&digest->sha512);
        break;
    case ALG_OTHER:
        digest->other.input.arena = digest->arena;
        break;
    }
}

static const EVP_MD *find_other(struct arena *arena, const char *name)
{
    if (strcasecmp(name, "blake2b") == 0)
        name = "blake2b512";
    else if (strcasecmp(name, "blake2s") == 0)
        name = "blake2s256";
    const EVP_MD *type = EVP_get_digestbyname(text_replace(arena, name, "_", "-"));
    unsigned char sum[EVP_MAX_MD_SIZE];
    if (type && EVP_Digest("", 0, sum, NULL, type, NULL))
        return type;
    return NULL;
}

int digest_start(struct arena *arena, const char *name, struct digest **ret, struct err *err)
{
    struct digest *digest = ARENA_NEW(arena, struct digest);
    digest->arena = arena;
    while (digest->algorithm < ALG_OTHER && strcasecmp(direct[digest->algorithm].name, name) != 0)
        digest->algorithm++;
    if (digest->algorithm == ALG_OTHER) {
        digest->other.type = find_other(arena, name);
        if (!digest->other.type)
            return err_set_kind(err, ERR_USAGE, "Invalid hash type: %s", name);
    }
    start(digest);
    *ret = digest;
    return 0;
}

void digest_add(struct digest *digest, const void *bytes, size_t length)
{
    switch (digest->algorithm) {
    case ALG_MD5:
        MD5_Update(&digest->md5, bytes, length);
        break;
    case ALG_SHA1:
        SHA1_Update(&digest->sha1, bytes, length);
        break;
    case ALG_SHA224:
    case ALG_SHA256:
        SHA256_Update(&digest->sha256, bytes, length);
        break;
    case ALG_SHA384:
    case ALG_SHA512:
        SHA512_Update(&digest->sha512, bytes, length);
        break;
    case ALG_OTHER:
        buf_add(&digest->other.input, bytes, length);
        break;
    }
}

const char *digest_hex(const struct digest *digest)
{
    struct digest copy = *digest;
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    switch (copy.algorithm) {
    case ALG_MD5:
        MD5_Final(sum, &copy.md5);
        break;
    case ALG_SHA1:
        SHA1_Final(sum, &copy.sha1);
        break;
    case ALG_SHA224:
    case ALG_SHA256:
        SHA256_Final(sum, &copy.sha256);
        break;
    case ALG_SHA384:
    case ALG_SHA512:
        SHA512_Final(sum, &copy.sha512);
        break;
    case ALG_OTHER:
        EVP_Digest(buf_text(&copy.other.input), copy.other.input.length, sum, &size, copy.other.type, NULL);
        return text_hex(copy.arena, sum, size);
    }
    return text_hex(copy.arena, sum, direct[copy.algorithm].size);
}

int digest_bytes(struct arena *arena, const char *name, const void *bytes, size_t length, const char **ret,
                 struct err *err)
{
    struct digest *digest;
    if (digest_start(arena, name, &digest, err) < 0)
        return -1;
    digest_add(digest, bytes, length);
    *ret = digest_hex(digest);
    return 0;
}

int digest_fd(struct arena *arena, const char *name, int fd, const char *path, const char **ret, struct err *err)
{
    struct digest *digest;
    if (digest_start(arena, name, &digest, err) < 0)
        return -1;
    char chunk[65536];
    ssize_t length;
    while ((length = read(fd, chunk, sizeof chunk)) != 0) {
        if (length > 0)
            digest_add(digest, chunk, (size_t)length);
        else if (errno != EINTR)
            return err_sys(err, errno, "read", path);
    }
    *ret = digest_hex(digest);
    return 0;
}

int digest_file(struct arena *arena, const char *name, const char *path, const char **ret, struct err *err)
{
    FS_WORKING_ON(path);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    return digest_fd(arena, name, fd, path, ret, err);
}

const char *digest_sha256(struct arena *arena, const void *bytes, size_t length)
{
    struct digest digest = { .arena = arena, .algorithm = ALG_SHA256 };
    start(&digest);
    digest_add(&digest, bytes, length);
    return digest_hex(&digest);
}

const char *digest_name_for_length(size_t hex_length)
{
    for (size_t index = 0; index < ARRAY_LENGTH(direct); index++) {
        if (direct[index].size * 2 == hex_length)
            return direct[index].name;
    }
    return NULL;
}

int digest_hmac(struct arena *arena, const char *name, const struct value *key, const struct value *message,
                struct value **ret, struct err *err)
{
    const EVP_MD *type = find_other(arena, name);
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned size;
    if (!type ||
        !HMAC(type, key->text, (int)key->length, (const unsigned char *)message->text, message->length, sum, &size))
        return err_set_kind(err, ERR_USAGE, "Invalid hash type: %s", name);
    *ret = value_bytes(arena, sum, size);
    return 0;
}
