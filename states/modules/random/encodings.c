/* random.hash and random.str_encode, which Salt keeps in this module although nothing in them is random. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/base64.h"
#include "common/crypto/digest.h"
#include "states/core/function.h"

struct encoding_args {
    struct value *value;
    const char *algorithm;
};

/* Text and bytes may hold NULs. A number, as the command line makes of digits, counts as its text. */
static const struct value *bytes_of(struct arena *arena, const struct value *value)
{
    if (value_text(value))
        return value;
    return value_string(arena, value_str(arena, value));
}

static const struct param hash_params[] = {
    PARAM(encoding_args, value, P_ANY, .required = true, .doc = "The text."),
    PARAM(encoding_args, algorithm, P_STRING, .fallback = "sha512", .doc = "Such as sha256."),
};

static int random_hash(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct encoding_args *args = bound;
    const struct value *text = bytes_of(call->arena, args->value);
    const char *hex;
    if (digest_bytes(call->arena, args->algorithm, text->text, text->length, &hex, err) < 0)
        return -1;
    *ret = value_string(call->arena, hex);
    return 0;
}

static const struct param str_encode_params[] = {
    PARAM(encoding_args, value, P_ANY, .required = true, .doc = "The text."),
    PARAM_NAMED(encoding_args, algorithm, "encoder", P_STRING, .fallback = "base64", .doc = "Only base64."),
};

static int random_str_encode(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct encoding_args *args = bound;
    if (!text_equal(args->algorithm, "base64"))
        return err_set(err, "cannot encode with '%s': there is only base64", args->algorithm);
    const struct value *text = bytes_of(call->arena, args->value);
    struct buf out = { .arena = call->arena };
    base64_encode(&out, text->text, text->length);
    *ret = buf_value(&out);
    return 0;
}

static const struct function encoding_functions[] = {
    { "random.hash", random_hash, SIGNATURE(encoding_args, hash_params), .doc = "Return a text's digest." },
    { "random.str_encode", random_str_encode, SIGNATURE(encoding_args, str_encode_params), .doc = "Encode as base64." },
};
REGISTER_FUNCTIONS(encoding_functions);
