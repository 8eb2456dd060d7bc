/* Files of OpenPGP public keys, read and written without gpg. A key is a list of its packets, as byte strings. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

bool keyring_is_armoured(const struct value *content);
/* Gives the keys of a plain or armoured keyring, by fingerprint. */
int keyring_parse(struct arena *arena, const struct value *content, struct value **ret, struct err *err);
struct value *keyring_format(struct arena *arena, const struct value *keys, bool armoured);

/* Whether `keys` has each of `wanted`, with all its subkeys and signatures. */
bool keyring_includes(const struct value *keys, const struct value *wanted);
/* The keys that have this id or fingerprint, or a subkey with it. `id` is hex in lower case. */
struct value *keyring_select(struct arena *arena, const struct value *keys, const char *id);
