/* nacl.dec: decrypting one box. */
#include "states/tree/render/nacl.h"
#include "states/core/function.h"

static const struct param dec_params[] = {
    PARAM(nacl_args, data, P_STRING, .required = true, .doc = "The box, in base64."),
    PARAM(nacl_args, box_type, P_STRING, .doc = "sealedbox, or secretbox. The default is that of `nacl.config`."),
    PARAM(nacl_args, sk, P_STRING, .doc = "The secret key, in base64."),
    PARAM(nacl_args, sk_file, P_STRING, .doc = "The file that holds it; by default master/nacl under `pki_dir`."),
    PARAM(nacl_args, key, P_STRING, .doc = "Like `sk`, for a secretbox."),
    PARAM(nacl_args, keyfile, P_STRING, .doc = "Like `sk_file`, for a secretbox."),
    PARAM_IGNORED(pk, "the public key follows from the secret one"),
    PARAM_IGNORED(pk_file, "the public key follows from the secret one"),
};

/* Templates call .decode() on the result, so it stays bytes. */
static int nacl_dec(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (nacl_decrypt(call->job, call->arena, bound, ret, err) < 0)
        return -1;
    (*ret)->type = V_BYTES;
    return 0;
}

static const struct function nacl_functions[] = {
    { "nacl.dec", nacl_dec, SIGNATURE(nacl_args, dec_params), .doc = "Decrypt what Salt's nacl.enc made." },
};
REGISTER_FUNCTIONS(nacl_functions);
