/* Password hashes as /etc/shadow holds them. libcrypt is loaded by the first call. */
#pragma once

#include "common/base/err.h"

/* `algorithm` is sha512, sha256, md5, blowfish, yescrypt or crypt. A NULL `salt` is a random one. */
int password_hash(struct arena *arena, const char *password, const char *algorithm, const char *salt, const char **ret,
                  struct err *err);

/* With the algorithm and salt of `setting`, such as another hash: the result equals it for the right password. */
int password_hash_like(struct arena *arena, const char *password, const char *setting, const char **ret,
                       struct err *err);
