/* Message digests. MD5, SHA-1 and SHA-2 are quick to start; any other starts all of OpenSSL. */
#pragma once

#include "common/base/err.h"

struct digest;
struct value;

/* `name` is as Python's hashlib spells it: md5, sha1, sha256, sha3_256, blake2b... An unknown one is ERR_USAGE. */
int digest_start(struct arena *arena, const char *name, struct digest **ret, struct err *err);
/* Releases what OpenSSL holds outside the arena. */
void digest_free(struct digest *digest);
DEFINE_CLEANUP(struct digest *, digest_free);
void digest_add(struct digest *digest, const void *bytes, size_t length);
/* Of all that was added so far, in lower case. More may be added afterwards. */
const char *digest_hex(const struct digest *digest);

/* Each gives lower-case hex. */
int digest_bytes(struct arena *arena, const char *name, const void *bytes, size_t length, const char **ret,
                 struct err *err);
/* Reads from the current offset to the end. `path` is for the error. */
int digest_fd(struct arena *arena, const char *name, int fd, const char *path, const char **ret, struct err *err);
const char *digest_sha256(struct arena *arena, const void *bytes, size_t length);

/* The HMAC of a string or bytes, as bytes. This starts all of OpenSSL. */
int digest_hmac(struct arena *arena, const char *name, const struct value *key, const struct value *message,
                struct value **ret, struct err *err);

/* The MD5, SHA-1 or SHA-2 digest whose hex has this many characters, or NULL. */
const char *digest_name_for_length(size_t hex_length);
