/* The `nacl` renderer, which opens libsodium's sealed boxes and secret boxes. */
#include "states/tree/render/nacl.h"

#include <sodium.h>

#include "common/base/text.h"
#include "common/codec/base64.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/job/conceal/conceal.h"
#include "states/job/opts.h"
#include "states/tree/render/secrets.h"

#define KEY_FILE_MAX 4096

static int read_key(struct job *job, struct arena *arena, const struct nacl_args *args, const struct value *config,
                    struct buf *key, struct err *err)
{
    const char *path = args->keyfile ? args->keyfile : args->sk_file;
    const char *text = args->key ? args->key : args->sk;
    if (!text && !path)
        text = dict_text(config, "sk", NULL);
    struct value *content = NULL;
    if (!path)
        path = dict_text(config, "sk_file", path_join(arena, opts_text(job->opts, "pki_dir"), "master/nacl"));
    if (!text || !*text) {
        if (fs_read_file(arena, path, KEY_FILE_MAX, &content, err) < 0)
            return err_set(err, "reading the NaCl secret key: %s", err->text);
        text = content->text;
    }
    bool is_valid = base64_decode(key, text, strlen(text)) && key->length == crypto_box_SECRETKEYBYTES;
    if (content)
        sodium_memzero((char *)content->text, content->length);
    if (!is_valid)
        return err_set(err, "the NaCl secret key is not %u bytes in base64", crypto_box_SECRETKEYBYTES);
    return 0;
}

/* `plain` has room for the whole box. Gives the length of the plaintext, or -1. */
static ssize_t open_box(unsigned char *plain, const struct buf *box, const unsigned char *key, bool is_sealed)
{
    const unsigned char *bytes = (const unsigned char *)box->data;
    size_t nonce = crypto_secretbox_NONCEBYTES;
    size_t overhead = is_sealed ? crypto_box_SEALBYTES : nonce + crypto_secretbox_MACBYTES;
    unsigned char public_key[crypto_box_PUBLICKEYBYTES];
    if (box->length < overhead || sodium_init() < 0 || crypto_scalarmult_base(public_key, key) != 0)
        return -1;
    int status;
    if (is_sealed)
        status = crypto_box_seal_open(plain, bytes, box->length, public_key, key);
    else
        status = crypto_secretbox_open_easy(plain, bytes + nonce, box->length - nonce, bytes, key);
    return status == 0 ? (ssize_t)(box->length - overhead) : -1;
}

int nacl_decrypt(struct job *job, struct arena *arena, const struct nacl_args *args, struct value **ret,
                 struct err *err)
{
    const struct value *config = secrets_setting(job, arena, "nacl.config");
    const char *box_type;
    if (args->box_type)
        box_type = args->box_type;
    else
        box_type = dict_text(config, "box_type", "sealedbox");
    bool is_sealed = !args->key && !args->keyfile && !text_equal(box_type, "secretbox");
    struct buf box = { .arena = arena };
    struct buf key = { .arena = arena };
    if (!base64_decode(&box, args->data, strlen(args->data)))
        return err_set(err, "the NaCl box is not base64");
    if (read_key(job, arena, args, config, &key, err) < 0)
        return -1;
    unsigned char *plain = arena_zero(arena, box.length + 1);
    ssize_t length = open_box(plain, &box, (const unsigned char *)key.data, is_sealed);
    sodium_memzero(key.data, key.length);
    if (length < 0)
        return err_set(err, "the NaCl %s is damaged, or was made for another key",
                       is_sealed ? "sealedbox" : "secretbox");
    *ret = secrets_plaintext(arena, plain, (size_t)length);
    conceal_decrypted(job, (*ret)->text, (*ret)->length);
    return 0;
}

static int decrypt_text(struct rendering *rendering, struct value **text, struct err *err)
{
    const char *box = text_after((*text)->text, "NACL[");
    const char *end = box ? strrchr(box, ']') : NULL;
    if (!end || (end[1] && !text_equal(end, "]\n")))
        return 0;
    struct nacl_args args = { .data = arena_copy(rendering->arena, box, (size_t)(end - box)) };
    return nacl_decrypt(rendering->job, rendering->arena, &args, text, err);
}

static int render_nacl(struct rendering *rendering, struct value *input, struct value **ret, struct err *err)
{
    return secrets_decrypt(rendering, decrypt_text, input, ret, err);
}

static const struct renderer nacl_renderers[] = {
    { .name = "nacl", .run = render_nacl },
};
REGISTER_RENDERERS(nacl_renderers);
