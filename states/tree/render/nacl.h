/* Opening a NaCl box, for the renderer and for nacl.dec. */
#pragma once

#include "states/job/job.h"

/* As the arguments of nacl.dec. All but `data` may be NULL. */
struct nacl_args {
    const char *data, *box_type, *sk, *sk_file, *key, *keyfile;
};

int nacl_decrypt(struct job *job, struct arena *arena, const struct nacl_args *args, struct value **ret,
                 struct err *err);
