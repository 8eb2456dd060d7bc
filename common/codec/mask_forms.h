/* Telling common/base/mask.h of a secret, in every form that it may take in output. */
#pragma once

#include <stddef.h>

/* Takes a secret, each of its lines, and the forms that quoting gives them. */
void mask_add(const char *secret, size_t length);
