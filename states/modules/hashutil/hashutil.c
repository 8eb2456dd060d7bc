/* hashutil.*: digests, HMACs and base64. */
#include <sodium.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/base64.h"
#include "common/crypto/digest.h"
#include "common/fs/read.h"
#include "states/core/function.h"
#include "states/host/write.h"

struct hash_args {
    struct value *text;
    struct value *secret;
    const char *algorithm;
    const char *path;
    const char *challenge;
};

/* Text and bytes may hold NULs. A number, as the command line makes of digits, counts as its text. */
static const struct value *bytes_of(struct call *call, const struct value *value)
{
    if (value_text(value))
        return value;
    return value_string(call->arena, value_str(call->arena, value));
}

static const struct param text_params[] = {
    PARAM_NAMED(hash_args, text, "instr", P_ANY, .required = true, .doc = "The text."),
};

static const struct param digest_params[] = {
    PARAM_NAMED(hash_args, text, "instr", P_ANY, .required = true, .doc = "The text."),
    PARAM_NAMED(hash_args, algorithm, "checksum", P_STRING, .fallback = "md5", .doc = "Such as sha256."),
};

static const struct param digest_file_params[] = {
    PARAM_NAMED(hash_args, path, "infile", P_STRING, .required = true, .doc = "The file."),
    PARAM_NAMED(hash_args, algorithm, "checksum", P_STRING, .fallback = "md5", .doc = "Such as sha256."),
};

/* A function for one algorithm has the length of its hex as the variant. */
static int hashutil_digest(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct hash_args *args = bound;
    const char *name = args->algorithm ? args->algorithm : digest_name_for_length((size_t)call->function->variant);
    const char *hex;
    int status;
    if (args->path) {
        status = fs_digest_file(call->arena, name, args->path, &hex, err);
    } else {
        const struct value *text = bytes_of(call, args->text);
        status = digest_bytes(call->arena, name, text->text, text->length, &hex, err);
    }
    if (status < 0)
        return -1;
    *ret = value_string(call->arena, hex);
    return 0;
}

enum base64_form {
    ONE_LINE,
    MANY_LINES
};

static const struct param encodefile_params[] = {
    PARAM_NAMED(hash_args, path, "fname", P_STRING, .required = true, .doc = "The file."),
};

static int hashutil_encode(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct hash_args *args = bound;
    struct value *content = args->text;
    if (args->path && fs_read_file(call->arena, args->path, FS_READ_MAX, &content, err) < 0)
        return -1;
    const struct value *text = bytes_of(call, content);
    struct buf out = { .arena = call->arena };
    if (call->function->variant == MANY_LINES)
        base64_encode_lines(&out, text->text, text->length);
    else
        base64_encode(&out, text->text, text->length);
    *ret = buf_value(&out);
    return 0;
}

static const struct param decodefile_params[] = {
    PARAM_NAMED(hash_args, text, "instr", P_ANY, .required = true, .doc = "The base64 text."),
    PARAM_NAMED(hash_args, path, "outfile", P_ABS_PATH, .required = true, .doc = "The file to write."),
};

static int hashutil_decode(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct hash_args *args = bound;
    const struct value *text = bytes_of(call, args->text);
    struct buf out = { .arena = call->arena };
    if (!base64_decode(&out, text->text, text->length))
        return err_set(err, "the text is not base64");
    if (args->path) {
        *ret = value_bool(true);
        return host_write_file(call->host, args->path, buf_text(&out), out.length, err);
    }
    *ret = utf8_valid(buf_text(&out), out.length) ? buf_value(&out) : value_bytes(call->arena, out.data, out.length);
    return 0;
}

static const struct param compute_params[] = {
    PARAM_NAMED(hash_args, text, "string", P_ANY, .required = true, .doc = "The message."),
    PARAM_NAMED(hash_args, secret, "shared_secret", P_ANY, .required = true, .doc = "The key."),
};

static const struct param signature_params[] = {
    PARAM_NAMED(hash_args, text, "string", P_ANY, .required = true, .doc = "The message."),
    PARAM_NAMED(hash_args, secret, "shared_secret", P_ANY, .required = true, .doc = "The key."),
    PARAM_NAMED(hash_args, challenge, "challenge_hmac", P_STRING, .required = true, .doc = "The signature to check."),
};

enum hmac_form {
    HMAC_HEX,
    HMAC_CHECK_BASE64,
    HMAC_CHECK_NAMED
};

static int hashutil_hmac(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct hash_args *args = bound;
    enum hmac_form form = (enum hmac_form)call->function->variant;
    const char *name = "sha256";
    if (form == HMAC_CHECK_NAMED)
        name = arena_copy(call->arena, args->challenge, strcspn(args->challenge, "="));
    struct value *sum;
    if (digest_hmac(call->arena, name, bytes_of(call, args->secret), bytes_of(call, args->text), &sum, err) < 0)
        return -1;
    struct buf right = { .arena = call->arena };
    if (form == HMAC_CHECK_NAMED)
        buf_printf(&right, "%s=", name);
    if (form == HMAC_CHECK_BASE64)
        base64_encode(&right, sum->text, sum->length);
    else
        buf_add_text(&right, text_hex(call->arena, sum->text, sum->length));
    if (form == HMAC_HEX) {
        *ret = buf_value(&right);
        return 0;
    }
    /* In constant time, so that how long it takes gives away no part of the right signature. */
    *ret = value_bool(strlen(args->challenge) == right.length &&
                      sodium_memcmp(args->challenge, right.data, right.length) == 0);
    return 0;
}

static const struct function hashutil_functions[] = {
    { "hashutil.digest", hashutil_digest, SIGNATURE(hash_args, digest_params), .doc = "Return a text's digest." },
    { "hashutil.digest_file", hashutil_digest, SIGNATURE(hash_args, digest_file_params),
      .doc = "Return a file's digest." },
    { "hashutil.md5_digest", hashutil_digest, SIGNATURE(hash_args, text_params), "Return a text's MD5.",
      .variant = 32 },
    { "hashutil.sha256_digest", hashutil_digest, SIGNATURE(hash_args, text_params), "Return a text's SHA-256.",
      .variant = 64 },
    { "hashutil.sha512_digest", hashutil_digest, SIGNATURE(hash_args, text_params), "Return a text's SHA-512.",
      .variant = 128 },
    { "hashutil.base64_b64encode", hashutil_encode, SIGNATURE(hash_args, text_params), .doc = "Encode as base64." },
    { "hashutil.base64_encodestring", hashutil_encode, SIGNATURE(hash_args, text_params),
      .doc = "Encode as lines of base64.", .variant = MANY_LINES },
    { "hashutil.base64_encodefile", hashutil_encode, SIGNATURE(hash_args, encodefile_params),
      .doc = "Encode a file as lines of base64.", .variant = MANY_LINES },
    { "hashutil.base64_b64decode", hashutil_decode, SIGNATURE(hash_args, text_params), .doc = "Decode base64." },
    { "hashutil.base64_decodestring", hashutil_decode, SIGNATURE(hash_args, text_params), .doc = "Decode base64." },
    { "hashutil.base64_decodefile", hashutil_decode, SIGNATURE(hash_args, decodefile_params),
      .doc = "Decode base64 into a file." },
    { "hashutil.hmac_compute", hashutil_hmac, SIGNATURE(hash_args, compute_params),
      .doc = "Return an HMAC-SHA256 in hex." },
    { "hashutil.hmac_signature", hashutil_hmac, SIGNATURE(hash_args, signature_params),
      .doc = "Check an HMAC-SHA256 in base64.", .variant = HMAC_CHECK_BASE64 },
    { "hashutil.github_signature", hashutil_hmac, SIGNATURE(hash_args, signature_params),
      .doc = "Check an HMAC of the form sha1=HEX.", .variant = HMAC_CHECK_NAMED },
};
REGISTER_FUNCTIONS(hashutil_functions);
