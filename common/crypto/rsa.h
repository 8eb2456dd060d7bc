/* RSA. Inputs and results are string or bytes values; `hash` is OpenSSL's name for a digest, such as "SHA1". */
#pragma once

#include <openssl/types.h>

#include "common/base/err.h"
#include "common/base/value.h"

/* Keys live outside arenas. Accepts NULL. */
void rsa_free(EVP_PKEY *key);
DEFINE_CLEANUP(EVP_PKEY *, rsa_free);

int rsa_generate(unsigned bits, EVP_PKEY **ret, struct err *err);
int rsa_read_private(const struct value *pem, EVP_PKEY **ret, struct err *err);
int rsa_read_public(const struct value *pem, EVP_PKEY **ret, struct err *err);
int rsa_write_private(struct arena *arena, EVP_PKEY *key, struct value **ret, struct err *err);
int rsa_write_public(struct arena *arena, EVP_PKEY *key, struct value **ret, struct err *err);
bool rsa_same_public(const EVP_PKEY *a, const EVP_PKEY *b);

/* OAEP. */
int rsa_encrypt(struct arena *arena, EVP_PKEY *key, const char *hash, const struct value *plain, struct value **ret,
                struct err *err);
int rsa_decrypt(struct arena *arena, EVP_PKEY *key, const char *hash, const struct value *cipher, struct value **ret,
                struct err *err);

/* PKCS #1 v1.5. Verifying is false also when either value is absent or no text. */
int rsa_sign(struct arena *arena, EVP_PKEY *key, const char *hash, const struct value *message, struct value **ret,
             struct err *err);
bool rsa_verify(EVP_PKEY *key, const char *hash, const struct value *message, const struct value *signature);

/* A raw ANSI X9.31 block that holds the message itself. */
int rsa_sign_x931(struct arena *arena, EVP_PKEY *key, const struct value *message, struct value **ret, struct err *err);
int rsa_recover_x931(struct arena *arena, EVP_PKEY *key, const struct value *signature, struct value **ret,
                     struct err *err);
