/*
 * The first byte picks a message. The rest is all of it, as anyone on the network could send it, or what lies inside
 * its seal or signature, as only the master could. Nothing of the first kind may pass for authentic.
 */
#include <sodium.h>

#include "agent/session/session.h"
#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/crypto/digest.h"
#include "tests/fuzz/fuzz.h"

#define NONCE "00000000000000000000000000000000"
/* Short keys, because the time goes into signing. */
#define KEY_BITS 1024

enum message {
    RAW_SIGN_IN,
    RAW_REPLY,
    RAW_PUBLISH,
    SIGN_IN,
    REPLY,
    PUBLISH,
    PILLAR,
    MESSAGES
};

static struct session *session;
static struct value *credentials;

static void must(int status)
{
    if (status < 0)
        abort();
}

/* The minion and the master share one RSA key, and all AES keys are zero. */
static void prepare(void)
{
    static struct session_secrets secrets;
    struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    struct value *opts = dict_new(arena);
    dict_set_string(opts, "pki_dir", "/nonexistent");
    session = ARENA_NEW(arena, struct session);
    *session = (struct session){ .arena = arena, .opts = opts, .id = "minion", .secrets = &secrets };
    session->encryption_hash = session->signing_hash = "SHA1";
    session->sign_in_nonce = (struct nonce){ NONCE };
    must(sodium_init());
    must(rsa_generate(KEY_BITS, &session->key, &err));
    session->master_key = session->key;

    struct value *zero_key = value_printf(arena, "%s=", text_replace(arena, arena_printf(arena, "%075d", 0), "0", "A"));
    struct value *part;
    credentials = dict_new(arena);
    dict_set_string(credentials, "nonce", NONCE);
    dict_set_int(credentials, "publish_port", 4505);
    must(rsa_write_public(arena, session->key, &part, &err));
    dict_set(credentials, "pub_key", part);
    must(rsa_encrypt(arena, session->key, "SHA1", zero_key, &part, &err));
    dict_set(credentials, "aes", part);
    dict_set(credentials, "session", part);
    dict_set(credentials, "key", part);
    struct value *digest = value_string(arena, digest_sha256(arena, zero_key->text, zero_key->length));
    must(rsa_sign_x931(arena, session->key, digest, &part, &err));
    dict_set(credentials, "sig", part);
}

static struct value *sealed(const char *prefix, const struct value *content, struct err *err)
{
    struct buf plain = { .arena = err->arena };
    struct value *result;
    buf_add_text(&plain, prefix);
    buf_add(&plain, content->text, content->length);
    must(seal(err->arena, &session->secrets->requests, plain.data, plain.length, &result, err));
    return result;
}

static struct value *signed_envelope(const char *field, struct value *content, struct err *err)
{
    struct value *envelope = dict_new(err->arena);
    struct value *signature;
    must(rsa_sign(err->arena, session->key, "SHA1", content, &signature, err));
    dict_set_string(envelope, "enc", "aes");
    dict_set(envelope, field, content);
    dict_set(envelope, "sig", signature);
    return msgpack_bytes(err->arena, envelope);
}

/* A mapping replaces some of the valid fields, so that the others get it past the first checks. */
static struct value *over_credentials(struct value *input, struct err *err)
{
    struct value *fields;
    if (msgpack_decode(err->arena, input->text, input->length, &fields, err) < 0 || !value_is(fields, V_DICT))
        return input;
    struct value *whole = value_copy(err->arena, credentials);
    dict_update(whole, fields);
    return msgpack_bytes(err->arena, whole);
}

static struct value *wrap(enum message message, struct value *input, struct err *err)
{
    struct value *pillar = dict_new(err->arena);
    switch (message) {
    case SIGN_IN:
        return signed_envelope("load", over_credentials(input, err), err);
    case REPLY:
        return msgpack_bytes(err->arena, sealed("pickle::" NONCE, input, err));
    case PUBLISH:
        return signed_envelope("load", sealed("pickle::", input, err), err);
    case PILLAR:
        dict_set(pillar, "key", value_copy(err->arena, dict_get(credentials, "key")));
        dict_set(pillar, "pillar", sealed("pickle::", signed_envelope("data", over_credentials(input, err), err), err));
        return msgpack_bytes(err->arena, pillar);
    default:
        return input;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    if (!session)
        prepare();
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    enum message message = data[0] % MESSAGES;
    const struct value *bytes = wrap(message, value_bytes(arena, data + 1, size - 1), &err);
    enum sign_in outcome;
    struct publish publish;
    struct reply reply;
    bool authentic;
    if (message == RAW_SIGN_IN || message == SIGN_IN)
        authentic = session_sign_in_reply(session, arena, bytes->text, bytes->length, &outcome, &err) == 0 &&
                    outcome == SIGN_IN_ACCEPTED;
    else if (message == RAW_PUBLISH || message == PUBLISH)
        authentic = session_open_publish(session, arena, bytes->text, bytes->length, &publish, &err) == 0;
    else
        authentic = session_open_reply(session, arena, bytes->text, bytes->length, &reply, &err) == 0 &&
                    reply.kind == REPLY_ANSWER;
    if (authentic && message < SIGN_IN)
        abort();
    return 0;
}
