/*
 * Message digests through OpenSSL. Its EVP layer takes 1.5 ms to start, as long as a whole small run, because it reads
 * the configuration and indexes every algorithm. So MD5, SHA-1 and SHA-2 come straight from the table of the default
 * provider (see provider-digest(7)), which is ready in 0.2 ms and reaches the same assembly.
 */
#include "common/crypto/digest.h"

#include <openssl/core_dispatch.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/provider.h>
#include <sodium.h>
#include <strings.h>

#include "common/base/buf.h"
#include "common/base/log.h"
#include "common/base/text.h"

/* libsodium's SHA-256 has nothing to start but is four times slower, so it gets names and keys up to this length. */
#define SHORT_INPUT_MAX 1024

struct algorithm {
    const char *name;
    size_t size;
    /* The provider's functions, found at first use. */
    OSSL_FUNC_digest_newctx_fn *new_context;
    OSSL_FUNC_digest_dupctx_fn *copy_context;
    OSSL_FUNC_digest_freectx_fn *free_context;
    OSSL_FUNC_digest_init_fn *init;
    OSSL_FUNC_digest_update_fn *update;
    OSSL_FUNC_digest_final_fn *final;
};

static struct algorithm common_algorithms[] = {
    { .name = "md5", .size = 16 },    { .name = "sha1", .size = 20 },   { .name = "sha224", .size = 28 },
    { .name = "sha256", .size = 32 }, { .name = "sha384", .size = 48 }, { .name = "sha512", .size = 64 },
};

struct digest {
    struct arena *arena;
    /* A common algorithm has a context of the provider's. Any other has a type, and gathers its input. */
    const struct algorithm *algorithm;
    void *context;
    const EVP_MD *other_type;
    struct buf other_input;
};

/* In a library context of its own, which reads no configuration file. NULL when it cannot be loaded. */
static OSSL_PROVIDER *default_provider(void)
{
    static OSSL_LIB_CTX *library;
    static OSSL_PROVIDER *provider;
    if (!library)
        library = OSSL_LIB_CTX_new();
    if (library && !provider)
        provider = OSSL_PROVIDER_load(library, "default");
    return provider;
}

/* A provider lists the names of an algorithm as "SHA2-256:SHA-256:SHA256". */
static bool has_name(const char *names, const char *name)
{
    for (;;) {
        size_t length = strcspn(names, ":");
        if (length == strlen(name) && strncasecmp(names, name, length) == 0)
            return true;
        if (!names[length])
            return false;
        names += length + 1;
    }
}

static void take_function(struct algorithm *algorithm, const OSSL_DISPATCH *function)
{
    switch (function->function_id) {
    case OSSL_FUNC_DIGEST_NEWCTX:
        algorithm->new_context = OSSL_FUNC_digest_newctx(function);
        break;
    case OSSL_FUNC_DIGEST_DUPCTX:
        algorithm->copy_context = OSSL_FUNC_digest_dupctx(function);
        break;
    case OSSL_FUNC_DIGEST_FREECTX:
        algorithm->free_context = OSSL_FUNC_digest_freectx(function);
        break;
    case OSSL_FUNC_DIGEST_INIT:
        algorithm->init = OSSL_FUNC_digest_init(function);
        break;
    case OSSL_FUNC_DIGEST_UPDATE:
        algorithm->update = OSSL_FUNC_digest_update(function);
        break;
    case OSSL_FUNC_DIGEST_FINAL:
        algorithm->final = OSSL_FUNC_digest_final(function);
        break;
    default:
        break;
    }
}

static void find_functions(OSSL_PROVIDER *provider, struct algorithm *algorithm)
{
    int is_temporary;
    const OSSL_ALGORITHM *table = OSSL_PROVIDER_query_operation(provider, OSSL_OP_DIGEST, &is_temporary);
    for (const OSSL_ALGORITHM *row = table; row && row->algorithm_names; row++) {
        if (!has_name(row->algorithm_names, algorithm->name))
            continue;
        for (const OSSL_DISPATCH *function = row->implementation; function->function_id; function++)
            take_function(algorithm, function);
        break;
    }
    OSSL_PROVIDER_unquery_operation(provider, OSSL_OP_DIGEST, table);
}

/* A context that is ready for input, or NULL. */
static void *start_context(struct algorithm *algorithm)
{
    OSSL_PROVIDER *provider = default_provider();
    if (provider && !algorithm->new_context)
        find_functions(provider, algorithm);
    if (!algorithm->new_context)
        return NULL;
    void *context = algorithm->new_context(OSSL_PROVIDER_get0_provider_ctx(provider));
    if (context && !algorithm->init(context, NULL)) {
        algorithm->free_context(context);
        return NULL;
    }
    return context;
}

static struct algorithm *find_common(const char *name)
{
    for (size_t index = 0; index < ARRAY_LENGTH(common_algorithms); index++) {
        if (strcasecmp(common_algorithms[index].name, name) == 0)
            return &common_algorithms[index];
    }
    return NULL;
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
    struct algorithm *algorithm = find_common(name);
    struct digest *digest = ARENA_NEW(arena, struct digest);
    *digest = (struct digest){ .arena = arena, .algorithm = algorithm, .other_input.arena = arena };
    if (algorithm) {
        digest->context = start_context(algorithm);
        if (!digest->context)
            return err_set(err, "OpenSSL cannot start the hash %s", name);
    } else {
        digest->other_type = find_other(arena, name);
        if (!digest->other_type)
            return err_set_kind(err, ERR_USAGE, "Invalid hash type: %s", name);
    }
    *ret = digest;
    return 0;
}

void digest_free(struct digest *digest)
{
    if (digest && digest->algorithm)
        digest->algorithm->free_context(digest->context);
}

void digest_add(struct digest *digest, const void *bytes, size_t length)
{
    if (digest->algorithm)
        digest->algorithm->update(digest->context, bytes, length);
    else
        buf_add(&digest->other_input, bytes, length);
}

const char *digest_hex(const struct digest *digest)
{
    const struct algorithm *algorithm = digest->algorithm;
    unsigned char sum[EVP_MAX_MD_SIZE];
    if (!algorithm) {
        unsigned size = 0;
        EVP_Digest(buf_text(&digest->other_input), digest->other_input.length, sum, &size, digest->other_type, NULL);
        return text_hex(digest->arena, sum, size);
    }
    /* Finishing spoils a context, and the caller may add more. */
    void *copy = algorithm->copy_context(digest->context);
    size_t size;
    if (!copy || !algorithm->final(copy, sum, &size, sizeof sum)) {
        /* Only a lack of memory leads here. That ends the process, as it does in an arena. */
        log_critical("out of memory while computing a hash");
        _exit(ARENA_EXIT_STATUS);
    }
    algorithm->free_context(copy);
    return text_hex(digest->arena, sum, size);
}

int digest_bytes(struct arena *arena, const char *name, const void *bytes, size_t length, const char **ret,
                 struct err *err)
{
    AUTO(digest_free) struct digest *digest = NULL;
    if (digest_start(arena, name, &digest, err) < 0)
        return -1;
    digest_add(digest, bytes, length);
    *ret = digest_hex(digest);
    return 0;
}

int digest_fd(struct arena *arena, const char *name, int fd, const char *path, const char **ret, struct err *err)
{
    AUTO(digest_free) struct digest *digest = NULL;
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

const char *digest_sha256(struct arena *arena, const void *bytes, size_t length)
{
    struct err ignored = { .arena = arena };
    const char *hex;
    if (length > SHORT_INPUT_MAX && digest_bytes(arena, "sha256", bytes, length, &hex, &ignored) == 0)
        return hex;
    unsigned char sum[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(sum, bytes, length);
    return text_hex(arena, sum, sizeof sum);
}

const char *digest_name_for_length(size_t hex_length)
{
    for (size_t index = 0; index < ARRAY_LENGTH(common_algorithms); index++) {
        if (common_algorithms[index].size * 2 == hex_length)
            return common_algorithms[index].name;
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
