/* The salted hashes that PostgreSQL stores for passwords. pinch makes them, so the server never sees a password. */
#pragma once

#include "common/base/err.h"

enum verifier_method {
    VERIFIER_NONE, /* the text is no verifier */
    VERIFIER_MD5,
    VERIFIER_SCRAM,
};

enum verifier_method verifier_method(struct arena *arena, const char *text);

int verifier_make(struct arena *arena, enum verifier_method method, const char *role, const char *password,
                  const char **ret, struct err *err);

/* 1 if `verifier`, of either method, was made from this password; else 0, or -1. */
int verifier_matches(struct arena *arena, const char *verifier, const char *role, const char *password,
                     struct err *err);
