/* What authorized_keys and known_hosts have in common. */
#pragma once

#include "states/kit/steps.h"

/* The full name of a key type that may be short, such as "rsa". */
int ssh_key_type(const char *name, const char **ret, struct err *err);
bool ssh_is_key_type(const char *word);

bool ssh_key_is_valid(struct arena *arena, const char *key);
/* Hex with colons. `hash_type` may be NULL for sha256. */
int ssh_fingerprint(struct arena *arena, const char *key, const char *hash_type, const char **ret, struct err *err);

/* The `where` of an entry of this file. */
struct value *ssh_file_place(const struct document *document);

/* A file or folder that is made is private to `user`, from user_info. With NULL it is root's, and all may read it. */
struct step *plan_save_ssh_file(struct plan *plan, struct document *document, const struct value *user);
