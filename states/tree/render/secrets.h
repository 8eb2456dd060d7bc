/* What the renderers that decrypt share. */
#pragma once

#include "states/tree/render/renderer.h"

/* Replaces `*text` when it holds a secret. */
typedef int text_decrypter(struct rendering *rendering, struct value **text, struct err *err);

/* Runs `decrypt` on a string, or on each string among the values of lists and dicts. Keys stay as they are. */
int secrets_decrypt(struct rendering *rendering, text_decrypter *decrypt, struct value *input, struct value **ret,
                    struct err *err);

/* A setting as config.get finds it, or NULL. */
struct value *secrets_setting(struct job *job, struct arena *arena, const char *name);

/* A string for valid UTF-8, otherwise bytes. */
struct value *secrets_plaintext(struct arena *arena, const void *bytes, size_t length);
