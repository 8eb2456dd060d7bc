/* AES-192-CBC, then HMAC-SHA256 over the IV and the ciphertext. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

struct seal_key {
    unsigned char cipher[24];
    unsigned char mac[32];
};

/* From the base64 of both parts. */
int seal_key_parse(const struct value *text, struct seal_key *ret, struct err *err);

int seal(struct arena *arena, const struct seal_key *key, const void *bytes, size_t length, struct value **ret,
         struct err *err);

/* Checks the HMAC before it decrypts. ERR_DENIED when the data was not sealed with this key. */
int seal_open(struct arena *arena, const struct seal_key *key, const struct value *sealed, struct value **ret,
              struct err *err);
