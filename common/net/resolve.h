/* Name look-ups that give up: the C library's own can block for minutes. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* The C library turns to the second name server after 5 seconds. */
#define RESOLVE_TIMEOUT_SECONDS 7

/*
 * The addresses of a name as text, for AF_INET, AF_INET6 or AF_UNSPEC. Once a look-up has timed out, all answer with
 * nothing for a while, so a dead resolver costs one wait.
 */
struct value *resolve_addresses(struct arena *arena, const char *name, int family);

/* The same, but an empty list means that the name has none: it fails when the resolver could not tell. */
int resolve_addresses_checked(struct arena *arena, const char *name, int family, struct value **ret, struct err *err);

/* An address's first name that has a dot, or else its first; NULL when it has none. */
const char *resolve_name(struct arena *arena, const char *address);

/* The kernel's name for this host. */
const char *resolve_host_name(struct arena *arena);

/* The name of the first address of `name`, or `name` itself. */
const char *resolve_qualified(struct arena *arena, const char *name);

/* The name that `name` is an alias or a short form of, or `name` itself. NULL when the look-up timed out. */
const char *resolve_canonical(struct arena *arena, const char *name);
