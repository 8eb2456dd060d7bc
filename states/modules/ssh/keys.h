/* What authorized_keys and known_hosts have in common. */
#pragma once

#include "states/kit/steps.h"

/* The full name of a key type that may be short, such as "rsa". */
int ssh_key_type(const char *name, const char **ret, struct err *err);
bool ssh_is_key_type(const char *word);
/* A key holds its own type, and OpenSSH skips a line that names another. Gives `stated` where that will do. */
const char *ssh_type_of_key(struct arena *arena, const char *key, const char *stated);

bool ssh_key_is_valid(struct arena *arena, const char *key);
/* Hex with colons. `hash_type` may be NULL for sha256. */
int ssh_fingerprint(struct arena *arena, const char *key, const char *hash_type, const char **ret, struct err *err);

/* The `where` of an entry of this file. */
struct value *ssh_file_place(const struct document *document);

/*
 * A file that is made is private to `user`, from user_info, and so is a folder in their home or of their name. Other
 * folders are shared. With NULL the file is root's, and all may read it.
 */
struct step *plan_save_ssh_file(struct plan *plan, struct document *document, const struct value *user);
